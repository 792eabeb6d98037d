"""The Python half of keep_out.c: its parameters, its wording, and the arrays that it reads."""

from importlib.resources import files

import numpy as np
from pydantic import Field, NonNegativeFloat

import offpath
from offpath.arrays import offsets_of
from offpath.pipeline.schema import Polygon


class KeepOut(offpath.Detector):
    """A rule: a track in a restricted zone alerts, however many training tracks went there.

    It sees a track at its ticks, and a straight line between them. `clock: {tick: step}` makes
    every point a tick.
    """

    name = "keep_out"
    runtime = "native"
    library = str(files("offpath_keep_out") / "libkeep_out.so")
    findings = (offpath.Finding("restricted_zone", "entered a restricted zone"),)

    zones: dict[str, Polygon] = Field(min_length=1, max_length=256)
    """Named polygons, in the input's coordinates."""
    grace: NonNegativeFloat = 0
    """How long a track may stay in a zone, in the input's unit of time."""

    def fit(self, data: offpath.Training) -> offpath.Learned:
        polygons = [data.frame.to_scene(polygon) for polygon in self.zones.values()]
        for name, corners in zip(self.zones, polygons, strict=True):
            # The scene spans about -0.5 to 0.5. A zone far from it would silently guard nothing.
            if not (
                np.isfinite(corners).all()
                and (corners.min(axis=0) < 3).all()
                and (corners.max(axis=0) > -3).all()
            ):
                raise offpath.InputError(
                    f'the restricted zone "{name}" lies far outside the scene. Give its corners '
                    "in the tracks' own coordinates."
                )
        return {
            "corners": np.concatenate(polygons),
            "offsets": offsets_of(np.array([len(p) for p in polygons])).astype(np.int32),
            "grace": self.grace / data.frame.tick,
        }

    def findings_for(self, learned: offpath.Learned) -> list[offpath.Finding]:
        names = (name.replace("{", "{{").replace("}", "}}") for name in self.zones)
        deed, how_long = ("stayed in", " for {0:duration}") if self.grace else ("entered", "")
        return [
            offpath.Finding("restricted_zone", f'{deed} the restricted zone "{name}"{how_long}')
            for name in names
        ]
