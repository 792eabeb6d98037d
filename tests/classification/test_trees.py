import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from offpath import _core
from reference import experts as reference

WIDTH = _core.TRAIL_FEATURES.stop


def grow(features, labels, trees=8, jobs=1):
    return _core.grow_trees(features, labels, 24, np.arange(trees), jobs)


def votes(trees, features):
    """Each tree's label for each row."""
    forests = ({"roots": [0], **{name: tree[name] for name in tree.dtype.names}} for tree in trees)
    return np.array([reference.forest(forest, features, 5).argmax(1) for forest in forests])


def test_every_tree_recalls_its_examples_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    features, labels = rng.random((200, WIDTH), np.float32), rng.choice([0, 1, 4], 200)
    trees = grow(features, labels)
    assert (votes(trees, features) == labels).all()
    assert len({tree.tobytes() for tree in trees}) == 8
    assert np.array_equal(np.hstack(trees), np.hstack(grow(features, labels, jobs=3)))


def test_trees_part_narrow_lanes_that_run_aslant():
    rng = np.random.default_rng(0)
    labels, along = np.arange(300) % 2, rng.random((300, 7))
    across = 0.04 * labels[:, None] + rng.uniform(0, 0.03, (300, 1))
    features = np.zeros((300, WIDTH), np.float32)
    features[:, _core.ROUTE_FEATURES] = np.hstack([along, 0.6 * along + across])
    said = votes(grow(features[:100], labels[:100], 64), features[100:]).mean(0) > 0.5
    upright = ExtraTreesClassifier(64, random_state=0).fit(features[:100], labels[:100])
    assert upright.score(features[100:], labels[100:]) < 0.75
    assert np.mean(said == labels[100:]) > 0.9


def test_examples_that_look_alike_go_to_the_class_that_they_are_most_typical_of():
    labels = np.repeat([0, 0, 1], [3, 20, 2])
    features = np.zeros((25, WIDTH), np.float32)
    features[3:23] = 1
    assert (votes(grow(features, labels), features[2:4]) == [1, 0]).all()


@pytest.mark.parametrize("labels", [[], [0, -1], [0, _core.MAX_CLASSES]])
def test_trees_refuse_labels_out_of_range(labels):
    with pytest.raises(ValueError, match="labels from 0"):
        grow(np.zeros((len(labels), WIDTH)), np.array(labels, int))
