from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import offpath
from offpath import lobby, testing

ROLES = {
    "density_regions": "scene_learner",
    "variable_order": "transition_model",
    "cross_validated": "selector",
}
DOORS = np.array([[-0.4, 0], [0.4, 0.1], [0, 0.4]])
DATA = SimpleNamespace(rng=lambda: np.random.default_rng(0), seed=0, whole={})


def make(name, **parameters):
    return offpath.Registry().find(ROLES[name], name).cls(**parameters)


def at_doors(count):
    return np.random.default_rng(1).normal(DOORS.repeat(count, axis=0), 0.02)


@pytest.mark.parametrize("name", ROLES)
def test_it_keeps_the_contract(name):
    testing.check(make(name))


def test_density_regions_find_the_doors_among_stray_points():
    strays = np.random.default_rng(2).uniform(-0.5, 0.5, (30, 2))
    found = make("density_regions").fit(
        np.vstack([at_doors(100), strays]), offpath.Role.ENTRY, DATA
    )
    assert sorted(found.means.tolist()) == pytest.approx(np.array(sorted(DOORS.tolist())), abs=0.01)
    assert np.sqrt(np.linalg.eigvalsh(found.covariances)).max() < 0.025


def test_variable_order_remembers_an_entry_along_a_corridor_only_if_it_decides_the_exit():
    def exits(sequences):
        chain = make("variable_order").chain(Counter(sequences))
        return {context: {c[-1] for c in chain[context]} for context in chain if context[-1] == 4}

    decided = {(0, 2, 3, 4, 5): 20, (1, 2, 3, 4, 6): 20}
    assert exits(decided) == {(0, 2, 3, 4): {5}, (1, 2, 3, 4): {6}}
    mixed = {**decided, (0, 2, 3, 4, 6): 18, (1, 2, 3, 4, 5): 17}
    assert exits(mixed) == {(3, 4): {5, 6}}


def test_cross_validation_finds_the_number_of_doors():
    learner = offpath.Registry().find("scene_learner", "gmm_regions").cls
    found = learner(selector=make("cross_validated")).fit(at_doors(40), offpath.Role.ENTRY, DATA)
    assert len(found.weights) == 3
    assert max(row["order"] for row in found.selection["sweep"]) > 3


@pytest.mark.parametrize(
    "scene",
    [
        {"use": "density_regions"},
        {"use": "gmm_regions", "max_regions": 8, "selector": "cross_validated"},
    ],
    ids=["density", "mixture"],
)
def test_their_models_run_with_no_plugin_present(scene, run_without_python):
    pipeline = {
        "scene": scene,
        "transitions": {"use": "variable_order"},
        "detectors": {"goal_filter": {"particles": 64}},
        "classifier": {
            "use": "vector_fields",
            "starts": 1,
            "grid": 5,
            "selector": {"use": "cross_validated", "folds": 2},
        },
    }
    model, morning = offpath.fit(lobby.simulate(120), pipeline), lobby.simulate(40, 2, seed=1)
    assert {plugin["package"] for plugin in model.document["plugins"]} == {"offpath-learners"}
    assert model.evaluate(morning).detection.auc > 0.7
    scored = offpath.Model.from_bytes(model.to_bytes(), offpath.Registry(installed=False)).score(
        morning
    )
    ends = run_without_python(model, morning)
    assert [(ends[name]["score"], ends[name]["label"]) for name in morning.ids] == [
        *zip(scored["score"], scored["label"], strict=True)
    ]
