"""Where tracks begin, turn, end and stop, as Gaussians in scene units."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from offpath.arrays import Floats, Ints


class Role(IntEnum):
    ENTRY = 0
    TURN = 1
    EXIT = 2
    STOP = 3


@dataclass(frozen=True, eq=False)
class Mixture:
    """The regions of one role."""

    means: Floats
    """Shape (regions, 2)."""
    covariances: Floats
    """Shape (regions, 2, 2)."""
    weights: Floats
    selection: dict[str, Any] | None = None
    """How their number was chosen, as `Selection.record` gives it."""


@dataclass(frozen=True, eq=False)
class Regions:
    """The regions of all roles, numbered together. Weights add up to 1 within a role."""

    roles: Ints
    means: Floats
    covariances: Floats
    weights: Floats

    @classmethod
    def join(cls, mixtures: Mapping[Role, Mixture]) -> "Regions":
        parts = mixtures.values()
        return cls(
            np.repeat(list(mixtures), [len(m.weights) for m in parts]).astype(np.int32),
            np.concatenate([m.means for m in parts], dtype=np.float32),
            np.concatenate([m.covariances for m in parts], dtype=np.float32),
            np.concatenate([m.weights / np.sum(m.weights) for m in parts], dtype=np.float32),
        )

    def __len__(self) -> int:
        return len(self.roles)

    def of(self, role: Role) -> Ints:
        return np.flatnonzero(self.roles == role)

    def sigmas(self, xy: Floats, regions: Ints) -> Floats:
        """Mahalanobis distances, shape (points, regions)."""
        inverse = np.linalg.inv(self.covariances[regions].astype(float))
        dx, dy = xy[:, :1] - self.means[regions, 0], xy[:, 1:] - self.means[regions, 1]
        squared = (
            dx * (inverse[:, 0, 0] * dx + 2 * inverse[:, 0, 1] * dy) + inverse[:, 1, 1] * dy**2
        )
        distances: Floats = np.sqrt(np.maximum(squared, 0))
        return distances

    def likeliest(self, xy: Floats, role: Role) -> Ints:
        """For each point, the region of that role with the greatest posterior probability."""
        regions = self.of(role)
        areas = np.linalg.slogdet(self.covariances[regions].astype(float)).logabsdet
        heights = 2 * np.log(self.weights[regions] + 1e-30) - areas
        chosen: Ints = regions[np.argmax(heights - self.sigmas(xy, regions) ** 2, axis=1)]
        return chosen

    def outline(self, region: int, sigmas: float, corners: int = 32) -> Floats:
        """The ellipse at that Mahalanobis distance, as a polygon."""
        angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
        circle = sigmas * np.column_stack([np.cos(angles), np.sin(angles)])
        polygon: Floats = (
            self.means[region] + circle @ np.linalg.cholesky(self.covariances[region]).T
        )
        return polygon
