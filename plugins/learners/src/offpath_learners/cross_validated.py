"""Choosing an order by the likelihood of items that the model did not learn from."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

import offpath
from offpath.arrays import Floats
from offpath.components.selector import Validate

LEAST_ITEMS = 4  # fewer get the lowest order


class CrossValidated(offpath.Selector):
    """The lowest order whose held-out likelihood is as good as the best, given its noise."""

    name = "cross_validated"

    folds: int = Field(default=5, ge=2, le=100)
    """Into how many parts a group's items are split."""
    patience: PositiveInt = 2
    """How many orders in a row may fail to improve on the best."""
    standard_errors: NonNegativeFloat = 1
    """How far short of the best a lower order may fall, by the spread over folds."""

    def select(
        self, groups: Sequence[offpath.Group], validate: Validate | None
    ) -> offpath.Selection:
        orders, sweep = [], []
        for group in groups:
            scores = self._scores(group) if group.size >= LEAST_ITEMS else {}
            orders.append(self._simplest_of_the_best(scores) if scores else group.orders[0])
            sweep += [
                {"group": group.name, "order": int(order), "held_out": float(by_fold.sum())}
                for order, by_fold in scores.items()
            ]
        return offpath.Selection(orders, sweep)

    def _scores(self, group: offpath.Group) -> dict[int, Floats]:
        """Each fold's log-likelihood, for the orders that were tried and could explain them all."""
        fold_of = np.random.default_rng(0).permutation(group.size) % self.folds
        splits = [
            (np.flatnonzero(fold_of != f), np.flatnonzero(fold_of == f)) for f in np.unique(fold_of)
        ]
        scores, best, misses = {}, -np.inf, 0
        for order in group.orders:
            by_fold = np.array([group.score(group.fit(order, rest), held) for rest, held in splits])
            if np.isfinite(by_fold).all():
                scores[order] = by_fold
            best, misses = (by_fold.sum(), 0) if by_fold.sum() > best else (best, misses + 1)
            if misses == self.patience:
                break
        return scores

    def _simplest_of_the_best(self, scores: dict[int, Floats]) -> int:
        best = max(scores.values(), key=np.sum)
        shortfalls = {order: best - by_fold for order, by_fold in scores.items()}
        return min(
            order
            for order, short in shortfalls.items()
            if short.mean() <= self.standard_errors * short.std(ddof=1) / np.sqrt(len(short))
        )
