"""Any scikit-learn or PyOD outlier estimator as a detector, for experiments in Python."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from pydantic import Field, PositiveInt, field_serializer, field_validator
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from offpath.arrays import Floats, Records, owners
from offpath.components.base import Learned
from offpath.components.detector import Detector, Evidence, Finding
from offpath.components.training import Training


class OutlierDetector(Detector):
    """Shows an estimator each tick's position and last few velocities, as one sample.

    A fitted estimator is a Python object, which no model file holds: saving is refused.
    """

    name = "outlier_estimator"

    estimator: Any
    """It is cloned for each fit. A scikit-learn `Pipeline` that ends in one serves too."""
    window: int = Field(default=3, ge=1, le=64)
    """How many ticks' velocities a sample has. A younger track repeats its first."""
    memory: float = Field(default=4, ge=1)
    """Evidence is the estimator's score, averaged over about this many ticks."""
    max_samples: PositiveInt = 5000
    """With more ticks than this, it learns from a random choice of them."""

    @field_validator("estimator")
    @classmethod
    def _can_score(cls, estimator: Any) -> Any:
        # Asked of the class, since LocalOutlierFactor hides both until it is prepared.
        scores = {"score_samples", "decision_function"} & set(dir(type(estimator)))
        if not (scores and hasattr(estimator, "get_params")):
            raise ValueError(
                f"{estimator!r:.60} is not an estimator with score_samples or decision_function."
            )
        return estimator

    @field_serializer("estimator")
    def _as_text(self, estimator: Any) -> str:
        return repr(estimator)

    def fit(self, data: Training) -> Learned:
        ticks = data.paths.ticks
        rows = np.flatnonzero(ticks["index"] > 0)
        if len(rows) > self.max_samples:
            rows = np.sort(data.rng().choice(rows, self.max_samples, replace=False))
        second = data.paths.offsets[owners(data.paths.offsets)[rows]] + 1
        recent = ticks[np.maximum(rows[:, None] - np.arange(self.window), second[:, None])]
        samples = _samples(ticks[rows], _velocity(recent))

        # One scale for positions and one for velocities, so that directions stay as they are.
        spreads = [np.sqrt(part.var(axis=0).sum()) or 1 for part in np.hsplit(samples, [2])]
        scale = np.repeat(spreads, [2, 2 * self.window]) / np.sqrt(2)
        learned = {
            "estimator": self._prepared(data.seed).fit((samples - samples.mean(axis=0)) / scale),
            "centre": samples.mean(axis=0),
            "scale": scale,
        }
        return {**learned, "usual": float(np.median(_outlyingness(learned, samples[::5])))}

    def _prepared(self, seed: int) -> Any:
        """A clone that is seeded, and that scores new samples as `LocalOutlierFactor` may not."""
        estimator = clone(self.estimator)
        for key, value in estimator.get_params().items():
            if key.endswith("random_state") and value is None:
                estimator.set_params(**{key: seed})
            elif key.endswith("novelty"):
                estimator.set_params(**{key: True})
        return estimator

    def state_for(self, learned: Learned) -> DTypeLike:
        return [("velocities", "f4", (self.window, 2)), ("mean", "f4")]

    def findings_for(self, learned: Learned) -> list[Finding]:
        judge = type(_last_step(self.estimator)).__name__
        return [Finding("outlier", f"moved in a way that {judge} finds rare there")]

    def advance(self, learned: Learned, state: Records, ticks: Records) -> Evidence:
        velocity, recent = _velocity(ticks)[:, None], state["velocities"]
        shifted = np.concatenate([velocity, recent[:, :-1]], axis=1)
        recent[:] = np.where((ticks["index"] == 1)[:, None, None], velocity, shifted)
        excess = _outlyingness(learned, _samples(ticks, recent)) - learned["usual"]
        state["mean"] += (np.clip(excess, -1e30, 1e30) - state["mean"]) / self.memory
        return Evidence(state["mean"])


def _velocity(ticks: Records) -> Floats:
    velocity: Floats = ticks["step"] / ticks["dt"][..., None]
    return velocity


def _samples(ticks: Records, velocities: Floats) -> Floats:
    return np.column_stack([ticks["xy"], velocities.reshape(len(ticks), -1)]).astype(float)


def _last_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def _outlyingness(learned: Learned, samples: Floats) -> Floats:
    """PyOD scores outliers high, and scikit-learn scores them low."""
    estimator, scaled = learned["estimator"], (samples - learned["centre"]) / learned["scale"]
    if hasattr(_last_step(estimator), "decision_scores_"):
        return np.asarray(estimator.decision_function(scaled))
    score = getattr(estimator, "score_samples", None) or estimator.decision_function
    return -np.asarray(score(scaled))
