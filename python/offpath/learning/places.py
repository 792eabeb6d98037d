"""Naming regions, and counting which exit a track takes from where."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from offpath import _core
from offpath.arrays import Floats, Ints
from offpath.geometry.frame import CELL_SPAN, CoordinateFrame
from offpath.geometry.paths import Paths
from offpath.geometry.regions import Regions, Role
from offpath.modelfile.sections import Outline, Places

CELLS = 12
WITHIN_SIGMAS = 3.5  # holds 99.8% of a region's points
FARTHEST = 0.2  # of the scene: further from a region's centre, its name would mislead
LEAST_REACH = 0.02  # of the scene: less is not going anywhere
NOUNS = {Role.ENTRY: "entrance", Role.TURN: "corner", Role.EXIT: "exit", Role.STOP: "waiting area"}


def learn_places(
    paths: Paths, regions: Regions, frame: CoordinateFrame, zones: Mapping[str, ArrayLike]
) -> Places:
    polygons = [frame.to_scene(polygon) for polygon in zones.values()]
    names, place_of_region = list(zones), np.full(len(regions), -1, np.int32)
    for zone, polygon in reversed(list(enumerate(polygons))):
        place_of_region[_core.inside(polygon, regions.means)] = zone
    uses: Counter[str] = Counter()
    for region in np.argsort(-regions.weights, kind="stable"):  # the busiest gets the bare name
        if place_of_region[region] < 0:
            name = plain = f"{_side(regions, region, frame)} {NOUNS[Role(regions.roles[region])]}"
            while name in names:
                uses[plain] += 1
                name = f"{plain} {uses[plain] + 1}"
            place_of_region[region] = len(names)
            names.append(name)
    exits = regions.of(Role.EXIT)
    exit_given_entry, exit_given_cell = _exit_odds(paths, regions, exits)
    return Places(
        regions=regions,
        names=tuple(names),
        phrases=tuple(map(_phrase, names)),
        zones=tuple(map(Outline, polygons)),
        place_of_region=place_of_region,
        within_sigmas=WITHIN_SIGMAS,
        farthest=FARTHEST,
        least_reach=LEAST_REACH,
        exits=exits.astype(np.int32),
        exit_given_entry=exit_given_entry,
        cells=CELLS,
        exit_given_cell=exit_given_cell,
    )


def _side(regions: Regions, region: int, frame: CoordinateFrame) -> str:
    x, y = regions.means[region] / np.maximum(np.abs(regions.means).max(axis=0), 0.15)
    height = y if frame.y_up else -y
    vertical = "top" if height > 0.4 else "bottom" if height < -0.4 else ""
    horizontal = "right" if x > 0.4 else "left" if x < -0.4 else ""
    return f"{vertical} {horizontal}".strip() or "middle"


def _phrase(name: str) -> str:
    """The lifts, but Gate 4."""
    bare = not name[:1].islower() or name[-1].isdigit() or name.startswith("the ")
    return name if bare else f"the {name}"


def _exit_odds(paths: Paths, regions: Regions, exits: Ints) -> tuple[Floats, Floats]:
    """Naive Bayes: a track's entry, its cell, and a von Mises heading for each cell and exit."""
    taken: Ints = np.searchsorted(exits, regions.likeliest(paths.last["xy"], Role.EXIT))
    entered = regions.likeliest(paths.xy[paths.offsets[:-1]], Role.ENTRY)
    prior = (np.bincount(taken, minlength=len(exits)) + 1) / (len(paths) + len(exits))
    pairs = np.bincount(entered * len(exits) + taken, minlength=len(regions) * len(exits))
    by_entry = pairs.reshape(-1, len(exits)) + 2 * prior
    by_entry /= by_entry.sum(axis=1, keepdims=True)

    column, row = np.clip((paths.xy / CELL_SPAN + 0.5) * CELLS, 0, CELLS - 1).astype(int).T
    index = (row * CELLS + column) * len(exits) + taken[paths.owners]

    def tally(amounts: Floats) -> Floats:
        sums = np.bincount(index, amounts, CELLS * CELLS * len(exits)).reshape(CELLS, CELLS, -1)
        blurred: Floats = gaussian_filter(sums, (0.6, 0.6, 0), mode="nearest")
        return blurred

    steps = paths.ticks["step"]
    travelled = tally(np.hypot(*steps.T)) + prior / CELLS
    heading = np.stack([tally(steps[:, 0]), tally(steps[:, 1])], axis=-1) / travelled[..., None]
    agreement = np.minimum(np.sum(heading**2, axis=-1), 0.85)
    gain = (2 - agreement) / (
        1 - agreement
    )  # Banerjee's estimate of concentration, over its length
    odds = np.log(travelled) - np.log(np.i0(gain * np.sqrt(np.sum(heading**2, axis=-1))))
    by_cell = np.concatenate([odds[..., None], gain[..., None] * heading], -1, dtype=np.float32)
    return np.log(by_entry / prior).astype(np.float32), by_cell
