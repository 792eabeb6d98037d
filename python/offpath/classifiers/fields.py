"""Switching vector fields: how one class of tracks moves.

At each step one of m fields is active. A step of dt ticks from x is normal, with the mean
`dt * velocity(x)` and the variance `dt * variance` of that field. Before each step the active field
may change, by a matrix that depends on x. Velocities and matrices sit on the nodes of a grid.
Everything here is in scene units and ticks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from offpath import _core
from offpath.arrays import Flags, Floats, Ints, Records, offsets_of, rows_of
from offpath.geometry.grid import Grid
from offpath.geometry.paths import TICK, Paths

ARRAYS = ("velocity", "switching", "variance", "initial")
LEAST_END = 0.5
"""In ticks. A last step that is briefer says too little about the noise, and is left out."""


@dataclass(frozen=True, eq=False)
class Steps:
    """Tracks as the field kernels read them. Each starts with a tick whose `dt` is 0."""

    ticks: Records
    offsets: Ints

    @classmethod
    def of(cls, paths: Paths) -> "Steps":
        """The paths' ticks, and their last points where the monitor counts those too."""
        counted = paths.last["dt"] >= LEAST_END
        ticks = np.insert(paths.ticks, paths.offsets[1:][counted], paths.last[counted])
        return cls(ticks, paths.offsets + offsets_of(counted.astype(int)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, chosen: Ints | Flags) -> "Steps":
        rows, offsets = rows_of(self.offsets, np.arange(len(self))[chosen])
        return Steps(self.ticks.take(rows), offsets)

    @property
    def count(self) -> int:
        """How many steps there are: the ticks less each track's first."""
        return len(self.ticks) - len(self)

    @cached_property
    def velocity(self) -> Floats:
        """Of every step, shape (count, 2)."""
        moved = self.ticks["dt"] > 0
        velocity: Floats = self.ticks["step"][moved] / self.ticks["dt"][moved, None]
        return velocity

    @cached_property
    def checked(self) -> _core.FieldSteps:
        floats = np.ascontiguousarray(self.ticks, TICK).view(np.float32)
        return _core.FieldSteps(floats.reshape(-1, TICK.itemsize // 4), self.offsets)


@dataclass(frozen=True, eq=False)
class Fields:
    """The m fields of one class."""

    grid: Grid
    velocity: Floats
    """Shape (nodes, m, 2)."""
    switching: Floats
    """Shape (nodes, m, m): the chance of going from the row's field to the column's."""
    variance: Floats
    """Shape (m,): of each coordinate of a step of one tick."""
    initial: Floats
    """Shape (m,): the chance of each field at a track's first point."""

    @classmethod
    def read(cls, grid: Grid, learned: dict[str, Any]) -> "Fields":
        return cls(grid, *(learned[name] for name in ARRAYS))

    def learned(self) -> dict[str, Any]:
        return {name: np.ascontiguousarray(getattr(self, name), np.float32) for name in ARRAYS}

    def __len__(self) -> int:
        return len(self.variance)

    @property
    def parameters(self) -> int:
        """As Nascimento, Figueiredo and Marques count them: md + (md + m^2) N^2, where d = 2."""
        m = len(self)
        return 2 * m + (2 * m + m * m) * len(self.grid)

    def posteriors(self, steps: Steps, jobs: int = 1) -> Floats:
        """The chance that each field drove the step into each tick, given the whole track."""
        return _core.field_posteriors(self, steps.checked, jobs)

    def sample(self, starts: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Takes `count` steps of one tick from each start.

        Returns positions of shape (tracks, count + 1, 2), and the field active at each.
        """
        tracks = np.arange(len(starts))
        xy = np.empty((len(starts), count + 1, 2))
        active = np.empty((len(starts), count + 1), int)
        xy[:, 0], active[:, 0] = starts, _draw(np.tile(self.initial, (len(starts), 1)), rng)
        for t in range(count):
            k = _draw(self.grid.interpolate(self.switching, xy[:, t])[tracks, active[:, t]], rng)
            noise = rng.normal(size=(len(starts), 2)) * np.sqrt(self.variance[k, None])
            step = self.grid.interpolate(self.velocity, xy[:, t])[tracks, k] + noise
            xy[:, t + 1], active[:, t + 1] = xy[:, t] + step, k
        return xy, active


def log_likelihoods(classes: Sequence[Fields], steps: Steps, jobs: int = 1) -> Floats:
    """Of each track's steps given its first point, shape (tracks, classes). All share one grid."""
    return _core.field_log_likelihoods(classes, steps.checked, jobs)


def keep_fields(classes: Sequence[Fields], members: Sequence[Steps]) -> dict[str, Any]:
    """Each class's fields as a model keeps them, with how often each was active at each node."""
    kept = []
    for fields, steps in zip(classes, members, strict=True):
        starts = steps.ticks["xy"] - steps.ticks["step"]
        active = fields.posteriors(steps).T * steps.ticks["dt"]
        visits = [fields.grid.spread(starts, share) for share in active]
        kept.append({**fields.learned(), "visits": np.column_stack(visits).astype(np.float32)})
    return {"grid": classes[0].grid.learned(), "fields": kept, "least_end": LEAST_END}


def _draw(chances: Floats, rng: np.random.Generator) -> Ints:
    drawn: Ints = (np.cumsum(chances, 1)[:, :-1] < rng.random((len(chances), 1))).sum(1)
    return drawn
