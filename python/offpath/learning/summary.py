"""What a model keeps of its training, for `offpath info` and the report."""

import numpy as np

from offpath.arrays import Floats
from offpath.compiled import Document
from offpath.learning.parts import Parts
from offpath.tracks import Tracks

SAMPLE_PATHS, SAMPLE_POINTS = 600, 24


def summarise(tracks: Tracks, parts: Parts, held_out_scores: Floats | None, seed: int) -> Document:
    paths, table = parts.data.paths, parts.data.transitions
    shown = np.sort(parts.data.rng().permutation(len(paths))[:SAMPLE_PATHS])
    rows = np.linspace(paths.offsets[shown], paths.offsets[shown + 1] - 1, SAMPLE_POINTS, axis=1)
    routes = None
    if table is not None:
        pairs, pair_of = np.unique(
            np.column_stack([table.origins, table.goals]), axis=0, return_inverse=True
        )
        usage = np.bincount(pair_of.ravel(), table.usage)
        routes = {"regions": pairs[usage > 0], "usage": usage[usage > 0]}
    return {
        "tracks": len(tracks),
        "points": len(tracks.t),
        "span": float(np.ptp(tracks.t)),
        "seed": seed,
        "held_out": 0 if held_out_scores is None else len(held_out_scores),
        "selections": [
            mixture.selection for mixture in parts.mixtures.values() if mixture.selection
        ],
        "routes": routes,
        "sample": paths.xy[rows.round().astype(int)].astype(np.float16),
    }
