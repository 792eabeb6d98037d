import numpy as np
import pytest

from classification.simulated import random_fields, sampled_steps, steps_through, uneven
from offpath import _core
from offpath.classifiers.fields import Steps, log_likelihoods
from reference import fields as reference
from reference.fields import as_hmm


def each(steps):
    return np.split(steps.ticks, steps.offsets[1:-1])


def test_likelihoods_equal_enumeration_for_any_mix_of_orders():
    rng = np.random.default_rng(0)
    classes = [random_fields(m, rng, side=4) for m in (1, 2, 1, 1, 3, 4, 1, 2, 2, 5, 6)]
    steps = uneven(sampled_steps(classes[4], [1, 3, 2, 1, 1, 3] * 4, rng), rng)
    expected = [[reference.log_likelihood(c, ticks) for c in classes] for ticks in each(steps)]
    np.testing.assert_allclose(log_likelihoods(classes, steps), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_posteriors_equal_enumeration(order):
    rng = np.random.default_rng(order)
    fields = random_fields(order, rng, side=3)
    steps = uneven(sampled_steps(fields, [3, 1, 2, 3 if order > 3 else 5] * 5, rng), rng)
    expected = np.concatenate([reference.posteriors(fields, ticks) for ticks in each(steps)])
    np.testing.assert_allclose(fields.posteriors(steps), expected, atol=1e-5)


def test_constant_fields_are_a_gaussian_hmm():
    rng = np.random.default_rng(1)
    fields = random_fields(3, rng, constant=True)
    steps = sampled_steps(fields, rng.integers(2, 700, 40), rng)
    hmm, moves = as_hmm(fields), [ticks["step"][1:] for ticks in each(steps)]
    expected = [hmm.score(track) for track in moves]
    np.testing.assert_allclose(log_likelihoods([fields], steps)[:, 0], expected, rtol=1e-5)
    np.testing.assert_allclose(
        fields.posteriors(steps)[steps.ticks["dt"] > 0],
        np.concatenate([hmm.predict_proba(track) for track in moves]),
        atol=1e-4,
    )


def test_a_million_points_do_not_underflow():
    rng = np.random.default_rng(2)
    fields = random_fields(2, rng, constant=True)
    steps = steps_through([rng.normal(0, 0.05, (1_000_000, 2))])
    expected = as_hmm(fields).score(steps.ticks["step"][1:].astype(float))
    assert log_likelihoods([fields], steps)[0, 0] == pytest.approx(expected, rel=1e-5)
    sums = _core.field_expectations(fields, steps.checked, 1)
    assert sums["log_likelihood"] == pytest.approx(expected, rel=1e-5)
    assert sums["steps"].sum() == pytest.approx(999_999, rel=1e-3)


def test_a_wild_jump_leaves_everything_finite():
    rng = np.random.default_rng(3)
    fields = random_fields(3, rng)
    steps = steps_through([np.array([[0, 0], [1e6, -1e6], [0, 0], [0.01, 0]])])
    assert np.isfinite(log_likelihoods([fields], steps)).all()
    np.testing.assert_allclose(fields.posteriors(steps).sum(1), 1, rtol=1e-5)


def test_every_instruction_set_and_thread_count_gives_the_same_bits():
    rng = np.random.default_rng(4)
    classes = [random_fields(m, rng) for m in (3, 1, 4)]
    steps = uneven(sampled_steps(classes[0], rng.integers(1, 100, 2000), rng), rng)
    answers, usual = set(), _core.instruction_set()
    try:
        for name in _core.instruction_sets():
            _core.use_instruction_set(name)
            for jobs in (1, 3):
                sums = _core.field_expectations(classes[0], steps.checked, jobs)
                arrays = [log_likelihoods(classes, steps, jobs), classes[2].posteriors(steps, jobs)]
                answers.add(b"".join(np.asarray(a).tobytes() for a in [*arrays, *sums.values()]))
    finally:
        _core.use_instruction_set(usual)
    assert len(answers) == 1


def test_ticks_that_disagree_with_their_offsets_are_refused():
    rng = np.random.default_rng(5)
    fields = random_fields(2, rng)
    ticks = sampled_steps(fields, [3, 3], rng).ticks
    with pytest.raises(ValueError, match="dt must be 0"):
        log_likelihoods([fields], Steps(ticks, np.array([0, 6])))
