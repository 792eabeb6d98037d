"""The two experiments of the vector-fields paper, rebuilt: the modified BIC beside every choice."""

import numpy as np

import offpath
from benchmarks.measure import Figure
from classification.simulated import as_tracks, mall, steps_through, straight_and_spread
from offpath.classifiers.field_learning import FieldLearner
from offpath.classifiers.vector_fields import VectorFields, validator
from offpath.selectors.discriminative import Exhaustive, ModifiedBic

NOISES = 1, 5, 10, 20
REPEATS = 5
SELECTORS = {
    "modified_bic": ModifiedBic(),
    "gamma 0.1 to 0.9": ModifiedBic(gammas=tuple(np.arange(1, 10) / 10)),
    "exhaustive": Exhaustive(),
}


def run():
    repeats = [np.random.default_rng(seed) for seed in range(REPEATS)]
    for noise in NOISES:
        yield from figures(f"5.1, noise x{noise}", [as_in_paper(noise, rng) for rng in repeats])
    scenes = [
        (
            as_tracks(*straight_and_spread(100, rng)),
            [as_tracks(*straight_and_spread(500, rng, noise)) for noise in NOISES],
        )
        for rng in repeats
    ]
    outcomes = zip(*(through_fit(*scene) for scene in scenes), strict=True)
    for noise, outcome in zip(NOISES, outcomes, strict=True):
        yield from figures(f"5.1 by fit, noise x{noise}", outcome)
    yield from figures("5.2", [through_fit(mall(60, rng), [mall(300, rng)])[0] for rng in repeats])


def as_in_paper(noise, rng):
    """The selection set is as noisy as the test set, which `fit` cannot arrange."""
    learn, choose, test = (
        steps_through(straight_and_spread(count, rng, level)[0])
        for count, level in ((100, 1), (100, noise), (500, noise))
    )
    settings = VectorFields()
    learner = FieldLearner.scaled_to(learn, settings.grid, settings.smoothness)
    groups = [
        settings.group(name, learner, learn[np.arange(100) + 100 * code], [code])
        for code, name in enumerate(("straight", "spread"))
    ]
    validate, judge = (
        validator(groups, steps, np.repeat([0, 1], len(steps) // 2), 1) for steps in (choose, test)
    )
    chosen = {name: selector.select(groups, validate) for name, selector in SELECTORS.items()}
    return {
        name: (choice.record(groups), 1 - judge(choice.orders).errors / len(test))
        for name, choice in chosen.items()
    }


def through_fit(train, tests):
    outcomes = [{} for _ in tests]
    for name, selector in SELECTORS.items():
        pipeline = {"extends": "vector-fields", "classifier": {"selector": selector.describe()}}
        model = offpath.fit(train, pipeline)
        selection = model.document["classifier"]["learned"]["selection"]
        for outcome, test in zip(outcomes, tests, strict=True):
            outcome[name] = selection, model.evaluate(test).classification.accuracy
    return outcomes


def figures(title, outcomes):
    accuracy = {name: 100 * np.mean([each[name][1] for each in outcomes]) for name in SELECTORS}
    print(f"{title}: orders of {', '.join(outcomes[0]['exhaustive'][0]['groups'])}")
    for name in SELECTORS:
        records = [each[name][0] for each in outcomes]
        orders = " ".join("".join(map(str, record["orders"])) for record in records)
        tried = max(len(record["sweep"]) for record in records)
        least = round(accuracy["exhaustive"] - 1, 2) if name == "modified_bic" else None
        yield Figure(f"  {name}, {tried} tried, chose {orders}", accuracy[name], "% right", least)
