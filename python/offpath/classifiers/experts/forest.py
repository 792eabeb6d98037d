"""Extremely randomised trees, which suit labels that follow rules: ends here, is this fast."""

import numpy as np

from offpath import _core
from offpath.arrays import offsets_of
from offpath.classifiers.cuts import TRIMMED, WHOLE, Cuts
from offpath.components.base import Learned

MOST_WHOLE = 4000  # with `parts`, this bounds the size of the trees


def learn_forest(
    cuts: Cuts, trees: int, parts: int, rng: np.random.Generator, jobs: int
) -> Learned:
    """Learns from whole tracks and at most `parts` other cuts. Gives the trees' nodes end to end.

    A track whose `feature` is at most `threshold` goes to the following node, and any other to
    `next`. At a leaf, `feature` is -1 and `next` is the class that it votes for.
    """
    from sklearn.ensemble import ExtraTreesClassifier

    whole = rng.permutation(np.flatnonzero(cuts.kind == WHOLE))[:MOST_WHOLE]
    partial = rng.permutation(np.flatnonzero(cuts.kind > TRIMMED))[:parts]
    chosen = cuts[np.concatenate([whole, partial])]
    forest = ExtraTreesClassifier(trees, n_jobs=jobs, random_state=int(rng.integers(2**31)))
    forest.fit(chosen.features[:, : _core.TRAIL_FEATURES.start], chosen.label)

    # scikit-learn numbers nodes depth first, so a left child follows its parent.
    grown = [estimator.tree_ for estimator in forest.estimators_]
    roots = offsets_of(np.array([tree.node_count for tree in grown]))[:-1]
    onward = [
        np.where(
            tree.feature < 0,
            forest.classes_[tree.value[:, 0].argmax(1)],
            tree.children_right + root,
        )
        for tree, root in zip(grown, roots, strict=True)
    ]
    return {
        "kind": "forest",
        "roots": roots.astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in grown]).clip(-1).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in grown]).astype(np.float32),
        "next": np.concatenate(onward).astype(np.int32),
    }
