"""offpath's own rows, as CSV or as JSON objects, in batches."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from offpath.live.batch import UNTRACKED, Batch
from offpath.live.fields import name_of, numbers_of, seconds_of

if TYPE_CHECKING:
    from offpath._core import StreamRows

BOX = "left", "top", "right", "bottom"


def from_parser(parts: "list[StreamRows]") -> Iterator[Batch]:
    for part in parts:
        classes = part["object_class"] if any(part["object_class"]) else None
        whole = Batch("", part["track_id"], part["t"], part["places"], classes)
        whole.frames = part["frame_numbers"]
        yield from _by_camera(whole, part["camera"])


def from_objects(rows: list[dict[str, Any]]) -> list[Batch]:
    """A row with `"end": true` ends its track, and needs no time or place."""
    batches: list[Batch] = []
    for (ends, placed, boxed, framed), alike in groupby(rows, _shape):
        run = list(alike)
        ids = [name_of(row["track_id"], "track_id") for row in run]
        cameras = _texts(run, "camera") or [""] * len(run)
        if placed or not ends:
            if framed:
                t = numbers_of([row["frame"] for row in run], 1, "frame")[:, 0]
            else:
                t = np.array([seconds_of(row["t"], "t") for row in run])
            if boxed:
                places = numbers_of([[row[side] for side in BOX] for row in run], 4, "a box")
            else:
                places = numbers_of([(row["x"], row["y"]) for row in run], 2, "x and y")
            whole = Batch("", ids, t, places, _texts(run, "object_class"), framed)
            for batch in _by_camera(whole, cameras):
                tracked = (n for n, name in enumerate(batch.ids) if name not in UNTRACKED)
                batches.append(batch.only(list(tracked)) if boxed else batch)
        for name, camera in zip(ids, cameras, strict=True) if ends else ():
            batches.append(Batch(camera, [], np.empty(0), np.empty((0, 2)), ended=[name]))
    return batches


def _shape(row: dict[str, Any]) -> tuple[bool, bool, bool, bool]:
    boxed = "left" in row and "x" not in row
    return row.get("end") is True, boxed or "x" in row, boxed, "frame" in row and "t" not in row


def _texts(rows: list[dict[str, Any]], field: str) -> list[str] | None:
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
