"""Holding a model's results against what is known of the tracks."""

from dataclasses import dataclass

import numpy as np

from offpath.arrays import Flags, Floats, Ints, Texts
from offpath.errors import InputError
from offpath.results import Results
from offpath.tracks import Tracks

NORMAL = ("normal", "false", "no", "0")  # in any letter case; any other truth is a kind of unusual
NOTHING_KNOWN = (
    'there is nothing to evaluate against. Detectors need a "truth" column with both "normal" and '
    'other values, and a classifier needs a "label" column.'
)


@dataclass(frozen=True, eq=False)
class Detection:
    normal: int
    unusual: int
    auc: float
    auc_by_kind: dict[str, float]
    false_alarms: float
    """The share of normal tracks flagged at the model's threshold."""
    detections: float
    """The share of unusual tracks flagged at the model's threshold."""
    roc: Floats
    """Rows of the share of normal and of unusual tracks flagged, as the threshold falls."""
    unusual_p_values: Floats
    """Sorted."""

    def false_alarms_at(self, detection_rate: float = 0.95) -> float:
        """The least share of normal tracks flagged along with that share of unusual ones."""
        return float(self.roc[np.argmax(self.roc[:, 1] >= detection_rate - 1e-12), 0])

    def rate_for(self, detection_rate: float) -> float:
        """The lowest false-alarm setting that flags that share of these unusual tracks."""
        needed = self.unusual_p_values[
            max(int(np.ceil(detection_rate * self.unusual - 1e-9)), 1) - 1
        ]
        if needed >= 1:
            raise InputError(
                f"no threshold flags {detection_rate:.0%} of these tracks without "
                "flagging everything."
            )
        return max(float(needed), 1e-12)


@dataclass(frozen=True, eq=False)
class Classification:
    classes: list[str]
    confusion: Ints
    """Counts, by true class and then by the class that was said."""

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each part is None where the tracks or the model lack what it needs."""

    detection: Detection | None
    classification: Classification | None


def evaluate(results: Results, tracks: Tracks) -> Evaluation:
    """`results` has a row for each of `tracks`, in order. An empty truth or label is left out."""
    truth, labels = column(tracks, "truth"), column(tracks, "label")
    normal, unusual = known_normal(tracks), known_unusual(tracks)
    can_detect = normal.any() and unusual.any() and np.isfinite(results["score"]).all()
    labelled = (labels != "") & (results["label"] != "") & ~unusual
    return Evaluation(
        _detection(results, truth, normal, unusual) if can_detect else None,
        _classification(labels[labelled], results["label"][labelled]) if labelled.any() else None,
    )


def column(tracks: Tracks, attribute: str) -> Texts:
    return tracks.attributes.get(attribute, np.full(len(tracks), "", object))


def known_normal(tracks: Tracks) -> Flags:
    return np.array([value.strip().lower() in NORMAL for value in column(tracks, "truth")], bool)


def known_unusual(tracks: Tracks) -> Flags:
    unusual: Flags = (column(tracks, "truth") != "") & ~known_normal(tracks)
    return unusual


def _detection(results: Results, truth: Texts, normal: Flags, unusual: Flags) -> Detection:
    def auc(chosen: Flags) -> float:
        false_alarms, detections = _roc(scores[normal], scores[chosen]).T
        return float(np.trapezoid(detections, false_alarms))

    scores = results["score"]
    return Detection(
        normal=int(normal.sum()),
        unusual=int(unusual.sum()),
        auc=auc(unusual),
        auc_by_kind={kind: auc(truth == kind) for kind in sorted(set(truth[unusual]))},
        false_alarms=float(results["unusual"][normal].mean()),
        detections=float(results["unusual"][unusual].mean()),
        roc=_roc(scores[normal], scores[unusual]),
        unusual_p_values=np.sort(results["p_value"][unusual]),
    )


def _roc(normal: Floats, unusual: Floats) -> Floats:
    """Not scikit-learn's, whose import takes longer than a small evaluation or report."""
    falling = np.append(np.inf, np.union1d(normal, unusual)[::-1])
    flagged = [(len(s) - np.sort(s).searchsorted(falling)) / len(s) for s in (normal, unusual)]
    return np.column_stack(flagged)


def _classification(true: Texts, said: Texts) -> Classification:
    classes = sorted(
        {*true, *said}, key=lambda name: (len(name) if name.isdigit() else np.inf, name)
    )
    codes = {name: code for code, name in enumerate(classes)}
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, ([codes[name] for name in true], [codes[name] for name in said]), 1)
    return Classification(classes, confusion)
