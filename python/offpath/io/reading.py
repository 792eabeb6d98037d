"""From files to tracks."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from offpath.arrays import Texts
from offpath.errors import InputError
from offpath.files import StrPath
from offpath.settings import InputSettings
from offpath.tracks import Tracks


def read_table(path: StrPath) -> dict[str, Texts]:
    """A small table of text, by column name."""
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    if len(rows) < 2:
        raise InputError(f"{path} has no rows.")
    return dict(zip(rows[0], np.array(rows[1:], object).T, strict=True))


def read_tracks(
    source: Any, *more: Any, settings: InputSettings | None = None, **overrides: Any
) -> Tracks:
    """Reads a table of track_id, t, x and y."""
    sources = [*source, *more] if isinstance(source, list | tuple) else [source, *more]
    tables = [read_table(path) for path in sources]
    tracks = Tracks.from_frame({k: np.concatenate([t[k] for t in tables]) for k in tables[0]})
    return replace(tracks, settings=replace(settings or InputSettings(), **overrides))


def read_batches(
    source: Any, *more: Any, settings: InputSettings | None = None, **overrides: Any
) -> Iterator[Tracks]:
    """As `read_tracks`, in batches of whole tracks."""
    yield read_tracks(source, *more, settings=settings, **overrides)
