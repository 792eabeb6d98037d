"""Finding a scene's regions."""

from abc import abstractmethod
from typing import ClassVar

from offpath.arrays import Floats
from offpath.components.base import Component
from offpath.components.training import Training
from offpath.geometry.landmarks import Corners
from offpath.geometry.regions import Mixture, Role


class SceneLearner(Component):
    """Groups points into Gaussian regions. It is not needed once the model is fitted."""

    role: ClassVar[str] = "scene_learner"

    corners: Corners = Corners()
    """How turning points are found."""

    @abstractmethod
    def fit(self, points: Floats, role: Role, data: Training) -> Mixture:
        """Called once for each role that has points, which have shape (points, 2).

        It must return at least one region for entries and for exits. In a calibration fold,
        `data.whole` has the fields of this role's mixture from all tracks, if there was one.
        """
