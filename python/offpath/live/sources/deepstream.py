"""DeepStream's minimal JSON as rows: a frame, with `id|left|top|right|bottom|label` objects."""

from collections.abc import Callable
from typing import NamedTuple

from offpath import _core
from offpath.components.source import Message, Source
from offpath.io.rows import Rows
from offpath.io.settings import InputSettings
from offpath.io.times import TimeReader

FIELDS = "track_id", "left", "top", "right", "bottom", "object_class"
MOST_SENSORS = 10_000
MOST_DRIFT = 5.0  # seconds between counted frames and their stamps, after which the stamps win


class _Sensor(NamedTuple):
    frame: float
    stamp: float
    origin: float
    """The time of frame 0."""


class DeepStream(Source):
    """DeepStream's minimal JSON.

    Its stamps say when a frame was serialised, not captured. A frame rate gives evener times.
    """

    name = "deepstream"

    def __init__(self, fps: Callable[[str], float | None] = lambda camera: None) -> None:
        super().__init__(fps)
        self._sensors: dict[str, _Sensor] = {}
        self._read_time = TimeReader(InputSettings())

    def recognises(self, message: Message) -> bool:
        return isinstance(message.json, dict) and isinstance(message.json.get("objects"), list)

    def decode(self, message: Message) -> list[Rows]:
        fields = message.json
        (camera,) = _core.names([fields["sensorId"]])
        frame = self._read_time(fields["id"])
        t = stamp = self._read_time(fields["@timestamp"])
        objects = [f"{text}|||||".split("|", 6) for text in fields["objects"]]

        last = self._sensors.get(camera)
        restarted = last is not None and frame < last.frame and stamp > last.stamp
        origin = 0.0
        if fps := self.fps(camera):
            origin = stamp - frame / fps
            if last and not restarted and abs(origin - last.origin) < MOST_DRIFT:
                origin = last.origin
            t = origin + frame / fps
        late = last is not None and frame <= last.frame and stamp <= last.stamp
        if not late and (last or len(self._sensors) < MOST_SENSORS):
            self._sensors[camera] = _Sensor(frame, stamp, origin)
        columns = dict(zip(FIELDS, zip(*objects, strict=True), strict=False))
        timed = {**columns, "t": [t] * len(objects)} if objects else {}
        return [Rows(timed, camera=camera, restarted=restarted)]
