import numpy as np
import pytest

import offpath
from classification.simulated import as_tracks

EAST, NORTH = np.array([30.0, 0]), np.array([0, 30.0])  # for each second
ORIGIN = np.array([5e5, 4e6])


def corner(turn, rng, first=EAST, then=NORTH):
    steps = np.where(np.arange(30)[:, None] <= turn, first, then) / 10
    return ORIGIN + np.cumsum(steps + rng.normal(0, 0.1, (30, 2)), axis=0) + rng.normal(0, 20, 2)


def timed(positions, labels):
    return as_tracks(positions, labels, [1.7e9 + np.arange(len(xy)) / 10 for xy in positions])


@pytest.fixture(scope="module")
def turning():
    rng = np.random.default_rng(0)
    positions = [corner(rng.integers(5, 25), rng) for _ in range(300)]
    positions += [corner(0, rng, -EAST, -EAST) for _ in range(20)]
    pipeline = {"extends": "vector-fields", "classifier": {"grid": 4, "selector": {"use": "bic"}}}
    model = offpath.fit(timed(positions, ["turning"] * 300 + ["back"] * 20), pipeline)
    return offpath.Model.from_bytes(model.to_bytes()).activities["turning"]


def eastward(activity):
    return np.argmax((activity.velocities[..., 0] * activity.visits).sum(0))


def test_fields_are_given_in_the_trackers_units(turning):
    east, busy = eastward(turning), turning.visits > 50
    assert np.abs(turning.nodes - ORIGIN).max() < 200
    assert np.abs(turning.velocities[busy[:, east], east] - EAST).max() < 1
    assert np.abs(turning.velocities[busy[:, 1 - east], 1 - east] - NORTH).max() < 1
    assert turning.visits.sum() == pytest.approx(300 * 29, rel=1e-3)


def test_the_active_field_changes_at_the_turn(turning):
    rng = np.random.default_rng(1)
    whole, gappy, back_later = corner(10, rng), corner(20, rng), corner(15, rng)
    seen, again = np.r_[0:5, 9:30], np.r_[0:30, 1000:1030]
    tracks = as_tracks(
        [whole, whole[:1], gappy[seen], np.r_[back_later, whole]],
        [""] * 4,
        [np.arange(30) / 10, np.zeros(1), seen / 10, 1.7e9 + again / 10],
    )
    going_east = turning.active_fields(tracks).argmax(1) == eastward(turning)
    points = np.arange(30)
    expected = np.r_[points <= 10, True, seen <= 20, points <= 15, points <= 10]
    np.testing.assert_array_equal(going_east, expected)


def test_sampled_tracks_move_as_the_class_does(turning):
    tracks = turning.sample(np.tile(ORIGIN, (200, 1)), seed=1)
    velocity = np.diff(tracks.xy.reshape(200, 30, 2), axis=1) / np.diff(tracks.t[:30])[:, None]
    np.testing.assert_allclose(np.median(velocity[:, 1], axis=0), EAST, atol=1)
    np.testing.assert_allclose(np.median(velocity[:, -1], axis=0), NORTH, atol=1)
    assert np.median(np.abs(velocity[:, 1, 1])) == pytest.approx(0.675, rel=0.3)
    assert set(tracks.attributes["label"]) == {"turning"}
