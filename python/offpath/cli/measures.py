"""The tables of `offpath evaluate`."""

from collections.abc import Mapping
from statistics import stdev
from typing import TYPE_CHECKING

from offpath.cli.tables import print_table

if TYPE_CHECKING:
    from offpath.evaluation.measures import Classification, Detection
    from offpath.learning.comparison import Trial


def print_detection(detection: "Detection") -> None:
    print_table(_census(detection), [], _measures(detection).items())
    levels = 0.5, 0.8, 0.9, 0.95, 0.99, 1.0
    curve = [("false alarms", *(f"{detection.false_alarms_at(level):.1%}" for level in levels))]
    print_table("ROC", ["detections", *(f"{level:.0%}" for level in levels)], curve)


def print_classification(result: "Classification") -> None:
    rows = (
        [name, *(n or "." for n in counts)]
        for name, counts in zip(result.classes, result.confusion, strict=True)
    )
    title = (
        f"Accuracy {result.accuracy:.1%} on {result.confusion.sum():,} tracks. Confusion matrix:"
    )
    print_table(title, ["true \\ said", *result.classes], rows)


def print_comparison(trials: Mapping[str, "Trial"]) -> None:
    """A column for each pipeline."""
    columns = [_column(trial) for trial in trials.values()]
    measures = dict.fromkeys(key for column in sorted(columns, key=len)[::-1] for key in column)
    rows = [[key, *(column.get(key, "") for column in columns)] for key in measures]
    rows.append(["Seconds to fit", *(f"{trial.fit_seconds:.2f}" for trial in trials.values())])
    first = next(iter(trials.values()))
    detection = next(filter(None, (t.evaluation.detection for t in trials.values())), None)
    census = _census(detection) if detection else f"{len(first.results):,} tracks"
    print_table(f"{census}, in {len(first.folds):,} folds", ["", *trials], rows)


def _column(trial: "Trial") -> dict[str, str]:
    detection, classification = trial.evaluation.detection, trial.evaluation.classification
    column = _measures(detection) if detection else {}
    aucs = [fold.detection.auc for fold in trial.folds if fold.detection]
    if len(aucs) == len(trial.folds):
        column["Standard deviation of the folds' AUCs"] = f"{stdev(aucs):.3f}"
    if classification:
        column["Activities right"] = f"{classification.accuracy:.1%}"
    return column


def _census(detection: "Detection") -> str:
    return f"{detection.normal:,} normal and {detection.unusual:,} unusual tracks"


def _measures(detection: "Detection") -> dict[str, str]:
    return {
        "AUC": f"{detection.auc:.3f}",
        **{f"  {kind}": f"{auc:.3f}" for kind, auc in detection.auc_by_kind.items()},
        "False alarms at 95% detection": f"{detection.false_alarms_at(0.95):.1%}",
        "False alarms at this threshold": f"{detection.false_alarms:.1%}",
        "Detections at this threshold": f"{detection.detections:.1%}",
    }
