"""Keeping the false-alarm promise.

Each training track is scored by detectors that were fitted without it. The peaks of those held-out
tracks set each channel's scale, and their fused scores set the p-values.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from offpath import _core
from offpath.arrays import Flags, Floats, Ints
from offpath.compiled import Document
from offpath.packing import pack

ENOUGH_HELD_OUT = 10_000  # tracks; no more folds are fitted once this many have been scored
MOST_KNOTS = 200


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A row for each piece of each held-out track."""

    track: Ints
    peaks: Floats
    """Shape (pieces, channels)."""

    def worst(self, values: Floats) -> Floats:
        """From a row for each piece to a row for each track, in order of track."""
        order = np.argsort(self.track, kind="stable")
        firsts = np.flatnonzero(np.diff(self.track[order], prepend=-1))
        return np.maximum.reduceat(values[order], firsts)


def folds(tracks: int, count: int, rate: float, seed: int) -> Iterator[Flags]:
    """Which tracks to hold out, each time."""
    fold_of = np.random.default_rng(seed).permutation(tracks) % count
    for fold in range(min(count, tracks)):
        if fold * tracks / count < max(ENOUGH_HELD_OUT, 50 / rate):
            yield fold_of == fold


def calibrate(held_out: HeldOut, power: float) -> tuple[Document, Floats]:
    """The model's fusion, and each held-out track's score under it."""
    channels = [tail(peaks) for peaks in held_out.worst(held_out.peaks).T]
    fusion = {"power": power, "channels": channels, "scores": tail(np.zeros(1))}
    scores = held_out.worst(_core.ModelFile(pack({"fusion": fusion})).fuse(held_out.peaks))
    return {**fusion, "scores": tail(scores)}, scores


def tail(sample: Floats) -> Document:
    """The share of new normal tracks that will reach each value: the core's `Tail`."""
    ordered = np.sort(sample.astype(float))
    count = len(ordered)
    # Every one of the highest values is a knot, and ever fewer of the lower ones.
    ranks = np.unique(np.geomspace(1, count, MOST_KNOTS).round().astype(int))
    values = np.unique(ordered[count - ranks])
    shares = (count - np.searchsorted(ordered, values)) / (count + 1)
    shares[0] = 1
    # Beyond the sample, the tail falls off on the scale of the highest values' mean excess.
    top = ordered[-max(count // 20, 10) :]
    scale = np.mean(top[1:] - top[0]) if top[-1] > top[0] else max(abs(top[-1]) * 1e-3, 1e-3)
    return {"values": values, "shares": shares, "scale": float(scale)}
