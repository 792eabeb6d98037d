"""The contracts of what only learns: scene learners, transition models and selectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from offpath.arrays import Floats, Ints
from offpath.components.base import Learned
from offpath.components.selector import Candidate, Group, Selection, Validation
from offpath.components.training import Training
from offpath.errors import InputError
from offpath.geometry.regions import Role
from offpath.model import Model
from offpath.modelfile.packing import pack
from offpath.testing import probes
from offpath.testing.contract import SMALL_SCENE, Contract, FittedContract, Idle, require

COVERED = 0.75  # a learner may leave out what is rare, but not more than this leaves
REACH = 4  # standard deviations


class _Witness(Idle):
    """Keeps what a detector would learn from."""

    def fit(self, data: Training) -> Learned:
        return {"data": data}


def _seen_by_witness(model: Model) -> Any:
    return model.sections.detectors[0].learned["data"]


class _LearnerContract(FittedContract):
    clauses = ("sound", "deterministic", "covers")
    result: str
    """The field of `Training` that it fills."""

    def sound(self) -> None:
        """Its result is valid, even from scanty data. `fit` and the goal filter check that."""
        pack(self.model.document["training"])
        for what, walks in probes.scanty(self.tracks).items():
            try:
                self.fit(probes.as_tracks(walks, self.tracks, self.model.frame.step))
            except InputError as error:
                raise InputError(f"on {what}: {error}") from error

    def deterministic(self) -> None:
        models = self.model, self.fit(self.tracks, jobs=2)
        first, second = (pack(vars(getattr(_seen_by_witness(m), self.result))) for m in models)
        require(first == second, "two fits with the same seed differ. Draw from `data.rng()`.")


class SceneContract(_LearnerContract):
    result = "regions"

    def sections(self) -> dict[str, Any]:
        return {"scene": self.plugin, "detectors": {"witness": _Witness()}}

    def covers(self) -> None:
        """Most tracks begin in an entry region and end in an exit region."""
        data = _seen_by_witness(self.model)
        ends = {
            Role.ENTRY: data.paths.xy[data.paths.offsets[:-1]],
            Role.EXIT: data.paths.last["xy"],
        }
        for role, points in ends.items():
            share = np.mean(data.regions.sigmas(points, data.regions.of(role)).min(axis=1) < REACH)
            require(
                share >= COVERED,
                f"only {share:.0%} of the {role.name.lower()} points lie within {REACH} standard "
                "deviations of a region.",
            )


class TransitionContract(_LearnerContract):
    result = "transitions"

    def sections(self) -> dict[str, Any]:
        return {
            "scene": SMALL_SCENE,
            "transitions": self.plugin,
            "detectors": {"witness": _Witness(), "goal_filter": {"particles": 16}},
        }

    def sound(self) -> None:
        table = _seen_by_witness(self.model).transitions
        totals = np.add.reduceat(table.probabilities, table.offsets[:-1])
        require(
            table.probabilities.min() >= 0 and np.allclose(totals, 1, atol=1e-3),
            "a state's probabilities are negative or do not add up to 1.",
        )
        super().sound()

    def covers(self) -> None:
        """Most of the itineraries that it learned from can be walked in its table."""
        data = _seen_by_witness(self.model)
        table, walked = data.transitions, []
        for entry, *goals in data.itineraries.sequences:
            states = {table.starts[entry]}
            for goal in goals:
                rows = (row for s in states for row in range(*table.offsets[s : s + 2]))
                onward = (table.next[row] for row in rows if table.probabilities[row] > 0)
                states = {state for state in onward if table.goals[state] == goal}
            walked.append(bool(states))
        share = np.mean(walked)
        require(share >= COVERED, f"only {share:.0%} of the training itineraries are possible.")


class SelectorContract(Contract):
    """It chooses the number of bars of some histograms."""

    clauses = ("sound", "deterministic", "saved")

    def select(self, *shapes: tuple[int, Sequence[int]]) -> tuple[Selection, list[Group]]:
        """Each group has a number of items and its orders."""

        def validate(orders: Sequence[int]) -> Validation:
            return Validation(sum(abs(order - 3) for order in orders), 100)

        rng = np.random.default_rng(0)
        groups = [
            _histograms(f"group {i}", rng.beta(2, 5, size), orders)
            for i, (size, orders) in enumerate(shapes)
        ]
        judge = validate if self.plugin.validates else None
        return self.plugin.checked_selection(groups, judge), groups

    def sound(self) -> None:
        """It gives each group one of that group's orders, however few orders or items it has."""
        self.select((200, range(1, 7)), (50, [2, 5, 9]))
        self.select((1, [1]), (2, [1, 2]), (30, [4]))

    def deterministic(self) -> None:
        first, *others = (repr(self.select((60, range(1, 9)))[0]) for _ in range(6))
        require(
            set(others) == {first}, "its choice or its sweep differs from one call to the next."
        )

    def saved(self) -> None:
        selection, groups = self.select((60, range(1, 5)), (60, range(1, 5)))
        pack({"selection": selection.record(groups)})


def _histograms(name: str, values: Floats, orders: Sequence[int]) -> Group:
    def log_likelihood(heights: Floats, items: Ints) -> float:
        return float(np.log(heights[(values[items] * len(heights)).astype(int)]).sum())

    def fit(order: int, items: Ints) -> Candidate:
        counts = np.histogram(values[items], order, (0, 1))[0] + 0.5
        heights = order * counts / counts.sum()
        return Candidate(heights, log_likelihood(heights, items), order, len(items))

    return Group(name, orders, len(values), fit, lambda c, items: log_likelihood(c.model, items))
