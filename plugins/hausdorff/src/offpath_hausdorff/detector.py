"""How far a track strays from the training tracks that it is most like.

The directed Hausdorff distance from a track to a reference is the greatest distance from any of
the track's points to the nearest of the reference's. It suits a track in progress: a fragment of a
usual route is close to the whole route, and a new point can only raise it, so one running maximum
for each reference is all the state. A point here is a position and a velocity.

Distances come from one matrix product, as |a|^2 - 2 a.b + |b|^2. BLAS sums in an order that depends
on the batch's size, so points are rounded to integers small enough for every sum to be exact in
float32. A track then gets the same score to the bit, live or in a batch.
"""

import numpy as np
from numpy.typing import DTypeLike
from pydantic import Field, PositiveFloat

import offpath
from offpath.arrays import Floats, Records

GRID = 512  # integers to a scene unit
LIMIT = 1000  # on each of 4 axes, and 4 * (2 * LIMIT)**2 < 2**24
TRACKS_AT_ONCE = 8  # so that their distances to every point stay in cache


class Hausdorff(offpath.Detector):
    """The directed Hausdorff distance, in position and velocity, to the nearest training tracks."""

    name = "hausdorff"
    findings = (offpath.Finding("off_route", "followed no known track for its first {0:duration}"),)

    neighbours: int = Field(default=2, ge=1, le=100)
    """Evidence is the mean distance to this many of the nearest references."""
    references: int = Field(default=500, ge=1, le=10_000)
    """With more training tracks than this, a random choice of them is kept."""
    points: int = Field(default=32, ge=2, le=256)
    """How many evenly spaced points stand for each reference."""
    velocity_weight: PositiveFloat = 0.2
    """A difference of the usual speed counts as this share of the scene's size."""

    def fit(self, data: offpath.Training) -> offpath.Learned:
        paths = data.paths[np.diff(data.paths.offsets) > 1]
        if not len(paths):
            raise offpath.InputError("hausdorff needs tracks that last longer than a tick.")
        paths = paths[np.sort(data.rng().permutation(len(paths))[: self.references])]
        moves = paths.ticks[paths.ticks["index"] > 0]
        usual_speed = float(np.mean(np.hypot(*moves["step"].T) / moves["dt"]))
        gain = self.velocity_weight / max(usual_speed, 1e-6)
        curves = [_evenly(_features(path[1:], gain), self.points) for path in paths]
        points = _on_grid(np.stack(curves).T)  # (4, points, references)
        table = np.concatenate([-2 * points, np.sum(points**2, axis=0, keepdims=True)])
        return {"gain": gain, "table": np.ascontiguousarray(table)}

    def state_for(self, learned: offpath.Learned) -> DTypeLike:
        return [("squared", "f4", (learned["table"].shape[-1],))]

    def advance(self, learned: offpath.Learned, state: Records, ticks: Records) -> offpath.Evidence:
        table, squared = learned["table"], state["squared"]
        points = _on_grid(_features(ticks, learned["gain"]))
        rows = np.column_stack([points, np.ones(len(points), np.float32)])
        nearest = np.empty_like(squared)
        for first in range(0, len(rows), TRACKS_AT_ONCE):
            some = slice(first, first + TRACKS_AT_ONCE)
            products = rows[some] @ table.reshape(len(table), -1)
            products.reshape(-1, *table.shape[1:]).min(axis=1, out=nearest[some])
        np.maximum(squared, nearest + np.sum(points**2, axis=1, keepdims=True), out=squared)
        least = np.sort(squared, axis=1)[:, : self.neighbours]
        return offpath.Evidence(np.sqrt(least).mean(axis=1) / GRID, figures=[ticks["age"]])


def _features(ticks: Records, gain: float) -> Floats:
    return np.column_stack([ticks["xy"], gain * ticks["step"] / ticks["dt"][:, None]])


def _evenly(curve: Floats, count: int) -> Floats:
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1)))
    marks = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(marks, along, axis) for axis in curve.T])


def _on_grid(points: Floats) -> Floats:
    return np.clip(np.rint(GRID * points), -LIMIT, LIMIT).astype(np.float32)
