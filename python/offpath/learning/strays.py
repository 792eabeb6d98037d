"""Finding the unusual tracks among those given as normal.

These are found by their held-out evidence; far_out.py finds the blatant ones before that.
"""

import numpy as np

from offpath.arrays import Floats, Ints
from offpath.learning.calibration import HeldOut, calibrate

FENCE = 2.5
"""How far a stray's peak lies past the 95th percentile, in that percentile's distance from the
median. An exponential tail puts one track in six thousand there."""
MOST_STRAYS = 0.08  # of the tracks


def beyond_fence(held_out: HeldOut) -> Ints:
    """The tracks that stand far out in some channel, the farthest first."""
    farthest = _excess(held_out).max(axis=1)
    order = np.argsort(-farthest, kind="stable")[: int(MOST_STRAYS * len(farthest))]
    strays: Ints = np.unique(held_out.track)[order[farthest[order] > FENCE]]
    return strays


def highest_scoring(held_out: HeldOut, share: float, power: float) -> Ints:
    """That share of the tracks, the highest score first."""
    _, scores = calibrate(held_out, power)
    order = np.argsort(-scores, kind="stable")[: round(share * len(scores))]
    return np.unique(held_out.track)[order]


def loudest_channels(held_out: HeldOut, tracks: Ints) -> Ints:
    """The channel in which each of these tracks stands out most."""
    rows = np.searchsorted(np.unique(held_out.track), tracks)
    loudest: Ints = _excess(held_out)[rows].argmax(axis=1)
    return loudest


def _excess(held_out: HeldOut) -> Floats:
    peaks = held_out.worst(held_out.peaks).astype(float)
    least, median, high = np.quantile(peaks, [0, 0.5, 0.95], axis=0)
    # A channel that is silent for most tracks gives no scale to judge the others by.
    scale = np.where((least < median) & (median < high), high - median, np.inf)
    excess: Floats = (peaks - high) / scale
    return excess
