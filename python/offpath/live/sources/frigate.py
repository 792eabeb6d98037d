"""Frigate's events as rows.

A message has an object's whole path so far, sampled by distance, so only its new points count.
Someone who stands still adds no point and may cause one message a minute. While Frigate calls an
object stationary, its last point is therefore repeated each second, which is how dwell accrues.
"""

import math
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from offpath import _core
from offpath.arrays import Floats
from offpath.components.source import Message, Source
from offpath.io.rows import Rows

HOLD_STEP = 1.0  # seconds, as are the next three
HOLD_DELAY = 2.0  # repeated points lag by this, so that a message under way is not made late
HOLD_LIMIT = 75.0  # Frigate speaks of each object once a minute; without that, it has stopped
MEMORY = 240.0  # of an object after its last message, and of a path before it; under the backstop
MOST_OBJECTS = 100_000


@dataclass(slots=True)
class _Object:
    label: str
    t: float = -math.inf
    """The time of the last row."""
    place: Floats | None = None
    frame_time: float = -math.inf
    heard_at: float = 0.0
    stationary: bool = False
    ended: bool = False

    def held(self, until: float) -> Floats:
        """Rows of time and place that keep it where it is."""
        if self.place is None or until < self.t + HOLD_STEP:
            return np.empty((0, 0))
        steps = (until - self.t) // HOLD_STEP
        back = np.arange(min(steps, MEMORY // HOLD_STEP))[::-1]
        t = self.t + (steps - back) * HOLD_STEP
        self.t = t[-1]
        return np.column_stack([t, np.tile(self.place, (len(t), 1))])


class Frigate(Source):
    """The messages of Frigate's topic frigate/events."""

    name = "frigate"
    signals_ends = True

    def __init__(self, fps: Callable[[str], float | None] = lambda camera: None) -> None:
        super().__init__(fps)
        self._objects: OrderedDict[tuple[str, str], _Object] = OrderedDict()

    def recognises(self, message: Message) -> bool:
        return isinstance(message.json, dict) and "after" in message.json

    def decode(self, message: Message) -> list[Rows]:
        after, now = message.json["after"], message.now
        camera, name, label = _core.names([after["camera"], after["id"], after["label"]])
        key, frame_time = (
            (camera, name),
            float(_numbers([[after["frame_time"]]], 1, "frame_time")[0, 0]),
        )
        rows = _path(after, frame_time)
        if after.get("false_positive"):
            return []
        known = self._objects.get(key) or _Object(label)
        ends = message.json["type"] == "end"
        stale = frame_time <= known.frame_time < frame_time + MEMORY
        if known.ended or (stale and not ends):
            return []
        if frame_time + MEMORY <= known.frame_time:  # the clock was set back
            known = _Object(known.label)
        self._objects[key] = known
        self._objects.move_to_end(key)
        if len(self._objects) > MOST_OBJECTS:
            self._objects.popitem(last=False)

        fresh = rows[rows[:, 0] > known.t]
        if known.place is None and not len(fresh):
            return []
        if len(fresh) and known.place is not None and len(known.place) != fresh.shape[1] - 1:
            raise ValueError("path_data came or went in the middle of an object's messages")
        parts = []
        if known.stationary:
            parts.append(known.held(fresh[0, 0] - HOLD_STEP / 2 if len(fresh) else frame_time))
        if len(fresh):
            parts.append(fresh)
            known.t, known.place = fresh[-1, 0], fresh[-1, 1:]
        known.frame_time, known.heard_at, known.ended = frame_time, now, ends
        known.stationary = bool(after.get("stationary"))
        if known.stationary:
            parts.append(known.held(frame_time))
        return [_as_rows(key, known, parts)]

    def due(self, now: float) -> Iterator[Rows]:
        """The rows of stationary objects that have come due since their last message."""
        for key, known in list(self._objects.items()):
            silence = now - known.heard_at
            if silence > MEMORY:
                del self._objects[key]
            elif known.stationary and not known.ended and silence < HOLD_LIMIT:
                rows = known.held(known.frame_time + silence - HOLD_DELAY)
                if len(rows):
                    yield _as_rows(key, known, [rows])


def _path(after: dict[str, Any], frame_time: float) -> Floats:
    """Time and place. The path is in shares of the frame, so it is never mixed with the box."""
    if "path_data" not in after:
        return _numbers([[frame_time, *after["box"]]], 5, "box")
    path = _numbers([[t, *point] for point, t in after["path_data"]], 3, "path_data")
    # Of a car that was parked before watching began, only where it stands still matters.
    recent = path[path[:, 0] > frame_time - MEMORY]
    if len(path) and not len(recent):
        return np.array([[frame_time - MEMORY, *path[-1, 1:]]])
    return recent


def _numbers(values: list[Any], width: int, field: str) -> Floats:
    """They are reckoned with here, before the core has checked them."""
    try:
        array = np.array(values, float).reshape(len(values), width)
    except (TypeError, ValueError, OverflowError):
        array = np.array(np.nan)
    if not (abs(array) < 1e100).all():
        raise ValueError(f"{field} must be finite numbers, not {values!r:.60}")
    return array


def _as_rows(key: tuple[str, str], known: _Object, parts: list[Floats]) -> Rows:
    rows = np.concatenate([part for part in parts if len(part)] or [np.empty((0, 3))])
    camera, name = key
    roles = ("t", "x", "y") if rows.shape[1] == 3 else ("t", "left", "top", "right", "bottom")
    texts = {"track_id": [name] * len(rows), "object_class": [known.label] * len(rows)}
    columns = {**texts, **dict(zip(roles, rows.T, strict=True))}
    return Rows(columns, camera=camera, ended=[name] if known.ended else ())
