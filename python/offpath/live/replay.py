"""A finished file as a stream. Unlike a live one, it is checked whole before anything is said."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from offpath.errors import InputError, NoTracksError
from offpath.io.settings import ROLES, InputSettings
from offpath.live.batch import Batch
from offpath.live.decoding import ByteStream, Messages, is_vendor_message
from offpath.live.fields import name_of
from offpath.live.inbox import CHUNK
from offpath.live.plan import Scene
from offpath.live.troubles import Troubles
from offpath.model import Model

ROWS_AT_ONCE = 20_000


def replay(
    path: str,
    scenes: Sequence[tuple[Scene, Model | None]],
    messages: Messages,
    reading: Mapping[str, Any],
) -> Iterator[Batch]:
    """`reading` has the options that were given for `read_tracks`."""
    choosy = any(s.classes or (m and m.settings.object_class) for s, m in scenes)
    if Path(path).is_file() and reading.keys() <= {"fps", "anchor", "camera", "object_class"}:
        with Path(path).open("rb") as file:
            first = file.readline(CHUNK)
        if is_vendor_message(first):
            for _ in _streamed(
                path, Messages(messages.new_parser, messages.objects, {}, _Unforgiving())
            ):
                pass
            return _streamed(path, messages)
        # A file's track has the class that most of its rows give, which takes the whole file.
        if not choosy and _is_plain(path, first, scenes, messages):
            return _streamed(path, messages)
    return _in_time_order(path, scenes, reading)


class _Unforgiving(Troubles):
    def report(self, kind: str, message: str, count: int = 1) -> bool:
        raise InputError(message)


def _streamed(path: str, messages: Messages) -> Iterator[Batch]:
    stream = ByteStream(path, messages)
    for data in chain(_chunks(path), [b""]):
        yield from stream.feed(data, 0)


def _chunks(path: str) -> Iterator[bytes]:
    with Path(path).open("rb") as file:
        while data := file.read(CHUNK):
            yield data + file.readline(CHUNK)


def _is_plain(
    path: str, header: bytes, scenes: Sequence[tuple[Scene, Model | None]], messages: Messages
) -> bool:
    """Whether it is CSV under offpath's own names, with no bad row, and in time order."""
    names = header.decode(errors="replace").strip().split(",")
    if not set(names) <= set(ROLES) or {"t", "frame"} <= set(names):
        return False
    parser, latest, headers = messages.new_parser(), -np.inf, 0
    cameras: set[str] = set()
    try:
        for data in _chunks(path):
            parts, problems = parser.feed(data if data.endswith(b"\n") else data + b"\n")
            headers += data.count(b"track_id")
            if problems or headers > 1 or not data.isascii():
                return False
            for part in parts:
                if (np.diff(part["t"], prepend=latest) < 0).any():
                    return False
                latest = part["t"][-1]
                cameras.update(part["camera"])
    except InputError:
        return False
    listed = {scene.camera for scene, _ in scenes}
    return len(cameras) == 1 if None in listed else bool(cameras & listed) or cameras == {""}


def _in_time_order(
    path: str, scenes: Sequence[tuple[Scene, Model | None]], reading: Mapping[str, Any]
) -> Iterator[Batch]:
    from offpath.io import read_tracks

    read, lacking = [], []
    for scene, model in scenes:
        settings = (model.settings if model else InputSettings()).unlabelled()
        settings = replace(
            settings,
            camera=scene.camera,
            object_class=scene.classes or settings.object_class,
            fps=scene.fps or settings.fps,
        )
        try:
            read.append((scene, read_tracks(path, settings=settings, **reading)))
        except NoTracksError as error:  # of a fleet, a file may hold only a part
            lacking.append(error)
    if not read:
        raise lacking[0]
    for scene, tracks in read:
        try:
            for name in tracks.ids.tolist():
                name_of(name, "an id")
        except ValueError as error:
            raise InputError(f'{path}: {error}. "offpath score" takes ids of any length.') from None
        if "camera" not in tracks.attributes and len({s.camera for s, _ in scenes}) > 1:
            raise InputError(f"{path} has no camera column. Say whose it is with --cameras NAME.")
        if "object_class" not in tracks.attributes and scene.group:
            raise InputError(f'{path} has no object_class column, to choose "{scene.group}" by.')
    for scene, tracks in read:
        camera = scene.camera or max(tracks.attributes.get("camera", [""]))
        owners = np.repeat(np.arange(len(tracks)), np.diff(tracks.offsets))
        order = np.argsort(tracks.t, kind="stable")
        classes = tracks.attributes.get("object_class")
        for first in range(0, len(order), ROWS_AT_ONCE):
            rows = order[first : first + ROWS_AT_ONCE]
            own = owners[rows]
            of_rows = None if classes is None else classes[own].tolist()
            yield Batch(camera, tracks.ids[own].tolist(), tracks.t[rows], tracks.xy[rows], of_rows)
