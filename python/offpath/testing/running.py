"""The contracts of what runs in the monitor: detectors, preprocessors and classifiers.

The plugin runs in the real engine, so these hold alike for Python, native and built-in ones.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np

from offpath.arrays import Floats, owners
from offpath.evaluation.measures import column
from offpath.model import Model
from offpath.modelfile.trace import Trace
from offpath.testing import probes
from offpath.testing.contract import SMALL_SCENE, FittedContract, Idle, require
from offpath.testing.probes import Walks
from offpath.tracks import Tracks

Outputs: TypeAlias = dict[str, Floats]
"""By track: rows of the time, and then what the plugin gave at that time."""

ROUNDING = 1e-4  # of the largest output: BLAS sums in another order for another batch size


class RunningContract(FittedContract):
    clauses: ClassVar[tuple[str, ...]] = (
        "finite",
        "deterministic",
        "causal",
        "independent",
        "saved",
    )

    def outputs(self, model: Model, tracks: Tracks) -> Outputs:
        raise NotImplementedError

    def run(self, walks: Walks, model: Model | None = None) -> Outputs:
        tracks = probes.as_tracks(walks, self.tracks, self.model.frame.step)
        return self.outputs(model or self.model, tracks)

    @cached_property
    def walks(self) -> Walks:
        return probes.varied(self.tracks)

    def finite(self) -> None:
        """It neither raises nor gives NaN on awkward tracks. The engine names one that does."""
        self.run({**self.walks, **probes.awkward(self.tracks, self.model.frame)})

    def deterministic(self) -> None:
        first = self.run(self.walks)
        _same(first, self.run(self.walks), "when it is run again. Keep what changes in `state`")
        again = self.run(self.walks, self.fit(self.tracks, jobs=2))
        _same(first, again, "after another fit with the same seed. Draw from `data.rng()`")

    def causal(self) -> None:
        """What it says of a track so far does not depend on where the track goes next."""
        for name, walk in self.walks.items():
            middle = len(walk) // 2
            turned = np.concatenate([walk[:middle], walk[middle::-1]])
            # After the first run, a plugin that remembers whole tracks knows this one's future.
            _, *runs = (self.run({name: each})[name] for each in (walk, turned, walk))
            first, second = (rows[rows[:, 0] < middle * self.model.frame.step] for rows in runs)
            _same({name: first}, {name: second}, "when only its later points change", ROUNDING)

    def independent(self) -> None:
        together = self.run(self.walks)
        alone = {name: self.run({name: walk})[name] for name, walk in self.walks.items()}
        advice = "without the other tracks. Treat each row of a batch on its own"
        _same(together, alone, advice, ROUNDING)

    def saved(self) -> None:
        """All that it learned is in the model file, and none of it elsewhere."""
        model = self.fit(self.tracks)
        before, file = self.run(self.walks, model), model.to_bytes()
        some = self.tracks[np.arange(len(self.tracks)) % 4 > 0]
        self.fit(replace(some, xy=some.xy[::-1].copy()))
        after = self.run(self.walks, Model.from_bytes(file, self.registry))
        advice = "after saving, another fit and loading. Return all that is learned from `fit`"
        _same(before, after, advice)


class DetectorContract(RunningContract):
    def sections(self) -> dict[str, Any]:
        needed = {"scene": SMALL_SCENE, "transitions": "markov"} if self.plugin.needs else {}
        return {**needed, "detectors": {self.plugin.name: self.plugin}}

    def outputs(self, model: Model, tracks: Tracks) -> Outputs:
        """Whether the track has alerted is there too, since a rule need give no evidence."""
        trace, alert_t = model.trace(tracks), model.score(tracks)["alert_t"]
        alerted = trace.t >= alert_t[trace.track[owners(trace.offsets)]]
        return _by_track(tracks, trace, np.column_stack([trace.evidence, alerted]))


class PreprocessorContract(RunningContract):
    def sections(self) -> dict[str, Any]:
        return {"preprocess": {self.plugin.name: self.plugin}, "detectors": {"idle": Idle()}}

    def outputs(self, model: Model, tracks: Tracks) -> Outputs:
        trace = Trace.record(model.core, tracks, 1, every_point=True)
        return _by_track(tracks, trace, trace.ticks["xy"])


class ClassifierContract(RunningContract):
    clauses = (*RunningContract.clauses, "learns")

    def sections(self) -> dict[str, Any]:
        return {"classifier": self.plugin}

    def outputs(self, model: Model, tracks: Tracks) -> Outputs:
        monitor, ids = model.monitor(strict=True), tracks.ids[owners(tracks.offsets)]
        rows = defaultdict(list)
        for t in np.unique(tracks.t):
            present = ids[tracks.t == t]
            monitor.update(t, present, tracks.xy[tracks.t == t])
            live = monitor.live()
            for name, probabilities in zip(live["track_id"], live["probabilities"], strict=True):
                if name in present:
                    rows[name].append([t, *probabilities])
        monitor.flush()
        return {name: np.array(found) for name, found in rows.items()}

    def learns(self) -> None:
        """It labels its own training tracks better than the commonest label would."""
        labelled = self.tracks[column(self.tracks, "label") != ""]
        labels = labelled.attributes["label"]
        right = np.mean(self.model.score(labelled)["label"] == labels)
        guess = np.unique(labels, return_counts=True)[1].max() / len(labels)
        require(
            right > guess,
            f"it labels {right:.0%} of its training tracks rightly, and a guess gets {guess:.0%}. "
            "Are its columns in the order of `classes`?",
        )


def _by_track(tracks: Tracks, trace: Trace, values: Floats) -> Outputs:
    rows, track = np.column_stack([trace.t, values]), trace.track[owners(trace.offsets)]
    return {name: rows[track == index] for index, name in enumerate(tracks.ids)}


def _same(first: Outputs, second: Outputs, when: str, tolerance: float = 0) -> None:
    for name, rows in first.items():
        slack = tolerance * np.abs(rows).max(axis=0, initial=0)
        require(
            rows.shape == second[name].shape and (np.abs(rows - second[name]) <= slack).all(),
            f"its results for the {name} differ {when}.",
        )
