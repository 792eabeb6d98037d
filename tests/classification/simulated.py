"""Fields and tracks made up for the tests and benchmarks of classifiers."""

from dataclasses import replace

import numpy as np

from offpath import Tracks
from offpath.arrays import offsets_of
from offpath.classifiers.fields import Fields, Steps
from offpath.geometry.grid import Grid
from offpath.geometry.paths import TICK

SQUARE = np.float32([-0.5, -0.5, 0.5, 0.5])


def random_fields(order, rng, side=11, speed=0.02, constant=False):
    grid = Grid(side, SQUARE)
    nodes = 1 if constant else len(grid)
    velocity = speed * (rng.normal(size=(order, 2)) + 0.3 * rng.normal(size=(nodes, order, 2)))
    switching = 0.3 * rng.dirichlet(np.ones(order), (nodes, order)) + 0.7 * np.eye(order)
    return Fields(
        grid,
        np.repeat(velocity, len(grid) // nodes, axis=0),
        np.repeat(switching, len(grid) // nodes, axis=0),
        speed**2 * rng.uniform(0.2, 1, order),
        rng.dirichlet(np.full(order, 5)),
    )


def steps_through(tracks):
    """From a list of position arrays, one tick apart."""
    offsets = offsets_of([len(xy) for xy in tracks])
    ticks = np.zeros(offsets[-1], TICK)
    ticks["xy"] = np.concatenate(tracks)
    ticks["step"][1:] = np.diff(ticks["xy"], axis=0)
    ticks["dt"] = ticks["gap"] = 1
    for name in ("step", "dt", "gap"):
        ticks[name][offsets[:-1]] = 0
    return Steps(ticks, offsets)


def sampled_steps(fields, lengths, rng):
    xy, _ = fields.sample(rng.uniform(-0.6, 0.6, (len(lengths), 2)), max(lengths) - 1, rng)
    return steps_through([track[:n] for track, n in zip(xy, lengths, strict=True)])


def uneven(steps, rng):
    """The same positions, some of them after a longer or shorter time, or inside a gap."""
    ticks = steps.ticks.copy()
    ticks["dt"] *= rng.choice([1, 1, 0.6, 3], len(ticks))
    ticks["gap"] *= rng.choice([0.5, 1, 4], len(ticks))
    return Steps(ticks, steps.offsets)


def as_tracks(positions, labels, times=None):
    times = times or [np.arange(len(xy), dtype=float) for xy in positions]
    return Tracks(
        np.arange(len(positions)).astype(str).astype(object),
        offsets_of([len(xy) for xy in positions]),
        np.concatenate(times),
        np.concatenate(positions),
        {"label": np.array(labels, object)},
    )


def straight_and_spread(count, rng, noise=1):
    """Section 5.1 of the paper: positions and labels, `count` tracks of each class.

    All set off upwards. "spread" has two more fields, and takes one of them about half way. The
    paper gives the variance, 1e-3 times `noise`, but not the speeds or the lengths.
    """
    grid = Grid(11, np.float32([-3, 0, 3, 6]))
    velocity = np.tile(0.3 * np.array([[0, 1], [-0.6, 0.8], [0.6, 0.8]]), (len(grid), 1, 1))
    switching = np.tile(np.eye(3), (len(grid), 1, 1))
    switching[grid.nodes[:, 1] > 2.7, 0] = 0.4, 0.3, 0.3
    spread = Fields(grid, velocity, switching, np.full(3, 1e-3 * noise), np.array([1.0, 0, 0]))
    straight = replace(spread, switching=np.tile(np.eye(3), (len(grid), 1, 1)))
    positions = [
        fields.sample(rng.normal(0, [0.45, 0.15], (count, 2)), 20, rng)[0]
        for fields in (straight, spread)
    ]
    return list(np.concatenate(positions)), ["straight"] * count + ["spread"] * count


def mall(count, rng):
    """Section 5.2: people enter a shop, leave it or pass it, from either side. Metres and seconds.

    They sway, the tracker jitters, and one track in three has a gap.
    """
    positions, times, labels = [], [], ["converge", "diverge", "passing"] * count
    for label in labels:
        side, lane = rng.choice([-1, 1]), rng.uniform(0.8, 4)
        corners = [[9 * side, lane], [rng.uniform(0.5, 4) * side, lane], [rng.normal(0, 0.4), 0]]
        if label == "passing":
            corners[2] = [-9 * side, rng.uniform(0.8, 4)]
        corners = np.array(corners[::-1] if label == "diverge" else corners)
        along = np.r_[0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T))]
        walked = np.arange(0, along[-1], 0.4 * rng.uniform(0.9, 1.7))
        xy = np.column_stack([np.interp(walked, along, axis) for axis in corners.T])
        xy += rng.normal(0, 0.04, xy.shape).cumsum(0) + rng.normal(0, 0.05, xy.shape)
        seen = np.ones(len(xy), bool)
        if rng.random() < 1 / 3:
            seen[rng.integers(2, len(xy) - 6) + np.arange(4)] = False
        positions.append(xy[seen])
        times.append(0.4 * np.flatnonzero(seen))
    return as_tracks(positions, labels, times)


def lanes(count, rng, labels=("near", "middle", "far")):
    """Parallel lanes, in which every class moves alike."""
    positions = [
        np.c_[np.linspace(0, 100, 30), np.full(30, 3.5 * lane + rng.normal(0, 0.5))]
        + rng.normal(0, 0.15, (30, 2))
        for lane in list(range(len(labels))) * count
    ]
    return as_tracks(positions, list(labels) * count)


def part_of(tracks, begin, end):
    """Each track's points between these shares of their number."""
    lengths = np.diff(tracks.offsets)
    first = (begin * lengths).astype(int)
    kept = np.maximum(np.ceil(end * lengths).astype(int) - first, 1)
    offsets = offsets_of(kept)
    rows = np.arange(offsets[-1]) + np.repeat(tracks.offsets[:-1] + first - offsets[:-1], kept)
    return replace(tracks, offsets=offsets, t=tracks.t[rows], xy=tracks.xy[rows])


def at_any_moment(tracks, count, rng):
    """Tracks up to points drawn from all of their points, as someone watching would find them."""
    lengths = np.diff(tracks.offsets)
    drawn = rng.choice(len(tracks), count, p=lengths / lengths.sum())
    return part_of(tracks[drawn], 0, rng.random(count))


def live_probabilities(model, tracks):
    """What a monitor says of each track that has had these points and has not yet ended."""
    monitor = model.monitor(timeout=1e12)
    lengths, starts = np.diff(tracks.offsets), tracks.offsets[:-1]
    for i in range(lengths.max()):
        going = np.flatnonzero(lengths > i)
        rows = starts[going] + i
        monitor.update(tracks.t[rows] - tracks.t[starts[going]], going, tracks.xy[rows])
    live = monitor.live()
    return live["probabilities"][np.argsort(live["track_id"].astype(int))]


def calibration_error(confidence, right, bins=10):
    """The mean gap between confidence and accuracy, over bins of equal width."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return np.abs(np.bincount(which, confidence - right)).sum() / len(right)
