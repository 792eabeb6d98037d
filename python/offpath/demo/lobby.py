"""A simulated office lobby, 30 m by 18 m, as a tracker at 10 frames a second would see it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d

from offpath.arrays import Floats
from offpath.tracks import Tracks

PIPELINE = """\
extends: default
input: {distance_unit: m}
y_axis: up
zones:
  main entrance: [[12, -1], [18, -1], [18, 2], [12, 2]]
  lifts: [[11, 16], [19, 16], [19, 19], [11, 19]]
  stairs: [[26, 15], [31, 15], [31, 19], [26, 19]]
  cafe: [[27.5, 3], [31, 3], [31, 9], [27.5, 9]]
  car park door: [[-1, 2], [2, 2], [2, 7], [-1, 7]]
  reception: [[4, 9], [9, 9], [9, 13], [4, 13]]
"""

STEP = 0.1  # seconds
DOOR, LIFTS, STAIRS, CAFE, CAR_PARK = (15, 0.5), (15, 17.5), (28.5, 17), (29.5, 6), (0.5, 4.5)
RECEPTION, GATE_IN, GATE_OUT, LANDING = (6.5, 11), (12.5, 11.5), (18, 11.5), (22, 14.5)


@dataclass(frozen=True)
class Errand:
    name: str
    share: float
    way: Sequence[tuple[float, float]]
    waits: dict[int, float] = field(default_factory=dict)
    """Usual seconds, by the index of the waypoint."""
    pace: float = 1.35
    """Metres a second."""


USUAL = [
    Errand("arriving", 0.26, [DOOR, GATE_IN, LIFTS]),
    Errand("arriving", 0.12, [CAR_PARK, (10, 7), GATE_IN, LIFTS]),
    Errand("arriving", 0.07, [DOOR, GATE_IN, (15, 14.5), LANDING, STAIRS]),
    Errand("leaving", 0.20, [LIFTS, GATE_OUT, DOOR]),
    Errand("leaving", 0.07, [LIFTS, GATE_OUT, (15, 5.5), CAR_PARK]),
    Errand("visiting", 0.12, [DOOR, RECEPTION, (11, 9.5), GATE_IN, LIFTS], {1: 14}, 1.15),
    Errand("getting coffee", 0.09, [LIFTS, GATE_OUT, (21, 7.5), CAFE]),
    Errand("getting coffee", 0.07, [DOOR, (20, 4), CAFE]),
]
UNUSUAL = [
    Errand("running", 1, [LIFTS, GATE_OUT, DOOR], pace=4.2),
    Errand("loitering", 1, [DOOR, (20, 4), (24, 5), CAFE], {2: 45}),
    Errand("going the wrong way", 1, [CAFE, (21, 7.5), GATE_OUT, LIFTS]),
    Errand("turning back", 1, [CAR_PARK, (10, 7), (11.5, 9.5), (9.5, 7), CAR_PARK]),
    Errand("going behind the desk", 1, [CAR_PARK, (2, 12), (3, 16.5), (9, 16), LIFTS]),
    Errand(
        "wandering", 1, [DOOR, (9, 3), (13, 7), (19, 3), (23, 9), (16, 8), (22, 3), CAFE], pace=1.1
    ),
]


def simulate(people: int, of_each_unusual: int = 0, seed: int = 0) -> Tracks:
    """Tracks with a `label`, and a `truth` that is "normal" or the unusual errand's name."""
    rng = np.random.default_rng(seed)
    chosen = rng.choice(len(USUAL), people, p=[errand.share for errand in USUAL])
    errands = [USUAL[index] for index in chosen] + UNUSUAL * of_each_unusual
    errands = [errands[index] for index in rng.permutation(len(errands))]
    arrivals = np.cumsum(rng.exponential(9 / STEP, len(errands))).round()
    walks = [_walk(errand, rng) for errand in errands]
    lengths = [len(walk) for walk in walks]
    frames = np.concatenate(
        [first + np.arange(n) for first, n in zip(arrivals, lengths, strict=True)]
    )
    seen = rng.random(len(frames)) > 0.03
    person = np.repeat(np.arange(len(errands)), lengths)[seen]
    return Tracks.from_arrays(
        person + 1,
        (frames[seen] * STEP).round(1),
        np.concatenate(walks)[seen].round(3),
        label=np.array([e.name if e in USUAL else "" for e in errands])[person],
        truth=np.array(["normal" if e in USUAL else e.name for e in errands])[person],
    )


def _walk(errand: Errand, rng: np.random.Generator) -> Floats:
    way = errand.way + rng.normal(0, 0.45, (len(errand.way), 2))
    pace = errand.pace * rng.lognormal(0, 0.12)
    legs = np.append(0, np.hypot(*np.diff(way, axis=0).T)) / (
        pace * rng.lognormal(0, 0.05, len(way))
    )
    waits = [errand.waits.get(index, 0) * rng.lognormal(0, 0.3) for index in range(len(way))]
    times = np.cumsum(np.column_stack([legs, waits]))  # reaching each waypoint, then leaving it
    t = np.arange(0, times[-1], STEP)
    xy = np.column_stack([np.interp(t, times, np.repeat(axis, 2)) for axis in way.T])
    rounded = gaussian_filter1d(xy, 0.5 / STEP, axis=0, mode="nearest")
    sway = gaussian_filter1d(rng.normal(0, 0.7, xy.shape), 1.5 / STEP, axis=0)
    seen: Floats = rounded + sway + rng.normal(0, 0.03, xy.shape)
    return seen
