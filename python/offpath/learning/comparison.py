"""Several pipelines, fitted and judged on the same folds."""

import re
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from offpath.arrays import Flags, Ints
from offpath.errors import InputError
from offpath.evaluation.measures import (
    NOTHING_KNOWN,
    Evaluation,
    column,
    evaluate,
    known_normal,
    known_unusual,
)
from offpath.io import read_tracks
from offpath.learning.fitting import fit
from offpath.modelfile.progress import progress_bar
from offpath.pipeline.loading import PipelineLike, load_pipeline
from offpath.plugins.registry import Registry
from offpath.results import Results
from offpath.tracks import Tracks

Folds: TypeAlias = int | Literal["loo"]


@dataclass(frozen=True, eq=False)
class Trial:
    """How one pipeline did."""

    evaluation: Evaluation
    """Over all folds together."""
    folds: list[Evaluation]
    results: Results
    """Each judged track's row, from the model that did not see it, and its `fold`."""
    fit_seconds: float
    """For one fold, on average."""


def compare(
    tracks: Tracks | Any,
    pipelines: Mapping[str, PipelineLike],
    folds: Folds = 5,
    *,
    false_alarm_rate: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    registry: Registry | None = None,
    progress: bool = False,
    **reading: Any,
) -> dict[str, Trial]:
    """Cross-validates each pipeline against the tracks' `truth` and `label`.

    `tracks` may be anything that `read_tracks` takes, which each pipeline then reads by its own
    `input` section and `reading`. "loo" leaves out one normal track at a time.
    """
    registry = registry or Registry()
    checked = {name: load_pipeline(given, registry) for name, given in pipelines.items()}
    if not checked:
        raise InputError("there are no pipelines to compare.")
    views: dict[str, Tracks] = {}
    for name, pipeline in checked.items():
        alike = [views[other] for other in views if checked[other].input == pipeline.input]
        if alike:
            views[name] = alike[0]
        elif isinstance(tracks, Tracks):
            views[name] = tracks.under(replace(pipeline.input, anchor=tracks.settings.anchor))
        else:
            views[name] = read_tracks(tracks, settings=pipeline.input, registry=registry, **reading)
    first = next(iter(views.values()))
    if not all(np.array_equal(view.ids, first.ids) for view in views.values()):
        raise InputError("the pipelines' input sections give different tracks. Make them agree.")
    fold_of, unusual = assign_folds(first, folds, seed), known_unusual(first)
    held_out = [np.flatnonzero(fold_of == fold) for fold in range(fold_of.max() + 1)]

    trials: dict[str, Trial] = {}
    with progress_bar(progress) as advance:
        for name, pipeline in checked.items():
            view, parts, seconds = views[name], [], 0.0
            with _speaking_of(name):
                for fold, held in enumerate(held_out):
                    advance(name, (len(trials) + fold / len(held_out)) / len(checked))
                    began = time.perf_counter()
                    model = fit(
                        view[(fold_of != fold) & ~unusual],
                        pipeline,
                        false_alarm_rate=false_alarm_rate,
                        seed=seed,
                        jobs=jobs,
                        registry=registry,
                    )
                    seconds += time.perf_counter() - began
                    parts.append(model.score(view[held], jobs))
            trials[name] = _pooled(view, held_out, parts, seconds / len(held_out))
    return trials


def assign_folds(tracks: Tracks, folds: Folds, seed: int = 0) -> Ints:
    """Each track's fold; -1 for one with neither truth nor label, which is only learned from.

    Every kind of truth and every label is dealt evenly among the folds.
    """
    normal, unusual = known_normal(tracks), known_unusual(tracks)
    labels = column(tracks, "label")
    judged: Flags = normal | unusual | (labels != "")
    if not (normal.any() and unusual.any()) and len(set(labels[~unusual]) - {""}) < 2:
        raise InputError(NOTHING_KNOWN)
    most = int(np.count_nonzero(judged & ~unusual))
    count = most if folds == "loo" else folds
    if not 2 <= count <= most:
        raise InputError(f"{most:,} normal tracks cannot be split into {count:,} folds.")
    strata = np.unique(column(tracks, "truth") + "\n" + labels, return_inverse=True)[1]
    order = np.lexsort((np.random.default_rng(seed).random(len(tracks)), strata, unusual))
    order = order[judged[order]]
    fold_of = np.full(len(tracks), -1)
    fold_of[order] = np.arange(len(order)) % count
    return fold_of


def _pooled(
    tracks: Tracks, held_out: Sequence[Ints], parts: list[Results], seconds: float
) -> Trial:
    rows, joined = np.concatenate(held_out), Results.join(parts)
    folds = np.repeat(np.arange(len(held_out)), [len(held) for held in held_out])
    results = Results({**joined, "fold": folds})[np.argsort(rows)]
    # Different models' scores are on different scales. Their p-values are not.
    by_rarity = np.column_stack([-results["p_value"], results["score"]])
    ranks = np.unique(by_rarity, axis=0, return_inverse=True)[1].ravel()
    ranked = Results({**results, "score": np.where(np.isnan(results["score"]), np.nan, ranks)})
    each = [evaluate(part, tracks[held]) for held, part in zip(held_out, parts, strict=True)]
    return Trial(evaluate(ranked, tracks[np.sort(rows)]), each, results, seconds)


@contextmanager
def _speaking_of(name: str) -> Iterator[None]:
    """Puts a pipeline's name to its errors and warnings, and gives each warning once."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    for warning in {re.sub(r"\d", "", str(w.message)): w for w in caught}.values():
        warnings.warn(f"{name}: {warning.message}", warning.category, stacklevel=4)
