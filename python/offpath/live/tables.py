"""offpath's own rows, as CSV or as JSON objects, in batches."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from offpath import _core
from offpath.arrays import box_edges
from offpath.io.settings import InputSettings
from offpath.live.batch import Batch
from offpath.live.fields import name_of, numbers_of, seconds_of

if TYPE_CHECKING:
    from offpath._core import StreamRows

MOST_SHAPES = 32  # sets of keys whose meaning is remembered


def from_parser(parts: "list[StreamRows]") -> Iterator[Batch]:
    for part in parts:
        classes = part["object_class"] if any(part["object_class"]) else None
        whole = Batch("", part["track_id"], part["t"], part["places"], classes)
        whole.frames = part["frame_numbers"]
        yield from _by_camera(whole, part["camera"])


class ObjectRows:
    """JSON objects, whose keys go by the same names as the columns of a file."""

    def __init__(self, settings: InputSettings, frames_first: bool = False) -> None:
        self._settings, self._frames_first = settings, frames_first
        self._layout = lru_cache(MOST_SHAPES)(self._find_layout)

    def decode(self, rows: list[dict[str, Any]]) -> list[Batch]:
        """A row with `"end": true` ends its track, and needs no time or place."""
        batches: list[Batch] = []
        for (keys, ends), alike in groupby(rows, _shape):
            layout, run = self._layout(keys), list(alike)
            if layout.problem and not (ends and "track_id" in layout.names):
                raise ValueError(layout.problem.rstrip("."))
            key = layout.names["track_id"]
            if layout.lists_untracked:
                run = [row for row in run if not _core.is_untracked(str(row[key]))]
            ids = [name_of(row[key], key) for row in run]
            cameras = _texts(run, layout.names.get("camera")) or [""] * len(run)
            if run and not layout.problem:
                batches += _by_camera(self._points(layout, ids, run), cameras)
            for name, camera in zip(ids, cameras, strict=True) if ends else ():
                batches.append(Batch(camera, [], np.empty(0), np.empty((0, 2)), ended=[name]))
        return batches

    def _find_layout(self, keys: tuple[str, ...]) -> "_Layout":
        columns, geographic = dict(self._settings.columns), self._settings.geographic
        known = _core.ColumnLayout(list(keys), columns, geographic, self._frames_first)
        roles = known.time, known.per_second, known.position
        return _Layout(known.problem, known.found, *roles, known.lists_untracked)

    def _points(self, layout: "_Layout", ids: list[str], rows: list[dict[str, Any]]) -> Batch:
        time, framed = layout.names[layout.time], layout.time == "frame"
        if framed:
            t = numbers_of([row[time] for row in rows], 1, time)[:, 0]
        else:
            zone, per_second = self._settings.time_zone, layout.per_second
            t = np.array([seconds_of(row[time], time, zone, per_second) for row in rows])
        keys = [layout.names[role] for role in layout.position]
        places = numbers_of(list(map(itemgetter(*keys), rows)), len(keys), " and ".join(keys))
        if len(keys) == 4:
            places = box_edges(layout.position, places)
        classes = _texts(rows, layout.names.get("object_class"))
        return Batch("", ids, t, places, classes, framed)


class _Layout(NamedTuple):
    """`_core.ColumnLayout`, converted once and not for each message."""

    problem: str
    names: dict[str, str]
    time: str
    per_second: float
    position: list[str]
    lists_untracked: bool


def _shape(row: dict[str, Any]) -> tuple[tuple[str, ...], bool]:
    return tuple(row), row.get("end") is True


def _texts(rows: list[dict[str, Any]], field: str | None) -> list[str] | None:
    if field is None:
        return None
    values = [row.get(field) for row in rows]
    if values.count(None) == len(values):
        return None
    return ["" if value is None or value == "" else name_of(value, field) for value in values]


def _by_camera(whole: Batch, cameras: list[str]) -> Iterator[Batch]:
    if cameras.count(cameras[0]) == len(cameras):
        whole.camera = cameras[0]
        yield whole
        return
    rows = defaultdict(list)
    for row, camera in enumerate(cameras):
        rows[camera].append(row)
    for camera, own in rows.items():
        batch = whole.only(own)
        batch.camera = camera
        yield batch
