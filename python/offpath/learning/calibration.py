"""Keeping the false-alarm promise.

Each training track is scored by detectors that were fitted without it. The peaks of those held-out
tracks set each channel's scale, and their fused scores set the p-values.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from offpath import _core
from offpath.arrays import Flags, Floats, Ints
from offpath.modelfile.document import untyped
from offpath.modelfile.packing import to_core
from offpath.modelfile.sections import Fusion, Tail

ENOUGH_HELD_OUT = 10_000  # tracks; no more folds are fitted once this many have been scored
MOST_KNOTS = 200
DECAY = 4  # past its last knot, a tail falls as this power
LEAST_SCORE_SCALE = 0.5  # a surprise is -log p, so its own tail has a scale of about 1


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A row for each piece of each held-out track."""

    track: Ints
    peaks: Floats
    """Shape (pieces, channels)."""

    @classmethod
    def join(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        return cls(np.concatenate([p.track for p in parts]), np.vstack([p.peaks for p in parts]))

    def raised_to(self, final: "HeldOut") -> "HeldOut":
        """Makes up for a final model that reads higher than a fold's, on the same first tracks.

        Where normal tracks are all but identical, the slightest such offset would flag every one.
        """
        offsets = np.median(final.peaks - self.peaks[: len(final.peaks)], axis=0)
        return HeldOut(self.track, self.peaks + np.maximum(offsets, 0))

    def without(self, tracks: Ints) -> "HeldOut":
        kept = ~np.isin(self.track, tracks)
        return HeldOut(self.track[kept], self.peaks[kept])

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


def calibrate(held_out: HeldOut, power: float) -> tuple[Fusion, Floats]:
    """The model's fusion, and each held-out track's score under it."""
    peaks = held_out.worst(held_out.peaks)
    # A channel's highest ranks are too noisy to set it against another, so a curve replaces them.
    # The fused score keeps every rank, since those are what keeps the promise.
    knee = min(max(len(peaks) // 20, 15), len(peaks) // 2)
    fusion = Fusion(power, tuple(tail(column, knee) for column in peaks.T), tail(np.zeros(1)))
    scores = held_out.worst(fuser(fusion).fuse(held_out.peaks))
    overall = tail(scores)
    overall = replace(overall, scale=max(overall.scale, LEAST_SCORE_SCALE))
    return replace(fusion, scores=overall), scores


def fuser(fusion: Fusion) -> _core.ModelFile:
    """Gives scores and p-values as the monitor will."""
    return to_core({"fusion": untyped(fusion)})


def tail(sample: Floats, knee: int = 1) -> Tail:
    """The share of new normal tracks that will reach each value.

    It follows the sample's ranks up to its `knee`-th highest value, and a curve from there.
    """
    ordered = np.sort(sample.astype(float))
    count = len(ordered)
    if (ordered[-knee - 1 :] == ordered[-knee]).sum() > 1:  # a curve cannot start inside a tie
        knee = max(count - int(np.searchsorted(ordered, ordered[-knee], "right")), 1)
    # Every one of the highest values is a knot, and ever fewer of the lower ones.
    ranks = np.unique(np.geomspace(knee, count, MOST_KNOTS).round().astype(int))
    values = np.unique(ordered[count - ranks])
    shares = (count - np.searchsorted(ordered, values)) / (count + 1)
    shares[0] = 1
    return Tail(values, shares, _scale(ordered, max(knee, 10)), DECAY)


def _scale(ordered: Floats, highest: int) -> float:
    """How fast the `highest` values fall off, held near how fast those below them do.

    Unusual tracks among the highest must not flatten the tail, and a tail that ends abruptly must
    not make a small excess a great surprise.
    """
    top = ordered[-highest:]
    scale = (np.quantile(top, 0.8) - top[0]) / 2  # where a DECAY of 4 puts that quantile
    below = (top[0] - np.median(ordered)) / max(np.log(len(ordered) / 2 / len(top)), 1)
    if below > 0:
        scale = np.clip(scale, 0.7 * below, 1.5 * below)
    return float(max(scale, abs(top[-1]) * 1e-3) or 1e-3)
