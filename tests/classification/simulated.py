"""Fields and tracks made up for the tests and benchmarks of classifiers."""

import numpy as np

from offpath.arrays import offsets_of
from offpath.classifiers.fields import Fields, Steps
from offpath.grid import Grid
from offpath.paths import TICK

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
