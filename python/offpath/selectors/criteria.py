"""Selectors that weigh each candidate's likelihood against its size."""

import math
from abc import abstractmethod
from collections.abc import Sequence

from pydantic import PositiveInt

from offpath.components.selector import Candidate, Group, Selection, Selector, Validate


class Criterion(Selector):
    patience: PositiveInt = 1
    """How many orders in a row may fail to improve on the best. 1 stops at the first peak."""

    @abstractmethod
    def cost(self, candidate: Candidate) -> float:
        """Lower is better."""

    def select(self, groups: Sequence[Group], validate: Validate | None) -> Selection:
        orders, sweep = [], []
        for group in groups:
            costs: list[float] = []
            for order in group.orders:
                costs.append(self.cost(group.candidate(order)))
                sweep.append({"group": group.name, "order": order, self.name: costs[-1]})
                if len(costs) - costs.index(min(costs)) > self.patience:
                    break
            orders.append(group.orders[costs.index(min(costs))])
        return Selection(orders, sweep)


class Bic(Criterion):
    """The Bayesian information criterion."""

    name = "bic"

    def cost(self, candidate: Candidate) -> float:
        return (
            candidate.parameters * math.log(max(candidate.samples, 1))
            - 2 * candidate.log_likelihood
        )


class Aic(Criterion):
    """Akaike's information criterion, which allows larger models than BIC does."""

    name = "aic"

    def cost(self, candidate: Candidate) -> float:
        return 2 * candidate.parameters - 2 * candidate.log_likelihood
