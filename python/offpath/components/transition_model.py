"""Learning which region comes next."""

from abc import abstractmethod
from typing import ClassVar

from offpath.components.base import Component
from offpath.components.training import Training
from offpath.geometry.itineraries import Itineraries
from offpath.geometry.transition_table import TransitionTable


class TransitionModel(Component):
    """Compiles itineraries to a table. It is not needed once the model is fitted."""

    role: ClassVar[str] = "transition_model"

    @abstractmethod
    def fit(self, itineraries: Itineraries, data: Training) -> TransitionTable:
        """Count over `itineraries.sequences`, then call `TransitionTable.compile`."""
