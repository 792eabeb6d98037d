"""A tracker's output, grouped into tracks."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from offpath.arrays import Flags, Floats, Ints, Records, Texts, owners, rows_of
from offpath.errors import InputError, OffpathWarning, suggest
from offpath.io.settings import ATTRIBUTES, FRAME_RATE_UNUSED, InputSettings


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
    anchored: bool = False
    """Whether the points were taken from boxes, at `settings.anchor`."""

    @classmethod
    def from_arrays(
        cls,
        ids: ArrayLike,
        t: ArrayLike,
        xy: ArrayLike,
        *,
        settings: InputSettings | None = None,
        **attributes: ArrayLike,
    ) -> "Tracks":
        """Groups rows, given in any order. Each attribute, such as `label`, has a text a row."""
        for name in attributes.keys() - ATTRIBUTES:
            raise InputError(f'tracks have no attribute "{name}". {suggest(name, ATTRIBUTES)}')
        points = np.asarray(xy)
        if points.size == 0 and np.size(ids) == np.size(t) == 0:
            none, known = np.empty(0, object), settings or InputSettings()
            empty = dict.fromkeys(attributes, none)
            return cls(none, np.zeros(1, np.int64), np.empty(0), np.empty((0, 2)), empty, known)
        if points.ndim != 2 or points.shape[1] != 2:
            raise InputError(f"xy has the shape {points.shape}, not (rows, 2)")
        columns = {"track_id": ids, "t": t, "x": points[:, 0], "y": points[:, 1], **attributes}
        return cls.from_frame(columns, settings=settings)

    @classmethod
    def from_frame(cls, frame: Any, **options: Any) -> "Tracks":
        """Reads a table in memory: pandas, Polars, Arrow, MovingPandas, NumPy or a mapping.

        Columns go by the same names as in a file, and `options` are those of `read_tracks`.
        """
        from offpath.io import read_tracks

        return read_tracks(frame, **options)

    def under(self, settings: InputSettings) -> "Tracks":
        """Tracks that were read without a pipeline's or a model's settings, brought into line."""
        tracks, read_with = self, self.settings
        if self.anchored and read_with.anchor != settings.anchor:
            raise InputError(
                f'these tracks follow each box\'s "{read_with.anchor}", but the model follows its '
                f'"{settings.anchor}". Read them with that anchor.'
            )
        if read_with.time_unit == "frames" and settings.fps and not read_with.fps:
            timed = replace(read_with, fps=settings.fps, time_unit="s")
            tracks = replace(self, t=self.t / settings.fps, settings=timed)
        if settings.time_unit == "frames" != read_with.time_unit and read_with.fps:
            warnings.warn(FRAME_RATE_UNUSED, OffpathWarning, stacklevel=4)
            counted = replace(read_with, fps=None, time_unit="frames")
            tracks = replace(self, t=(self.t * read_with.fps).round(6), settings=counted)
        if settings.object_class and not read_with.object_class:
            tracks = tracks._of_classes(settings.object_class)
        return tracks

    def _of_classes(self, classes: tuple[str, ...]) -> "Tracks":
        if "object_class" not in self.attributes:
            return self
        wanted = {normalize("NFC", name).casefold() for name in classes}
        kept = np.array([c.casefold() in wanted for c in self.attributes["object_class"]], bool)
        if kept.all():
            return self
        note = f"left out {np.count_nonzero(~kept):,} tracks of other classes of object"
        warnings.warn(note, OffpathWarning, stacklevel=5)
        return self[kept]

    def columns(self) -> dict[str, Records]:
        """A row for each point, as `pandas.DataFrame` and `offpath.io.write_table` take it."""
        owner, (x, y) = owners(self.offsets), self.xy.T
        degrees = {"lon": x, "lat": y} if self.settings.geographic else {}  # so a reader knows
        attributes = {name: values[owner] for name, values in self.attributes.items()}
        return {"track_id": self.ids[owner], "t": self.t, "x": x, "y": y, **degrees, **attributes}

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
