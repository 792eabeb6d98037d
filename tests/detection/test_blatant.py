"""What anyone would flag is flagged, whatever the recording that the model was fitted on."""

from functools import cache

import numpy as np
import pytest

import offpath
import plaza
from detection.incidents import BLATANT, passers_by, person_of, recording, stands

pytestmark = pytest.mark.filterwarnings("ignore:.*extrapolated")
PEOPLE, ALONE = 200, 5000.0  # so many seconds apart, nobody is taken for the one before


def clean(rng):
    return recording(passers_by(PEOPLE, seed=1))


def thirty_tracks(rng):
    return recording(passers_by(30, seed=1))


def three_percent_blatant(rng):
    people = passers_by(PEOPLE - 6, seed=1)
    for number, incident in enumerate([stands, *BLATANT]):
        people.insert(30 * number + 10, incident(rng))
    return recording(people)


def mostly_blips(rng):
    def blip():
        t = np.arange(rng.integers(1, 5)) / 5
        return [np.column_stack([t, rng.normal(rng.uniform(0, (60, 40)), 0.05, (len(t), 2))])]

    people = passers_by(PEOPLE, seed=1) + [blip() for _ in range(PEOPLE * 3 // 2)]
    return recording([people[number] for number in rng.permutation(len(people))], apart=4)


def parked_at_the_end(people, rng):
    """Three in five stay where their way ends, for five to fifteen minutes."""

    def park(rows):
        t = rows[-1, 0] + np.arange(0.2, rng.uniform(300, 900), 0.2)
        return np.vstack([rows, np.column_stack([t, rng.normal(rows[-1, 1:], 0.05, (len(t), 2))])])

    return [[park(rows) if number % 5 < 3 else rows] for number, (rows,) in enumerate(people)]


def mostly_parking(rng):
    return recording(parked_at_the_end(passers_by(PEOPLE, seed=1), rng))


RECORDINGS = clean, thirty_tracks, three_percent_blatant, mostly_blips, mostly_parking


@cache
def fitted_on(make):
    return offpath.fit(make(np.random.default_rng(0)), plaza.PIPELINE)


def share_flagged(model, people, apart):
    """A person is flagged if any of their ids is."""
    results = model.score(recording(people, apart))
    return len(set(map(person_of, results["track_id"][results["unusual"]]))) / len(people)


@pytest.mark.parametrize("incident", BLATANT)
@pytest.mark.parametrize("training", RECORDINGS)
def test_the_blatant_is_flagged(training, incident):
    rng = np.random.default_rng(1)
    assert share_flagged(fitted_on(training), [incident(rng) for _ in range(10)], ALONE) >= 0.8


@pytest.mark.parametrize("training", RECORDINGS)
def test_few_normal_tracks_are_flagged(training):
    people = passers_by(300, seed=2)
    if training is mostly_parking:
        people = parked_at_the_end(people, np.random.default_rng(1))
    # Thirty tracks may well hold nobody who sits on the bench, as one in twenty-five does.
    most = 0.1 if training is thirty_tracks else 0.05
    assert share_flagged(fitted_on(training), people, apart=10) <= most


def test_the_blatant_in_a_recording_is_set_aside_and_little_else():
    aside = fitted_on(three_percent_blatant).sections.training.set_aside
    people, planted = set(map(person_of, aside.ids)), set(range(10, 161, 30))
    assert planted <= people
    assert len(people - planted) <= 0.05 * PEOPLE


def test_blips_are_counted_and_change_no_scale():
    with_blips, without = fitted_on(mostly_blips), fitted_on(clean)
    assert with_blips.sections.training.blips == PEOPLE * 3 // 2
    assert without.sections.training.blips == 0
    for scale in ("scale", "tick", "duration"):
        expected = getattr(without.frame, scale)
        assert getattr(with_blips.frame, scale) == pytest.approx(expected, rel=0.1)


def test_a_long_stay_is_normal_where_many_stay_and_only_there():
    rng = np.random.default_rng(0)

    def sits():
        return [plaza.walk([plaza.NORTH, plaza.BENCH, (60, 33)], {1: (500, 700)}, 1.3, rng)]

    people = passers_by(PEOPLE, seed=1)
    people[::14] = [sits() for _ in people[::14]]
    model = offpath.fit(recording(people), plaza.PIPELINE)
    assert share_flagged(model, [sits() for _ in range(20)], ALONE) <= 0.2
    assert share_flagged(model, [stands(rng) for _ in range(20)], ALONE) >= 0.9
