"""A Markov chain that remembers more only where that helps to predict.

A context is the last few regions. A longer one is kept if what follows it differs from what
follows its shorter suffix by more than BIC charges for the extra probabilities. The beginnings of
kept contexts are kept too, so the next context always follows from the current one and the next
region: that makes the chain a finite-state table.
"""

import math
from collections import Counter, defaultdict

from pydantic import Field, NonNegativeFloat

import offpath
from offpath.geometry.transition_table import Context


class VariableOrder(offpath.TransitionModel):
    """The next segment depends on as many of the last ones as the counts can justify."""

    name = "variable_order"

    max_order: int = Field(default=4, ge=1, le=16)
    """The most segments that are remembered, the current one included."""
    penalty: NonNegativeFloat = 1
    """A multiple of BIC's charge for a longer context. Higher keeps fewer."""
    trim: float = Field(default=0.05, ge=0, lt=0.5)
    """The share of each segment's speeds that is left out at each end."""

    def fit(
        self, itineraries: offpath.Itineraries, data: offpath.Training
    ) -> offpath.TransitionTable:
        counts = self.chain(Counter(itineraries.sequences))
        return offpath.TransitionTable.compile(itineraries, counts.__getitem__, self.trim)

    def chain(self, sequences: Counter[Context]) -> defaultdict[Context, Counter[Context]]:
        """How often each context led to each other."""
        kept = self._long_contexts(sequences)
        counts: defaultdict[Context, Counter[Context]] = defaultdict(Counter)
        for sequence, times in sequences.items():
            context = sequence[:1]
            for region in sequence[1:]:
                following = (*context, region)
                while len(following) > 2 and following not in kept:
                    following = following[1:]
                counts[context][following] += times
                context = following
        return counts

    def _long_contexts(self, sequences: Counter[Context]) -> set[Context]:
        after: defaultdict[Context, Counter[int]] = defaultdict(Counter)
        for sequence, times in sequences.items():
            for end in range(2, len(sequence)):
                for start in range(max(end - self.max_order - 1, 0), end - 1):
                    after[sequence[start:end]][sequence[end]] += times
        telling = (c for c in after if len(c) > 2 and self._tells_more(after[c], after[c[1:]]))
        return {context[:length] for context in telling for length in range(3, len(context) + 1)}

    def _tells_more(self, longer: Counter[int], shorter: Counter[int]) -> bool:
        share = longer.total() / shorter.total()
        gain = sum(n * math.log(n / (share * shorter[region])) for region, n in longer.items())
        return gain > self.penalty * (len(shorter) - 1) / 2 * math.log(shorter.total()) + 1e-9
