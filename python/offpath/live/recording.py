"""Saving a stream as tracks, to fit on later.

A tracker uses its ids again, and counts from the start when it is restarted. So each visit is saved
as `ID@SERIAL`, with a serial number that no other visit has, in this run or another.
"""

import os
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from offpath import _core
from offpath.arrays import Floats
from offpath.errors import InputError
from offpath.live.batch import Batch
from offpath.live.troubles import Troubles

STEPS_IN_A_GAP = 100  # with no model to say how long a gap ends a visit
MOST_VISITS = 50_000  # remembered for each scene; the oldest are forgotten
HEADERS = b"track_id,t,x,y,camera,object_class\n", b"track_id,frame,x,y,camera,object_class\n"


class Recorder:
    """Appends to files, which are open only while they are written and so may be moved away."""

    def __init__(self, troubles: Troubles) -> None:
        self.serials = count(int.from_bytes(os.urandom(6)))
        self._troubles = troubles
        self._pending: defaultdict[tuple[Path, bytes], list[bytes]] = defaultdict(list)

    @staticmethod
    def check(target: Path) -> None:
        """Refuses at the start what could not be written, or would damage another file."""
        if target.suffix != ".csv":
            target.mkdir(parents=True, exist_ok=True)
            if not os.access(target, os.W_OK):
                raise InputError(f"cannot record to {target}: the folder is not writable.")
            return
        with target.open("a+b") as file:
            file.seek(0)
            if file.readline(100) not in (b"", *HEADERS):
                raise InputError(f"{target} exists and is no recording. Record to another file.")

    def add(self, target: Path, header: bytes, rows: bytes) -> None:
        self._pending[target, header].append(rows)

    def flush(self) -> None:
        pending, self._pending = self._pending, defaultdict(list)
        for (target, header), parts in pending.items():
            rows, path = b"".join(parts), target
            if target.suffix != ".csv":
                path = target / time.strftime("%Y-%m-%d.csv", time.gmtime())
            try:
                _append(path, header, rows)
            except (OSError, InputError) as error:
                self._troubles.report("unrecorded", f"cannot record: {error}", rows.count(b"\n"))


def _append(path: Path, header: bytes, rows: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        first = file.readline(100)
        if not header.startswith(first):
            raise InputError(f"{path} has other columns than {header.decode().strip()}.")
        # A power cut or a full disk leaves part of a row, which would spoil the whole file.
        start = file.seek(max(file.seek(0, os.SEEK_END) - 4096, 0))
        file.truncate(start + file.read().rfind(b"\n") + 1)
        file.write(rows if first == header else header + rows)


@dataclass(slots=True)
class _Visit:
    name: str
    first: tuple[float, float]
    """The time and x of its first row."""
    t: float

    def is_rewound(self, t: float, x: float) -> bool:
        """Whether a row is from before its start, and no mere repeat of its first."""
        return t <= self.first[0] < self.t and (t, x) != self.first


class Tape:
    """The recording of one scene."""

    def __init__(self, recorder: Recorder, target: Path) -> None:
        self.rows = 0
        self._recorder, self._target = recorder, target
        self._visits: dict[str, _Visit] = {}
        self._older: dict[str, _Visit] = {}
        self._step = np.inf  # the usual time between a track's rows
        self._t = -np.inf

    def add(self, batch: Batch, t: Floats, xy: Floats, frames: bool, gap: float | None) -> None:
        if batch.restarted:
            self._visits, self._older = {}, {}
        if batch.ids:
            rows = zip(batch.ids, t.tolist(), xy[:, 0].tolist(), strict=True)
            names = [self._name(*row, gap) for row in rows]
            texts = names, [batch.camera] * len(names), batch.classes or [""] * len(names)
            ids, cameras, classes = (np.array(column, object) for column in texts)
            columns = [ids, *map(np.ascontiguousarray, (t, *xy.T)), cameras, classes]
            lines = _core.format_rows(columns, ["", *",,,,,"], "\n", False)
            self._recorder.add(self._target, HEADERS[frames], lines)
            self.rows += len(names)
        for name in batch.ended:
            self._visits.pop(name, None)
            self._older.pop(name, None)

    def _name(self, name: str, t: float, x: float, gap: float | None) -> str:
        gap = gap or STEPS_IN_A_GAP * self._step
        if t < self._t - gap:  # the tracker's clock began again
            self._visits, self._older = {}, {}
        self._t = t
        visit = self._visits.get(name)
        if visit is None:
            if len(self._visits) >= MOST_VISITS // 2:
                self._visits, self._older = {}, self._visits
            if visit := self._older.pop(name, None):
                self._visits[name] = visit
        if visit and (step := t - visit.t) > 0:
            # Gaps count too, within bounds, or a step that began too small could never grow.
            usual = step if self._step == np.inf else self._step
            self._step = 0.95 * usual + 0.05 * min(step, 20 * usual)
        if visit is None or abs(t - visit.t) > gap or visit.is_rewound(t, x):
            serial = next(self._recorder.serials)
            visit = self._visits[name] = _Visit(f"{name[:48]}@{serial:012x}", (t, x), t)
        visit.t = max(visit.t, t)
        return visit.name
