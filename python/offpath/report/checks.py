"""How well a model keeps its promises: calibration, sweeps, ROC and confusion."""

from typing import Any

import numpy as np

from offpath.evaluation.measures import Detection, evaluate, known_normal
from offpath.evaluation.rate_check import check_rates
from offpath.modelfile.compiled import CompiledModel
from offpath.modelfile.document import untyped
from offpath.results import Results
from offpath.tracks import Tracks

ROC_CELLS = 1000  # along each axis; finer steps of the curve cannot be seen


def model_checks(model: CompiledModel) -> dict[str, Any]:
    """What training alone shows."""
    training, classifier = model.training, model.sections.classifier
    fields = classifier.learned.get("selection") if classifier else None
    return {
        "held_out": untyped(training.rate_check),
        "region_sweeps": training.selections,
        "field_sweep": fields if isinstance(fields, dict) and "sweep" in fields else None,
    }


def truth_checks(model: CompiledModel, tracks: Tracks, results: Results) -> dict[str, Any]:
    """What the tracks' own truth and labels show."""
    if not {"truth", "label"} & set(tracks.attributes):
        return {}
    evaluation, checks = evaluate(results, tracks), {}
    p_values = results["p_value"][known_normal(tracks)]
    if model.false_alarm_rate and len(p_values):
        checks["given"] = untyped(
            check_rates(p_values, model.training.held_out, model.false_alarm_rate)
        )
        checks["given"]["broke_rules"] = int(np.count_nonzero(p_values == 0))
    if evaluation.detection:
        checks["detection"] = _detection(evaluation.detection)
    if labelling := evaluation.classification:
        checks["classification"] = {
            "classes": labelling.classes,
            "confusion": labelling.confusion.tolist(),
            "accuracy": labelling.accuracy,
        }
    return checks


def _detection(detection: Detection) -> dict[str, Any]:
    return {
        "normal": detection.normal,
        "unusual": detection.unusual,
        "auc": detection.auc,
        "auc_by_kind": list(detection.auc_by_kind.items()),
        "false_alarms": detection.false_alarms,
        "detections": detection.detections,
        "roc": (np.unique((detection.roc * ROC_CELLS).round(), axis=0) / ROC_CELLS).tolist(),
    }
