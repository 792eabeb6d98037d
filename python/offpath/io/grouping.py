"""Rows in any order into tracks, by counting: the lengths are known, so each row moves once.

Past a limit, rows wait in a temporary file, in runs. When all are in, the tracks are cut into
batches, each run is rewritten with its rows in batch order, and a batch is then one stretch of
every run. So time grows with the rows, and memory only with the number of tracks.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from offpath import _core
from offpath.arrays import Floats, Ints, Records, Texts, offsets_of
from offpath.errors import InputError

BATCH_ROWS = 4_000_000
_ROW = np.dtype([("track", "i4"), ("t", "f8"), ("x", "f8"), ("y", "f8")])
_DIGITS = re.compile(r"0*([0-9]+)")
Columns = tuple[Ints, Floats, Floats, Floats]


def natural_order(ids: Texts) -> Ints:
    """2 before 10, and car2 before car10, whatever the order of the rows."""
    try:
        numbers = ids.astype(np.int64)
        order = np.argsort(numbers)
        if np.diff(numbers[order]).all():
            return order
    except (ValueError, OverflowError):
        pass
    keys = [_DIGITS.sub(lambda n: f"{len(n[1]):03}{n[1]}", text) + "\0" + text for text in ids]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


class RowStore:
    def __init__(self, batch_rows: int | None) -> None:
        """With no `batch_rows`, all rows stay in memory and make one batch."""
        self._limit = batch_rows
        self._held: list[Columns] = []
        self._held_rows = 0
        self._file: IO[bytes] | None = None
        self._runs = [0]  # where each starts in the file, in rows

    def add(self, tracks: Ints, t: Floats, x: Floats, y: Floats) -> None:
        self._held.append((tracks, t, x, y))
        self._held_rows += len(t)
        if self._limit and self._held_rows > self._limit:
            self._spill()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def batches(self, order: Ints, lengths: Ints) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
        """The tracks in `order`: their numbers, offsets, times and points. Others are dropped."""
        place = np.full(len(lengths), -1, np.int32)
        place[order] = np.arange(len(order))
        if not self._file or not self._limit:
            pieces = (self._held.pop(0) for _ in range(len(self._held)))
            renumbered = ((place[tracks], t, x, y) for tracks, t, x, y in pieces)
            yield order, *_group(renumbered, lengths[order])
            return
        self._spill()
        starts = offsets_of(lengths[order])[:-1]
        _, firsts, batch_of = np.unique(starts // self._limit, True, True)
        stretches = [self._partition(run, place, batch_of) for run in range(len(self._runs) - 1)]
        for batch, chosen in enumerate(np.split(order, firsts[1:])):
            parts = (self._load(*bounds[batch : batch + 2]) for bounds in stretches)
            columns = ((r["track"] - firsts[batch], r["t"], r["x"], r["y"]) for r in parts)
            yield chosen, *_group(columns, lengths[chosen])

    def _spill(self) -> None:
        run = np.empty(self._held_rows, _ROW)
        for at, name in enumerate(("track", "t", "x", "y")):
            if self._held:
                np.concatenate([piece[at] for piece in self._held], out=run[name])
        self._held, self._held_rows = [], 0
        self._save(self._runs[-1], run)
        self._runs.append(self._runs[-1] + len(run))

    def _partition(self, run: int, place: Ints, batch_of: Ints) -> Ints:
        """Returns where each batch's stretch of this run starts, and where the last one ends."""
        rows = self._load(*self._runs[run : run + 2])
        rows["track"] = places = place[rows["track"]]
        count = int(batch_of[-1]) + 1
        small = np.append(batch_of, count).astype(np.min_scalar_type(count))  # -1: after the last
        batches = small[places]
        self._save(self._runs[run], rows.take(np.argsort(batches, kind="stable")))
        return self._runs[run] + offsets_of(np.bincount(batches, minlength=count))

    def _save(self, first: int, rows: Records) -> None:
        with self._at(first) as file:
            file.write(rows.data)

    def _load(self, first: int, last: int) -> Records:
        rows = np.empty(last - first, _ROW)
        with self._at(first) as file:
            file.readinto(rows.data)
        return rows

    @contextmanager
    def _at(self, row: int) -> Iterator[Any]:
        import tempfile

        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="offpath-")  # noqa: SIM115
            self._file.seek(row * _ROW.itemsize)
            yield self._file
        except OSError as error:
            raise InputError(
                f"cannot keep rows in the temporary folder: {error.strerror}. Set TMPDIR to one "
                f"with room for {_ROW.itemsize} bytes a row."
            ) from None


def _group(pieces: Iterable[Columns], lengths: Ints) -> tuple[Ints, Floats, Floats]:
    offsets = offsets_of(lengths)
    times, xy, slots = np.empty(offsets[-1]), np.empty((offsets[-1], 2)), offsets[:-1].copy()
    for tracks, t, x, y in pieces:
        if not (kept := tracks >= 0).all():
            tracks, t, x, y = tracks[kept], t[kept], x[kept], y[kept]
        _core.scatter_rows(tracks, t, x, y, slots, times, xy)
    _core.sort_tracks(offsets, times, xy)
    return offsets, times, xy
