from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from classification.simulated import SQUARE, random_fields, sampled_steps, steps_through, uneven
from offpath.classifiers.field_learning import FieldLearner
from offpath.classifiers.fields import Fields, log_likelihoods
from offpath.geometry.grid import Grid


@pytest.mark.parametrize(("order", "side"), [(1, 11), (2, 2), (3, 11), (5, 4)])
def test_em_never_lowers_the_penalised_likelihood(order, side):
    rng = np.random.default_rng(order)
    steps = uneven(sampled_steps(random_fields(3, rng), rng.integers(1, 40, 80), rng), rng)
    learner = FieldLearner.scaled_to(steps, side, smoothness=10)
    estimates = list(islice(learner.iterate(learner.start(steps, order, rng), steps), 40))
    gains = np.diff([estimate.penalised for estimate in estimates])
    assert gains[0] > 10
    assert gains.min() > -2e-3  # the rounding of floats, in a total of thousands
    last = estimates[-1]
    assert last.log_likelihood == pytest.approx(log_likelihoods([last.fields], steps).sum())


def test_em_recovers_the_fields_that_tracks_were_sampled_from():
    rng = np.random.default_rng(0)
    grid = Grid(5, SQUARE)
    x, y = grid.nodes.T
    swirl, drift = np.c_[-y, x] * 0.08, np.c_[0.04 + 0 * x, 0.05 * x]
    leaving = 0.15 + 0.2 * x  # the swirl is left more often on the right
    switching = np.stack([np.c_[1 - leaving, leaving], np.tile([0.1, 0.9], (25, 1))], axis=1)
    truth = Fields(
        grid, np.stack([swirl, drift], 1), switching, np.array([2e-5, 8e-5]), np.array([0.7, 0.3])
    )
    xy, active = truth.sample(rng.uniform(-0.5, 0.5, (3000, 2)), 12, rng)
    steps = steps_through(list(xy))

    learner = replace(FieldLearner.scaled_to(steps, 5, smoothness=10), grid=grid)
    found = learner.fit(steps, 2, rng, starts=4, iterations=100).fields
    order = np.argsort(found.variance)
    np.testing.assert_allclose(found.velocity[:, order], truth.velocity, atol=0.004)
    np.testing.assert_allclose(found.variance[order], truth.variance, rtol=0.05)
    assert np.abs(found.switching[:, order][:, :, order] - switching).mean() < 0.03
    assert np.mean(found.posteriors(steps)[:, order].argmax(1) == active.ravel()) > 0.95


def test_filling_a_gap_does_not_shrink_the_noise():
    rng = np.random.default_rng(1)
    seen = np.cumsum(rng.normal([0.04, 0], np.sqrt(4e-4), (400, 6, 2)), axis=1)  # every 4th tick
    filled = [np.c_[*(np.interp(np.arange(21), np.arange(0, 21, 4), v) for v in t.T)] for t in seen]
    steps = steps_through(filled)
    steps.ticks["gap"] *= 4
    found = FieldLearner.scaled_to(steps, 2, smoothness=10).fit(steps, 1, rng, 1, 50).fields
    assert found.variance[0] == pytest.approx(1e-4, rel=0.1)


@pytest.mark.parametrize("track", [[[0.1, 0.2]], [[0.1, 0.2]] * 30, [[0, 0], [0.1, 0]]])
def test_next_to_no_data_still_gives_a_usable_model(track):
    rng = np.random.default_rng(2)
    steps = steps_through([np.array(track)])
    found = FieldLearner.scaled_to(steps, 11, smoothness=10).fit(steps, 3, rng, 2, 20).fields
    others = sampled_steps(random_fields(2, rng), [10] * 5, rng)
    assert np.isfinite(log_likelihoods([found], others)).all()
