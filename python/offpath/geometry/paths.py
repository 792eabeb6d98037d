"""Tracks as detectors see them: preprocessed, in scene units, one row for each tick."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from offpath.arrays import Flags, Floats, Ints, Records, owners, rows_of

TICK = np.dtype(
    [
        ("xy", "f4", 2),  # the scene is centred on 0 and about 1 across
        ("step", "f4", 2),  # since the previous tick; 0 at the start
        ("dt", "f4"),  # how many ticks that step took: 1 as a rule, more after a long gap
        ("gap", "f4"),  # the time between the two points that this tick was interpolated from
        ("age", "f4"),  # the time since the first point
        ("index", "u4"),  # how many ticks came before this one
    ]
)

CONTEXT = np.dtype(  # of the point that brought a tick. What the tracker did not give is NaN.
    [
        ("clock", "f8"),  # seconds since 1970
        ("box", "f4", 4),  # left, top, right and bottom, in the input's coordinates
        ("confidence", "f4"),
        ("object_class", "i4"),  # in `Training.object_classes`; -1 for none, -2 for another
        ("in_view", "u4"),  # how many other tracks were in progress
        ("object", "u4"),  # the same for tracks that are taken to be one object
        ("stays", "f4", 3),  # the ticks that it has been on one spot, in one area, and in the scene
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Paths:
    """Path i has the rows `offsets[i]:offsets[i + 1]` of `ticks`, its first point among them.

    A track gives one path, or several if it has gaps longer than the timeout.
    """

    ticks: Records
    offsets: Ints
    last: Records
    """Each path's last point, as `end` gets it: less than a tick after its last tick."""
    track: Ints
    """Which of the given tracks each path is a piece of."""
    context: Records | None = None
    """A row of `CONTEXT` for each tick, if any component `needs` "context"."""

    @property
    def xy(self) -> Floats:
        return self.ticks["xy"]

    @property
    def owners(self) -> Ints:
        """The path that each tick belongs to."""
        return owners(self.offsets)

    def __len__(self) -> int:
        return len(self.track)

    def __iter__(self) -> Iterator[Records]:
        return (self.ticks[a:b] for a, b in zip(self.offsets[:-1], self.offsets[1:], strict=True))

    def __getitem__(self, chosen: Ints | Flags | slice) -> "Paths":
        index = np.arange(len(self))[chosen]
        rows, offsets = rows_of(self.offsets, index)
        context = None if self.context is None else self.context[rows]
        return Paths(self.ticks[rows], offsets, self.last[index], self.track[index], context)
