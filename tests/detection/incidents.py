"""What anyone would flag in the plaza, as a tracker reports it.

A person is a list with rows of t, x, y for each id that the tracker gave them.
"""

import numpy as np

import plaza
from offpath import Tracks
from plaza import EAST, NORTH, SOUTH, WEST

ARRIVED, LEAVING = 45, 600  # seconds, between which whoever `stands` is sure to be standing


def stands(rng):
    """Ten minutes, somewhere along the way where nobody waits."""
    return [plaza.walk([WEST, (rng.uniform(36, 42), 20), EAST], {1: (600, 600)}, 1.4, rng)]


def stands_under_new_ids(rng):
    """No id is seen standing for more than six seconds."""
    (rows,) = stands(rng)
    t = rows[:, 0]
    return [rows[(t >= start) & (t < start + 6)] for start in np.arange(0, t[-1] - 1, 7)]


def stands_mostly_unseen(rng):
    """Once still, they are seen for eight seconds in forty, each time under a new id."""
    (rows,) = stands(rng)
    t = rows[:, 0]
    glimpses = [(0, 40), *((start, start + 8) for start in range(60, LEAVING, 40))]
    return [rows[(t >= start) & (t < end)] for start, end in glimpses]


def sprints(rng):
    return [plaza.walk([WEST, EAST] if rng.random() < 0.5 else [NORTH, SOUTH], {}, 8.0, rng)]


def trespasses(rng):
    """Out to a corner where nobody goes, at a usual pace."""
    corner = rng.choice([6, 54]), rng.uniform(2, 5)
    return [plaza.walk([WEST if corner[0] < 30 else EAST, corner, SOUTH], {}, 1.4, rng)]


BLATANT = stands, stands_under_new_ids, stands_mostly_unseen, sprints, trespasses


def passers_by(count, seed):
    return [[rows - [rows[0, 0], 0, 0]] for rows in plaza.walks_of(plaza.simulate(count, 0, seed))]


def recording(people, apart=10.0):
    """Each person arrives `apart` after the one before. An id is "person-piece"."""
    ids, rows = [], []
    for person, pieces in enumerate(people):
        for piece, points in enumerate(pieces):
            ids += [f"{person}-{piece}"] * len(points)
            rows.append(points + np.array([apart * person, 0, 0]))
    rows = np.concatenate(rows)
    return Tracks.from_arrays(ids, rows[:, 0].round(6), rows[:, 1:])


def person_of(track_id):
    return int(track_id.split("-")[0])
