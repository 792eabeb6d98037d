"""What every source's input becomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from offpath.arrays import Floats

UNTRACKED = frozenset({"-1", str(2**64 - 1)})
"""The ids that trackers give to boxes which belong to no track."""


@dataclass(slots=True)
class Batch:
    """Some rows of one camera, in the order in which they came."""

    camera: str
    ids: list[str]
    t: Floats
    places: Floats
    """A point for each row, or a box as left, top, right, bottom."""
    classes: list[str] | None = None
    frames: bool = False
    """Whether `t` counts frames."""
    ended: Sequence[str] = ()
    """The tracks that end after these rows."""
    signals_ends: bool = False
    """Whether the source says when each track ends, so that a timeout is only a backstop."""
    restarted: bool = False
    """Whether the tracker began anew before these rows, so that its ids mean other objects."""

    def only(self, rows: list[int]) -> "Batch":
        if len(rows) == len(self.ids):
            return self
        index = np.array(rows, np.intp)
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            t=self.t[index],
            places=self.places[index],
            classes=self.classes and [self.classes[row] for row in rows],
        )
