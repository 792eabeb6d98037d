import numpy as np
import pytest
from matplotlib.path import Path as Outline

import offpath
from offpath import lobby, testing

DESK = [[4, 9], [9, 9], [9, 13], [4, 13]]  # where every visitor waits
HOOK = [[20, 2], [28, 2], [28, 14], [25, 14], [25, 5], [23, 5], [23, 9], [20, 9]]
WIRE = [[2, 14], [2.01, 14], [2.01, 18], [2, 18]]


@pytest.fixture(scope="module")
def crowd():
    return lobby.simulate(120)


def fit(crowd, sections=None, **parameters):
    return offpath.fit(crowd, {"detectors": {"keep_out": parameters}, **(sections or {})})


def walk(*way, seconds=20):
    t = np.arange(0, seconds + 0.05, 0.1)
    xy = [np.interp(t, np.linspace(0, seconds, len(way)), axis) for axis in np.transpose(way)]
    return offpath.Tracks.from_arrays(np.zeros(len(t), int), t, np.column_stack(xy))


@pytest.mark.parametrize("grace", [0, 2])
def test_it_keeps_the_contract(grace):
    gates = [[10, 9], [20, 9], [20, 14], [10, 14]]
    testing.check(
        offpath.Registry().find("detector", "keep_out").cls(zones={"gates": gates}, grace=grace)
    )


@pytest.mark.parametrize("rate", [0.5, 1e-9])
def test_it_alerts_whatever_training_and_calibration_say(crowd, rate):
    results = fit(crowd, zones={"hook": HOOK[:3], "{the} desk": DESK}).score(
        crowd, false_alarm_rate=rate
    )
    visitors = crowd.attributes["label"] == "visiting"
    assert visitors.sum() > 10
    assert results["unusual"][visitors].all()
    assert set(results["p_value"][visitors]) == {0}
    assert set(results["reason"][visitors]) == {'entered the restricted zone "{the} desk"'}
    assert not results["unusual"][crowd.attributes["label"] == "leaving"].any()


@pytest.mark.parametrize("corners", [HOOK, HOOK[::-1], [*HOOK, HOOK[0]]])
def test_it_agrees_with_matplotlib_on_a_concave_zone(crowd, corners):
    xy = np.random.default_rng(0).uniform([18, 0], [30, 16], (500, 2))
    results = fit(crowd, zones={"hook": corners}).score(
        offpath.Tracks.from_arrays(np.arange(500), np.zeros(500), xy)
    )
    assert (results["unusual"] == Outline(HOOK).contains_points(xy)).all()


def test_a_zone_thinner_than_a_step_cannot_be_jumped(crowd):
    model = fit(crowd, zones={"wire": WIRE})
    assert model.score(walk((0.3, 16), (20, 16)))["unusual"][0]
    assert not model.score(walk((0.3, 13.9), (20, 13.9)))["unusual"][0]


def test_grace_lets_a_track_pass_but_not_stay(crowd):
    model = fit(crowd, {"clock": {"tick": "step"}}, zones={"desk": DESK}, grace=6)
    assert not model.score(walk((0, 11), (20, 11)))["unusual"][0]
    [stayed] = model.score(walk((0, 11), (8, 11), (8, 11))).rows()
    assert stayed["alert_t"] == pytest.approx(5 + 6, abs=0.25)
    assert stayed["reason"].startswith('stayed in the restricted zone "desk" for 6')


def test_zones_are_in_the_inputs_coordinates_under_a_homography(crowd):
    tilted = {"input": {"homography": [[2, 0.3, 100], [0, 3, -40], [0, 0.02, 1]]}}
    model = fit(crowd, tilted, zones={"desk": DESK})
    assert model.score(walk((0, 12.8), (20, 12.8)))["unusual"][0]
    assert not model.score(walk((0, 13.2), (20, 13.2)))["unusual"][0]


def test_a_zone_in_other_coordinates_is_refused(crowd):
    with pytest.raises(offpath.InputError, match='"desk" lies far outside the scene'):
        fit(crowd, zones={"desk": (100 * np.array(DESK)).tolist()})


def test_it_runs_without_python(crowd, run_without_python):
    model = fit(crowd, zones={"desk": DESK})
    library = offpath.Registry().find("detector", "keep_out").cls.library
    ends = run_without_python(model, crowd, "--plugin", library)
    scored = model.score(crowd)
    alerted = scored[scored["unusual"]]
    assert {name: end["alert_t"] for name, end in ends.items() if end["unusual"]} == dict(
        zip(alerted["track_id"], alerted["alert_t"], strict=True)
    )
    assert len(alerted) > 10
