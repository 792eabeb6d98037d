"""Which points to learn a tracker's noise from."""

import numpy as np

from offpath.arrays import Flags
from offpath.components.training import Training

WINDOW = 1 / 8  # of a usual track's points, to either side
LEAST_WAY = 0.04  # of the scene, across that window
LEAST_POINTS = 50


def moving(data: Training) -> Flags:
    """The points of targets under way, or all points if hardly any are.

    In a car park most points are parked, and say nothing of how well a moving target is followed.
    """
    paths = data.paths
    reach = max(2, round(WINDOW * data.frame.duration / data.frame.step))
    rows, owners = np.arange(len(paths.ticks)), paths.owners
    before = np.maximum(rows - reach, paths.offsets[owners])
    after = np.minimum(rows + reach, paths.offsets[owners + 1] - 1)
    under_way: Flags = np.hypot(*(paths.xy[after] - paths.xy[before]).T) > LEAST_WAY
    return under_way if np.count_nonzero(under_way) >= LEAST_POINTS else np.ones_like(under_way)
