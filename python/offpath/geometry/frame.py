"""The scales of a scene, between the tracker's units and the scene units and ticks of detectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from offpath import _core
from offpath.arrays import Floats

CELL_SPAN = 1.2  # scene units, centred on 0, under the tables that the core's `cell_of` indexes


@dataclass(frozen=True, eq=False)
class CoordinateFrame:
    homography: Floats
    """From the input's coordinates to the ground; the identity if they are the same."""
    origin: Floats
    """The scene's centre, on the ground."""
    scale: float
    """The scene's size on the ground, which is one scene unit."""
    tick: float
    """How long a tick lasts. This and the next three are in the input's unit of time."""
    timeout: float
    step: float
    """The usual time between a track's points."""
    duration: float
    """The usual time that a track lasts."""
    anchor: str
    fps: float | None
    time_unit: str
    distance_unit: str
    y_up: bool
    """Whether the ground's y points up, as on a map, or down, as in an image."""

    def to_scene(self, xy: ArrayLike) -> Floats:
        """From the input's coordinates, shape (points, 2)."""
        return ((_core.project(self.homography, xy) - self.origin) / self.scale).astype(np.float32)

    def to_input(self, xy: ArrayLike) -> Floats:
        """From scene units, shape (points, 2)."""
        ground = np.asarray(xy, float) * self.scale + self.origin
        return _core.project(np.linalg.inv(self.homography), ground)
