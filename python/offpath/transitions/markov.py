"""A Markov chain over path segments, by counting."""

from collections import Counter, defaultdict
from itertools import pairwise

from pydantic import Field

from offpath.components.training import Training
from offpath.components.transition_model import TransitionModel
from offpath.geometry.itineraries import Itineraries
from offpath.geometry.transition_table import Context, TransitionTable


class Markov(TransitionModel):
    """The next segment depends on the last few. Near a track's start, the missing ones are null."""

    name = "markov"

    order: int = Field(default=2, ge=1, le=8)
    """How many segments are remembered, the current one included."""
    trim: float = Field(default=0.05, ge=0, lt=0.5)
    """The share of each segment's speeds that is left out at each end."""

    def fit(self, itineraries: Itineraries, data: Training) -> TransitionTable:
        counts: defaultdict[Context, Counter[Context]] = defaultdict(Counter)
        for sequence, times in Counter(itineraries.sequences).items():
            contexts = (sequence[max(i - self.order, 0) : i + 1] for i in range(len(sequence)))
            for context, following in pairwise(contexts):
                counts[context][following] += times
        return TransitionTable.compile(itineraries, counts.__getitem__, self.trim)
