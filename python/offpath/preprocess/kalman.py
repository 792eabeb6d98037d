"""Learning the noise of a constant-velocity Kalman filter."""

import numpy as np
from pydantic import PositiveFloat

from offpath.components.base import Learned
from offpath.components.preprocessor import Preprocessor
from offpath.components.training import Training

LEAST_VARIANCE = 1e-12


class Kalman(Preprocessor):
    """Smooths positions, using only the points so far."""

    name = "kalman"
    runtime = "builtin"

    measurement_noise: PositiveFloat | None = None
    """The tracker's error, as a standard deviation on the ground. Learned unless given."""
    acceleration_noise: PositiveFloat | None = None
    """How far velocity drifts in a unit of time, as a standard deviation. Learned unless given."""

    def fit(self, data: Training) -> Learned:
        # With measurement variance r and acceleration density q, second differences at a step h
        # have the variance 6r + 2qh³/3, and a covariance with their neighbours of qh³/6 - 4r.
        frame, points = data.frame, data.paths.ticks
        h = frame.step / frame.tick
        even = np.abs(points["dt"] - h) < 0.25 * h
        seconds = np.diff(points["step"], axis=0).astype(float)
        usable = even[:-2] & even[1:-1] & even[2:]
        count = max(2 * np.count_nonzero(usable), 1)
        variance = np.sum(seconds[:-1][usable] ** 2) / count
        covariance = np.sum(seconds[:-1][usable] * seconds[1:][usable]) / count
        measurement = max((variance - 4 * covariance) / 22, 0.0)
        acceleration = 1.5 * max(variance - 6 * measurement, variance / 1000) / h**3
        if self.measurement_noise:
            measurement = (self.measurement_noise / frame.scale) ** 2
        if self.acceleration_noise:
            acceleration = (self.acceleration_noise / frame.scale) ** 2 * frame.tick**3
        velocity = np.sum(points["step"][even] ** 2) / h**2 / max(np.count_nonzero(even), 1)
        return {
            "measurement_variance": max(measurement, LEAST_VARIANCE),
            "acceleration_density": max(acceleration, LEAST_VARIANCE),
            "velocity_variance": max(float(velocity), LEAST_VARIANCE),
        }
