"""A simulated square, 60 m by 40 m, with a crossing where many wait and a bench where a few sit."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from offpath import Tracks

PIPELINE = {  # the default detectors, without the regions that only descriptions need
    "extends": "default",
    "input": {"distance_unit": "m"},
    "scene": None,
    "transitions": None,
}

WEST, EAST, NORTH, SOUTH = (0, 20), (60, 20), (30, 40), (30, 0)
KERB, BENCH, OPEN = (18, 20), (45, 31), (42, 20)

# A way is waypoints, the seconds waited at some of them, and metres a second.
USUAL = {
    "crossing": (0.25, [WEST, KERB, EAST], {}, 1.4),
    "waiting at the kerb": (0.25, [WEST, KERB, EAST], {1: (5, 60)}, 1.4),
    "going south": (0.2, [NORTH, (27, 20), SOUTH], {}, 1.4),
    "going north": (0.1, [SOUTH, (33, 20), NORTH], {}, 1.4),
    "passing the bench": (0.16, [NORTH, BENCH, (60, 33)], {}, 1.3),
    "sitting on the bench": (0.04, [NORTH, BENCH, (60, 33)], {1: (60, 600)}, 1.3),
}
# With the kinds of alert that fit.
UNUSUAL = {
    "waiting in the open": ("loitering", [WEST, OPEN, EAST], {1: (25, 40)}, 1.4),
    "running": ("too_fast", [WEST, EAST], {}, 3.8),
    "creeping": ("too_slow", [NORTH, (27, 20), SOUTH], {}, 0.45),
    "against the flow": ("wrong_way", [EAST, WEST], {}, 1.4),
    "across the lawn": ("off_route", [(2, 2), (22, 12), (58, 3)], {}, 1.4),
    "going back": ("turning_back", [NORTH, (27, 14), (28, 40)], {}, 1.4),
    "zigzagging": (
        "wandering off_route",
        [WEST, *((x, 20 + 2.5 * (-1) ** (x // 7)) for x in range(7, 56, 7)), EAST],
        {},
        1.4,
    ),
}


def walk(way, waits, pace, rng, fps=5, noise=0.05):
    """Rows of t, x, y."""
    way = way + rng.normal(0, 0.6, (len(way), 2))
    pace *= rng.lognormal(0, 0.13) * rng.lognormal(0, 0.05, len(way))
    legs = np.append(0, np.hypot(*np.diff(way, axis=0).T)) / pace
    stays = [rng.uniform(*waits.get(index, (0, 0))) for index in range(len(way))]
    times = np.cumsum(np.column_stack([legs, stays]))
    t = np.arange(0, times[-1], 1 / fps)
    xy = np.column_stack([np.interp(t, times, np.repeat(axis, 2)) for axis in way.T])
    xy = gaussian_filter1d(xy, 0.5 * fps, axis=0, mode="nearest")
    sway = gaussian_filter1d(rng.normal(0, 0.35 * np.sqrt(fps), xy.shape), 2 * fps, axis=0)
    return np.column_stack([t, xy + sway + rng.normal(0, noise, xy.shape)])


def as_tracks(walks, **attributes):
    owner = np.repeat(np.arange(len(walks)), [len(rows) for rows in walks])
    rows = np.concatenate(walks)
    columns = {name: np.array(values)[owner] for name, values in attributes.items()}
    return Tracks.from_arrays(owner, rows[:, 0] + 10 * owner, rows[:, 1:], **columns)


def walks_of(tracks):
    return np.split(np.column_stack([tracks.t, tracks.xy]), tracks.offsets[1:-1])


def simulate(people, of_each_unusual=0, seed=0, **camera):
    """Tracks whose `truth` is the name of their way."""
    rng = np.random.default_rng(seed)
    names = [*rng.choice(list(USUAL), people, p=[share for share, *_ in USUAL.values()])]
    names += list(UNUSUAL) * of_each_unusual
    walks = [walk(*(USUAL | UNUSUAL)[name][1:], rng, **camera) for name in names]
    return as_tracks(walks, truth=names)
