import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offpath
from offpath import TICK, Candidate, Group, Paths, Role
from offpath.geometry.landmarks import Corners, Landmarks
from offpath.selectors.criteria import Aic, Bic
from small import FILTER, STRAIGHT, crowd, tracks_of, walk


def landmarks_of(xy):
    ticks = np.zeros(len(xy), TICK)
    ticks["xy"], ticks["step"][1:], ticks["dt"][1:] = xy, np.diff(xy, axis=0), 1
    return Landmarks.find(
        Paths(ticks, np.array([0, len(xy)]), ticks[-1:], np.zeros(1, int)), Corners()
    )


def bend(heading, turn):
    arms = [0.4 * np.array([np.cos(a), np.sin(a)]) for a in np.radians([heading, heading + turn])]
    return walk([-arms[0], (0, 0), arms[1]], 81)


@given(st.floats(0, 360), st.floats(25, 150), st.sampled_from([-1, 1]))
def test_one_bend_is_one_turning_point(heading, turn, side):
    np.testing.assert_allclose(
        landmarks_of(bend(heading, side * turn)).points(Role.TURN), [[0, 0]], atol=0.02
    )


@given(st.floats(0, 360), st.floats(-12, 12))
def test_a_corner_wider_than_162_degrees_is_straight(heading, turn):
    assert len(landmarks_of(bend(heading, turn)).points(Role.TURN)) == 0


def test_a_wide_rounded_turn_is_kept():
    angles = np.linspace(0, np.pi / 2, 30)
    arc = 0.12 * np.column_stack([np.sin(angles), 1 - np.cos(angles)])
    turns = landmarks_of(walk([(-0.4, 0), *arc, (0.12, 0.5)], 200)).points(Role.TURN)
    assert len(turns) >= 1
    assert np.abs(turns - arc[15]).max() < 0.09


def test_the_jitter_of_standing_still_is_a_stop_and_no_turn():
    line = walk([(-0.4, 0), (0.4, 0)], 21)
    jitter = np.random.default_rng(0).normal(0, 0.001, (30, 2))
    landmarks = landmarks_of(np.vstack([line[:10], jitter, line[11:]]))
    assert list(landmarks.roles) == [Role.ENTRY, Role.STOP, Role.EXIT]


def test_regions_lie_where_tracks_enter_turn_and_leave():
    model = offpath.fit(crowd(120), FILTER)
    expected = {
        Role.ENTRY: [(0, 0), (0, 30)],
        Role.TURN: [(60, 0)],
        Role.EXIT: [(60, 60), (100, 100)],
    }
    for role, places in expected.items():
        means = model.frame.to_input(model.regions.means[model.regions.of(role)])
        np.testing.assert_allclose(means[np.argsort(means.sum(axis=1))], places, atol=3)


def test_a_scene_with_no_turns_is_ordinary():
    model = offpath.fit(
        tracks_of([walk(STRAIGHT) + shift for shift in np.linspace(0, 3, 30)]), FILTER
    )
    assert len(model.regions.of(Role.TURN)) == 0
    assert list(model.score(tracks_of([walk(STRAIGHT) + 1, walk(STRAIGHT[::-1])]))["unusual"]) == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("selector", "order", "fitted"),
    [(Bic(), 2, 3), (Bic(patience=2), 4, 6), (Aic(patience=2), 5, 6)],
)
def test_criteria_stop_at_the_first_peak_or_search_on(selector, order, fitted):
    likelihoods = {1: 0, 2: 50, 3: 50, 4: 100, 5: 102, 6: 102}
    group = Group(
        "g", range(1, 7), 100, lambda k, rows: Candidate(None, likelihoods[k], k, 100), None
    )
    assert selector.select([group], None).orders == [order]
    assert len(group.fitted) == fitted
