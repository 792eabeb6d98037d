"""For each clause of each contract, a plugin that breaks it."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import offpath
from offpath import Mixture, Selection, TransitionTable, testing
from offpath.io import Reader, Rows
from offpath.transitions.markov import Markov

CALLS = count()
STASH = {}


class Faulty:
    """One number for each track of a batch, as `fault` spoils it, for the three kinds that run."""

    def learn(self, data):
        STASH["east"] = east = float(data.paths.xy[data.paths.offsets[:-1], 1].mean())
        return {"east": east, "luck": next(CALLS) % 7 / 100}

    def measure(self, learned, state, ticks):
        x = ticks["xy"][:, 0]
        if self.fault == "finite":
            return np.where(
                (ticks["dt"] > 0) & ~ticks["step"].any(axis=1) & (ticks["index"] < 2), np.nan, x
            )
        if self.fault == "deterministic":
            return x + learned["luck"]
        if self.fault == "independent":
            return x - x.mean()
        if self.fault == "saved":
            return x + STASH["east"]
        if self.fault == "causal":  # looks up where the track from this spot ended up last time
            for row, tick in zip(state, ticks, strict=True):
                if not row["spot"]:
                    row["spot"] = tick["xy"].sum() + 9
                    row["future"] = STASH.get(float(row["spot"]), 0)
                STASH[float(row["spot"])] = tick["xy"][1]
            return state["future"]
        return x


STATE = [("spot", "f4"), ("future", "f4"), ("value", "f4")]


class Detector(Faulty, offpath.Detector):
    name = "faulty"
    state = STATE
    fault: str | None

    def fit(self, data):
        return self.learn(data)

    def advance(self, learned, state, ticks):
        return self.measure(learned, state, ticks)


class Preprocessor(Faulty, offpath.Preprocessor):
    name = "faulty"
    state = STATE
    fault: str | None

    def fit(self, data):
        return self.learn(data)

    def apply(self, learned, state, points):
        return np.column_stack([self.measure(learned, state, points), points["xy"][:, 1]]), True


class Classifier(Faulty, offpath.Classifier):
    """Says the class of the training track that ended nearest in x."""

    name = "faulty"
    state = STATE
    fault: str | None

    def fit(self, data, labels, classes):
        shift = self.fault == "learns"
        table = np.eye(len(classes))[(labels + shift) % len(classes)]
        return {**self.learn(data), "ends": data.paths.last["xy"][:, 0].copy(), "table": table}

    def advance(self, learned, state, ticks):
        state["value"] = self.measure(learned, state, ticks)

    end = advance

    def probabilities(self, learned, state):
        weights = 1 / (1e-9 + (state["value"][:, None] - learned["ends"]) ** 2)
        return weights @ learned["table"] / weights.sum(axis=1, keepdims=True)


class Scene(offpath.SceneLearner):
    name = "faulty"
    fault: str | None

    def fit(self, points, role, data):
        spread = np.cov(points.T, bias=True) + np.eye(2) * (self.fault != "sound") * 1e-4
        mean = points.mean(axis=0) + (self.fault == "deterministic") * next(CALLS) * 1e-5
        return Mixture(
            mean[None], spread[None] / (1000 if self.fault == "covers" else 1), np.ones(1)
        )


class Transitions(Markov):
    name = "faulty"
    fault: str | None

    def fit(self, itineraries, data):
        table = super().fit(itineraries, data)
        if self.fault == "covers":
            first = itineraries.sequences[0]
            return TransitionTable.compile(
                itineraries, lambda c: {first[:2]: 1} if c == first[:1] else {}
            )
        if self.fault == "deterministic":
            return replace(table, speeds=table.speeds * np.float32(1 + next(CALLS) / 1e4))
        return replace(table, probabilities=table.probabilities / 2) if self.fault else table


class Selector(offpath.Selector):
    name = "faulty"
    fault: str | None

    def select(self, groups, validate):
        orders = [group.orders[0] for group in groups]
        return {
            None: Selection(orders),
            "sound": Selection([1] * len(groups)),
            "deterministic": Selection([g.orders[next(CALLS) % len(g.orders)] for g in groups]),
            "saved": Selection(orders, [{"cost": np.inf}]),
        }[self.fault]


def reader(fault):
    class Faulty(Reader):
        name = "faulty"
        shift = 0

        def recognises(self, file):
            return fault == "recognises" or file.start.startswith(b"a;")

        def read(self, file):
            self.shift += fault == "deterministic"
            for number, line in file.lines():
                if fault != "refuses" and line.count(";") != 3:
                    raise file.error("a row has four cells", number)
                name, t, x, y = line.split(";")
                columns = {"track_id": [name + "+" * self.shift], "t": [t], "x": [x], "y": [y]}
                yield Rows(columns if fault != "reads" else {"who": [name]})

    return Faulty()


class Sink(offpath.Sink):
    name = "faulty"
    fault: str | None

    def send(self, events):
        for event in events:
            name = event.pop("track_id") if self.fault == "preserves" else event.track_id
            STASH["sent"].append(name.splitlines()[0] if self.fault == "delivers" else name)


def source(fault):
    class Faulty(offpath.Source):
        name = "faulty"

        def recognises(self, message):
            return fault == "recognises" or message.payload.startswith(b"a;")

        def decode(self, message):
            name, t, x, y = message.payload.decode().split(";")
            name += str(next(CALLS)) * (fault == "deterministic")
            return [] if fault == "reads" else [Rows({"id": [name], "t": [t], "x": [x], "y": [y]})]

    return Faulty()


def transport(fault):
    class Faulty(offpath.Transport):
        name = "faulty"
        schemes = ("faulty",)
        connected = True

        def open(self, feed, cameras, receive):
            cut = 1 if fault == "delivers" else 0
            STASH["publish"] = lambda payload: receive("topic", "", payload[cut:])

        def close(self):
            pass

    return Faulty()


MAKERS = {
    cls.role: cls
    for cls in (Detector, Preprocessor, Classifier, Scene, Transitions, Selector, Sink)
} | {"reader": reader, "source": source, "transport": transport}


def check(role, fault, folder):
    STASH.clear()
    (folder / "sample").write_text("a;0;1;2\na;1;2;3\n")
    sent = STASH["sent"] = []
    options = {
        "reader": {"sample": folder / "sample"},
        "sink": {"received": lambda: sent},
        "source": {"messages": [b"a;0;1;2", b"a;1;2;3"]},
        "transport": {"url": "faulty://", "publish": lambda payload: STASH["publish"](payload)},
    }
    testing.check(MAKERS[role](fault=fault), **options.get(role, {}))


@pytest.mark.parametrize("role", testing.CONTRACTS)
def test_the_same_plugin_passes_without_its_fault(role, tmp_path):
    check(role, None, tmp_path)


@pytest.mark.parametrize(
    ("role", "clause"),
    [(role, clause) for role, kind in testing.CONTRACTS.items() for clause in kind.clauses],
)
def test_a_clause_fails_on_a_plugin_that_breaks_it(role, clause, tmp_path):
    with pytest.raises(testing.ContractError, match=clause) as failure:
        check(role, clause, tmp_path)
    # Knowing the future takes a memory outside the state, which the other clauses also notice.
    assert clause == "causal" or list(failure.value.breaches) == [clause]


def test_a_class_in_place_of_an_instance_is_refused():
    with pytest.raises(offpath.PluginError, match="takes an instance"):
        testing.check(Detector)
