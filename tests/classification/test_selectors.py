from collections import Counter

import numpy as np
import pytest

import offpath
from classification.simulated import as_tracks, straight_and_spread
from offpath.classifiers import vector_fields
from offpath.classifiers.field_learning import FieldLearner
from offpath.components.selector import Candidate, Group, Selection, Selector, Validation
from offpath.errors import InputError, PluginError
from offpath.plugins.registry import Registry
from offpath.selectors.discriminative import Exhaustive, ModifiedBic


def groups_with(*likelihoods):
    """Order m has 10 m parameters, so mu log mu is 23.0, 59.9 and 102.0."""

    def group(values):
        return Group("", [1, 2, 3], 1, lambda m, _: Candidate(None, values[m - 1], 10 * m, 1), None)

    return [group(values) for values in likelihoods]


def errors(table):
    return lambda orders: Validation(table.get(tuple(orders), 50), 100)


def selecting(selector):
    return {"extends": "vector-fields", "classifier": {"selector": selector}}


def selection_of(model):
    return model.document["classifier"]["learned"]["selection"]


def test_each_gamma_takes_the_orders_with_the_least_criterion():
    groups = groups_with([0, 5, 6], [0, 15, 25])  # changes at 0.047, 0.271 and at 0.475, 0.813
    sweep = (
        ModifiedBic(gammas=(0.04, 0.05, 0.28, 0.48, 0.81, 0.82)).select(groups, errors({})).sweep
    )
    assert [row["orders"] for row in sweep] == [[3, 3], [2, 3], [1, 3], [1, 2], [1, 2], [1, 1]]


@pytest.mark.parametrize("data", [1e-3, 1, 1e6])
def test_placed_gammas_meet_every_choice_whatever_the_amount_of_data(data):
    groups = groups_with(data * np.array([0, 5, 6]), data * np.array([0, 15, 25]))
    sweep = ModifiedBic().select(groups, errors({})).sweep
    assert [row["orders"] for row in sweep] == [[3, 3], [2, 3], [1, 3], [1, 2], [1, 1]]


def test_many_classes_still_take_nine_classifications():
    groups = groups_with(*([0, 10 * n, 11 * n] for n in range(1, 30)))
    sweep = ModifiedBic().select(groups, errors({})).sweep
    assert len(sweep) == 9
    assert (sweep[0]["orders"], sweep[-1]["orders"]) == ([3] * 29, [1] * 29)


@pytest.mark.parametrize("selector", [ModifiedBic, Exhaustive])
@pytest.mark.parametrize(("complexity", "orders"), [("tie_break", [2, 3]), ("added", [1, 2])])
def test_complexity_breaks_ties_or_is_added(selector, complexity, orders):
    validate = errors({(3, 3): 4, (2, 3): 4, (1, 2): 5})
    chosen = selector(complexity=complexity).select(groups_with([0, 5, 6], [0, 15, 25]), validate)
    assert chosen.orders == orders
    assert [row["orders"] for row in chosen.sweep if row["chosen"]] == [orders]


def test_exhaustive_refuses_too_many_combinations_before_fitting():
    groups = groups_with(*[[0, 1, 2]] * 15)
    with pytest.raises(InputError, match=r"14,348,907 combinations.*limit is 100,000"):
        Exhaustive().select(groups, errors({}))
    assert not any(group.fitted for group in groups)


@pytest.mark.parametrize("selector", [ModifiedBic, Exhaustive])
def test_mixtures_are_refused_as_they_classify_nothing(selector):
    with pytest.raises(InputError, match="Use bic here"):
        selector().select(groups_with([0, 1, 2]), None)


def test_each_candidate_is_fitted_once_and_scored_once(shoppers, monkeypatch):
    calls = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: calls.update([name]) or real(*a))

    count(FieldLearner, "fit")
    count(vector_fields, "log_likelihoods")
    model = offpath.fit(shoppers, selecting({"use": "exhaustive"}))
    assert len(selection_of(model)["sweep"]) == 27
    assert calls == {"fit": 9, "log_likelihoods": 9}


def test_the_sweep_classifies_as_well_as_every_combination(shoppers, strangers, published):
    everything = offpath.fit(shoppers, selecting({"use": "exhaustive"}))
    swept, best = (m.evaluate(strangers).classification.accuracy for m in (published, everything))
    assert len(selection_of(published)["sweep"]) <= 9
    assert swept >= max(best - 0.01, 0.95)


def test_plain_bic_gives_more_fields_to_the_class_that_has_more():
    tracks = as_tracks(*straight_and_spread(400, np.random.default_rng(0)))
    fields = offpath.fit(tracks, selecting({"use": "bic"})).activities
    assert len(fields["straight"].fields) == 1 < len(fields["spread"].fields)


class HalfAndHalf(Selector):
    """As a third party might write one."""

    name = "half_and_half"

    def select(self, groups, validate):
        def held_out(group, order):
            items = np.arange(group.size)
            return group.score(group.fit(order, items[::2]), items[1::2])

        return Selection([max(g.orders[:3], key=lambda m: held_out(g, m)) for g in groups])


def test_a_plugin_selector_serves_mixtures_and_fields(shoppers):
    pipeline = selecting({"use": "half_and_half"})
    pipeline["scene"] = {"use": "gmm_regions", "selector": {"use": "half_and_half"}}
    model = offpath.fit(shoppers, pipeline, registry=Registry(HalfAndHalf))
    assert len(model.regions.of(offpath.Role.ENTRY)) == 3
    assert len(model.activities["passing"].fields) > 1


def test_a_selector_that_chooses_no_candidate_is_named(shoppers):
    class Greedy(Selector):
        name = "greedy"

        def select(self, groups, validate):
            return Selection([7] * len(groups))

    with pytest.raises(PluginError, match='"greedy" returned'):
        offpath.fit(shoppers, selecting({"use": "greedy"}), registry=Registry(Greedy))
