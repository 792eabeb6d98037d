"""DeepStream's minimal JSON as rows: a frame, with `id|left|top|right|bottom|label` objects."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from offpath.live.batch import UNTRACKED, Batch
from offpath.live.fields import name_of, numbers_of, seconds_of

Rates: TypeAlias = Mapping[str | None, float | None]
"""Frames a second, by camera or, under None, for any."""

MOST_SENSORS = 10_000
MOST_DRIFT = 5.0  # seconds between counted frames and their stamps, after which the stamps win


class _Sensor(NamedTuple):
    frame: float
    stamp: float
    origin: float
    """The time of frame 0."""


class DeepStream:
    def __init__(self, fps: Rates) -> None:
        """Stamps say when a frame was serialised, not captured. `fps` gives evener times."""
        self._fps = fps
        self._sensors: dict[str, _Sensor] = {}

    def decode(self, message: dict[str, Any]) -> list[Batch]:
        camera = name_of(message["sensorId"], "sensorId")
        frame = seconds_of(message["id"], "id")
        t = stamp = seconds_of(message["@timestamp"], "@timestamp")
        if not isinstance(message["objects"], list):
            raise ValueError("objects must be a list")
        objects = [text.split("|", 6) for text in message["objects"]]
        if any(len(fields) < 6 for fields in objects):
            raise ValueError("an object must have id|left|top|right|bottom|label")
        objects = [fields for fields in objects if fields[0] not in UNTRACKED]
        ids = [name_of(fields[0], "an object's id") for fields in objects]
        boxes = numbers_of([fields[1:5] for fields in objects], 4, "a box")
        labels = [fields[5] for fields in objects]
        for label in filter(None, set(labels)):
            name_of(label, "an object's label")

        last = self._sensors.get(camera)
        restarted = last is not None and frame < last.frame and stamp > last.stamp
        origin = 0.0
        if fps := self._fps.get(camera) or self._fps.get(None):
            origin = stamp - frame / fps
            if last and not restarted and abs(origin - last.origin) < MOST_DRIFT:
                origin = last.origin
            t = origin + frame / fps
        late = last is not None and frame <= last.frame and stamp <= last.stamp
        if not late and (last or len(self._sensors) < MOST_SENSORS):
            self._sensors[camera] = _Sensor(frame, stamp, origin)
        return [Batch(camera, ids, np.full(len(ids), t), boxes, labels, restarted=restarted)]
