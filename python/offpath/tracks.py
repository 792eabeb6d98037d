"""A tracker's output, grouped into tracks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from offpath.arrays import Flags, Floats, Ints, Texts, offsets_of, rows_of
from offpath.settings import InputSettings


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """Track i has the id `ids[i]` and the rows `offsets[i]:offsets[i + 1]`, in time order."""

    ids: Texts
    offsets: Ints
    t: Floats
    """Seconds, or frame numbers where no frame rate is known."""
    xy: Floats
    """Shape (points, 2), in the input's coordinates, before any homography."""
    attributes: Mapping[str, Texts] = field(default_factory=dict)
    """One text for each track under `label`, `truth`, `object_class` or `camera`; "" if none."""
    settings: InputSettings = field(default_factory=InputSettings)
    """How these tracks were read. A model fitted on them reads its input in the same way."""

    @classmethod
    def from_arrays(
        cls, ids: ArrayLike, t: ArrayLike, xy: ArrayLike, **attributes: ArrayLike
    ) -> "Tracks":
        """Groups rows, given in any order."""
        names, first, codes = np.unique(ids, return_index=True, return_inverse=True)
        times = np.asarray(t, float)
        order = np.lexsort((times, codes))
        return cls(
            names.astype(str).astype(object),
            offsets_of(np.bincount(codes)),
            times[order],
            np.asarray(xy, float)[order],
            {k: np.asarray(v)[first].astype(str).astype(object) for k, v in attributes.items()},
        )

    @classmethod
    def from_frame(cls, frame: Any) -> "Tracks":
        """Groups the rows of a table with the columns track_id, t, x and y."""
        known = ("label", "truth", "object_class", "camera")
        xy = np.column_stack([np.asarray(frame[axis], float) for axis in "xy"])
        attributes = {name: frame[name] for name in known if name in frame}
        return cls.from_arrays(frame["track_id"], frame["t"], xy, **attributes)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Tracks: {len(self):,} tracks, {len(self.t):,} points>"

    def __getitem__(self, chosen: Ints | Flags | slice) -> "Tracks":
        """The tracks at these positions."""
        index = np.atleast_1d(np.arange(len(self))[chosen])
        rows, offsets = rows_of(self.offsets, index)
        return replace(
            self,
            ids=self.ids[index],
            offsets=offsets,
            t=self.t[rows],
            xy=self.xy[rows],
            attributes={name: values[index] for name, values in self.attributes.items()},
        )
