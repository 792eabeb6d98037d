"""Learning one class's switching vector fields by EM.

The E step, in C++, runs forward-backward and returns sums over the grid's nodes. The M step here
turns those into new fields. Each of its parts maximises the expected log-likelihood plus the log
of the prior, so the penalised likelihood never falls.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.linalg import solveh_banded
from scipy.linalg.blas import dsbmv

from offpath import _core
from offpath.arrays import Floats
from offpath.classifiers.fields import Fields, Steps
from offpath.geometry.grid import Grid

RIDGE = 1e-4  # against the roughness penalty; it settles a field that no step belongs to
NOISE_STEPS = 4.0  # how many steps the prior on each variance is worth
STAYING = 0.9  # the prior chance of keeping a field, which is worth one step at each node
TRIAL_ITERATIONS = 6  # for each start, before the best one goes on alone
TRIAL_STEPS = 50_000  # the most that the starts are compared on


@dataclass(frozen=True)
class Sums:
    """What the E step gives; `FieldSums` in cpp/src/classifiers/field_bank.hpp has the shapes."""

    log_likelihood: float
    gram: Floats
    residual: Floats
    switches: Floats
    squares: Floats
    steps: Floats
    initial: Floats


@dataclass(frozen=True)
class Estimate:
    fields: Fields
    log_likelihood: float
    penalised: float


@dataclass(frozen=True)
class FieldLearner:
    """EM, with the priors that all classes of a scene share."""

    grid: Grid
    stiffness: float
    """One over the prior variance of the difference between neighbouring nodes' velocities."""
    noise: float
    """The variance that a field has until steps say otherwise."""
    jobs: int = 1

    @classmethod
    def scaled_to(cls, steps: Steps, side: int, smoothness: float, jobs: int = 1) -> "FieldLearner":
        """Takes the priors' scales from the scene, so that they hold in any units."""
        grid = Grid.over(steps.ticks["xy"], side)
        velocity = steps.velocity.astype(float)
        if len(velocity) < 2:
            return cls(grid, smoothness, 1.0, jobs)
        power = max(_trimmed_mean((velocity**2).sum(1)), 1e-12)
        jitter = _trimmed_mean((np.diff(velocity, axis=0) ** 2).sum(1)) / 4
        return cls(grid, smoothness / power, max(jitter, 1e-3 * power), jobs)

    def fit(
        self, steps: Steps, order: int, rng: np.random.Generator, starts: int, iterations: int
    ) -> Estimate:
        """Tries several starts briefly, and takes the best to convergence."""
        trial = steps
        if steps.count > TRIAL_STEPS:
            trial = steps[
                rng.permutation(len(steps))[: 1 + len(steps) * TRIAL_STEPS // steps.count]
            ]
        tried = [
            self.refine(self.start(trial, order, rng), trial, min(iterations, TRIAL_ITERATIONS))
            for _ in range(starts if order > 1 else 1)
        ]
        return self.refine(max(tried, key=lambda start: start.penalised).fields, steps, iterations)

    def start(self, steps: Steps, order: int, rng: np.random.Generator) -> Fields:
        """Constant fields, at velocities drawn far from each other as k-means++ draws them."""
        velocity = rng.choice(steps.velocity, 1000) if steps.count else np.zeros((1, 2))
        seeds, distance = [], np.full(len(velocity), 1e30)
        for _ in range(order):
            seeds.append(rng.choice(velocity, p=distance / distance.sum()))
            distance = np.minimum(distance, ((velocity - seeds[-1]) ** 2).sum(1) + self.noise)
        return Fields(
            self.grid,
            np.tile(seeds, (len(self.grid), 1, 1)).astype(float),
            np.tile(_switch_counts(order), (len(self.grid), 1, 1)),
            np.full(order, distance.mean() / 2),
            np.full(order, 1 / order),
        )

    def refine(self, fields: Fields, steps: Steps, iterations: int) -> Estimate:
        """Iterates until a step gains under a thousandth of a nat."""
        last = -np.inf
        for estimate in islice(self.iterate(fields, steps), iterations + 1):
            if estimate.penalised - last <= 1e-3 * max(steps.count, 1):
                break
            last = estimate.penalised
        return estimate

    def iterate(self, fields: Fields, steps: Steps) -> Iterator[Estimate]:
        """The given fields, then those after each iteration of EM."""
        while True:
            sums = Sums(**_core.field_expectations(fields, steps.checked, self.jobs))
            yield Estimate(
                fields, sums.log_likelihood, sums.log_likelihood + self.log_prior(fields)
            )
            fields = self.maximise(fields, sums)

    def log_prior(self, fields: Fields) -> float:
        """Up to a constant."""
        rough = self.grid.roughness(fields.velocity) + RIDGE * np.sum(fields.velocity**2)
        noise = NOISE_STEPS * np.sum(np.log(fields.variance) + self.noise / fields.variance)
        switching = np.sum(_switch_counts(len(fields)) * np.log(fields.switching))
        return float(switching + np.log(fields.initial).sum() - noise - self.stiffness * rough / 2)

    def maximise(self, fields: Fields, sums: Sums) -> Fields:
        # Fields: weighted least squares plus the penalty. One banded system has every field and
        # both axes. It is solved for the change, since the E step's residuals are in floats.
        old = fields.velocity.transpose(1, 0, 2)
        penalty = self.grid.roughness_bands[:, None] * (self.stiffness * fields.variance[:, None])
        penalty[0] += RIDGE * self.stiffness * fields.variance[:, None]
        change = solveh_banded(
            (sums.gram + penalty).reshape(len(penalty), -1),
            (sums.residual - _times(penalty, old)).reshape(-1, 2),
            lower=True,
            check_finite=False,
        ).reshape(old.shape)

        # Variances: the mean squared residual about the new fields.
        gain = np.sum(change * (2 * sums.residual - _times(sums.gram, change)), axis=(1, 2))
        squares = np.maximum(sums.squares - gain, 0) / 2 + NOISE_STEPS * self.noise
        variance = np.maximum(squares / (sums.steps + NOISE_STEPS), 1e-2 * self.noise)

        # Switching: which of the four nodes made a switch is hidden too, and so is shared out.
        counts = sums.switches * fields.switching + _switch_counts(len(fields))
        return replace(
            fields,
            velocity=(old + change).transpose(1, 0, 2),
            switching=counts / counts.sum(2, keepdims=True),
            variance=variance,
            initial=(sums.initial + 1) / (sums.initial + 1).sum(),
        )


def _times(bands: Floats, values: Floats) -> Floats:
    """Each field's symmetric banded matrix times its values, of shape (m, nodes, 2)."""
    matrix = np.asfortranarray(bands.reshape(len(bands), -1))
    axes = [dsbmv(len(bands) - 1, 1.0, matrix, axis, lower=1) for axis in values.reshape(-1, 2).T]
    return np.transpose(axes).reshape(values.shape)


def _switch_counts(order: int) -> Floats:
    return STAYING * np.eye(order) + (1 - STAYING) / order


def _trimmed_mean(values: Floats) -> float:
    """A mean that a tracker's few wild jumps cannot move."""
    return float(np.minimum(values, np.quantile(values, 0.98)).mean())
