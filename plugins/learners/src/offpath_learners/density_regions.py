"""Regions as the dense clusters of DBSCAN, each summed up as a Gaussian."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

import offpath
from offpath.arrays import Floats

LEAST_RADIUS = 0.01  # of the scene


class DensityRegions(offpath.SceneLearner):
    """Makes a region of each dense cluster, and leaves out the stray points between them.

    It suits scenes with distinct doors, where lost tracks would stretch a mixture's regions.
    """

    name = "density_regions"

    neighbours: int = Field(default=5, ge=2, le=1000)
    """A point with this many others within the radius is in a cluster."""
    radius: PositiveFloat | None = None
    """As a share of the scene's size. Without it, the least that makes `dense` of the points so."""
    dense: float = Field(default=0.8, gt=0, le=1)
    """The share of the points that a learned radius gives enough neighbours."""
    least_spread: PositiveFloat = 0.005
    """Added to every region's standard deviation, in quadrature, as a share of the scene's size."""
    max_points: PositiveInt = 2000
    """A role with more points is learned from a sample."""

    def fit(self, points: Floats, role: offpath.Role, data: offpath.Training) -> offpath.Mixture:
        points = data.rng().permutation(points.astype(float))[: self.max_points]
        clusters = self._clusters(points) or [points]
        floor = self.least_spread**2 * np.eye(2)
        return offpath.Mixture(
            means=np.array([cluster.mean(axis=0) for cluster in clusters]),
            covariances=np.array([np.cov(cluster.T, bias=True) + floor for cluster in clusters]),
            weights=np.array([len(cluster) for cluster in clusters], float),
        )

    def _clusters(self, points: Floats) -> list[Floats]:
        from sklearn.cluster import DBSCAN
        from sklearn.neighbors import NearestNeighbors

        if len(points) <= self.neighbours:
            return []
        reach = NearestNeighbors(n_neighbors=self.neighbours).fit(points).kneighbors()[0][:, -1]
        radius = self.radius or max(float(np.quantile(reach, self.dense)), LEAST_RADIUS)
        labels = DBSCAN(radius, min_samples=self.neighbours + 1).fit_predict(points)
        return [points[labels == label] for label in range(labels.max() + 1)]
