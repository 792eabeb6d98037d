"""Comparing pipelines on the same folds."""

import csv
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import offpath
from offpath import lobby
from offpath.cli import main
from offpath.io import write_table
from offpath.learning import comparison
from offpath.learning.comparison import assign_folds

ALERTS = {"folds": 2, "false_alarm_rate": 0.1}
PIPELINES = {name: {"detectors": {name: {}}, "alerts": ALERTS} for name in ("pace", "dwell")}


@pytest.fixture(scope="module")
def tracks():
    return lobby.simulate(90, 3, seed=4)


@pytest.fixture
def lessons(monkeypatch):
    """The ids that each fit learned from."""
    seen = []

    def fit(tracks, *arguments, **options):
        seen.append(set(tracks.ids))
        return offpath.fit(tracks, *arguments, **options)

    monkeypatch.setattr(comparison, "fit", fit)
    return seen


@pytest.fixture
def folder(tracks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("week.csv", [tracks.columns()])
    for name, pipeline in PIPELINES.items():
        Path(f"{name}.yaml").write_text(str(pipeline))


def test_pipelines_learn_from_the_same_normal_tracks_and_never_from_those_they_judge(
    tracks, lessons
):
    trials = offpath.compare(tracks, PIPELINES, 3)
    assert lessons[:3] == lessons[3:]
    normal, results = (
        set(tracks.ids[tracks.attributes["truth"] == "normal"]),
        trials["pace"].results,
    )
    assert list(results["track_id"]) == list(tracks.ids)
    for fold, learned in enumerate(lessons[:3]):
        assert learned == normal - set(results["track_id"][results["fold"] == fold])
    pace, dwell = (trial.evaluation.detection.auc_by_kind for trial in trials.values())
    assert pace["running"] > 0.95 > dwell["running"]
    assert dwell["loitering"] > 0.95


def test_each_kind_of_track_is_dealt_evenly_and_the_seed_decides_how(tracks):
    fold_of = assign_folds(tracks, 3)
    for kind in set(tracks.attributes["truth"]):
        assert np.ptp(np.bincount(fold_of[tracks.attributes["truth"] == kind], minlength=3)) <= 1
    assert (assign_folds(tracks, 3) == fold_of).all()
    assert (assign_folds(tracks, 3, seed=1) != fold_of).any()


def test_leave_one_out_holds_out_one_normal_track_and_always_learns_from_unmarked_ones(
    tracks, lessons
):
    truth = tracks.attributes["truth"].copy()
    normal = np.flatnonzero(truth == "normal")
    truth[normal[4:]] = ""
    trial = offpath.compare(
        replace(tracks, attributes={"truth": truth}), {"p": PIPELINES["pace"]}, "loo"
    )["p"]
    left_out = [set(tracks.ids[normal]) - learned for learned in lessons]
    assert sorted(left_out, key=min) == [{name} for name in sorted(tracks.ids[normal[:4]])]
    assert (trial.evaluation.detection.normal, trial.evaluation.detection.unusual) == (4, 18)


def test_a_classifier_is_compared_beside_detectors(tracks):
    pipelines = {"fields": {"classifier": {"use": "vector_fields"}}, "pace": PIPELINES["pace"]}
    fields, pace = (trial.evaluation for trial in offpath.compare(tracks, pipelines, 2).values())
    assert (fields.detection, pace.classification) == (None, None)
    assert fields.classification.confusion.sum() == 90
    assert fields.classification.accuracy > 0.8


def test_a_warning_is_given_once_with_its_pipelines_name(tracks):
    with pytest.warns(offpath.OffpathWarning, match=r"^pace: \d+ tracks are too few") as caught:
        offpath.compare(tracks, {"pace": PIPELINES["pace"]}, 4, false_alarm_rate=0.001)
    assert len(caught) == 1


@pytest.mark.usefixtures("folder")
def test_the_command_gives_one_table_and_one_plot(capsys):
    Path("dwell.yaml").rename("_$x^$.yaml")  # matplotlib would hide this name, or fail to parse it
    pipelines = ["pace.yaml", "_$x^$.yaml"]
    arguments = ["-p", pipelines[0], "-p", pipelines[1], "--roc", "roc.csv", "--plot", "roc.svg"]
    assert main(["evaluate", "week.csv", "--folds", "3", *arguments]) == 0
    title, header, _, aucs, *_ = capsys.readouterr().out.splitlines()
    assert title == "90 normal and 18 unusual tracks, in 3 folds"
    assert header.split() == pipelines
    with Path("roc.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for name, auc in zip(pipelines, aucs.split()[1:], strict=True):
        x, y = np.array(
            [(r["false_alarms"], r["detections"]) for r in rows if r["pipeline"] == name], float
        ).T
        assert f"{np.trapezoid(y, x):.3f}" == auc
        assert f"{name} (AUC {auc})" in Path("roc.svg").read_text()


@pytest.mark.usefixtures("folder")
def test_a_model_is_evaluated_and_tuned(tracks, capsys):
    offpath.fit(lobby.simulate(60), PIPELINES["pace"]).save("model")
    options = ["--detection-rate", "0.5", "-o", "tuned", "--plot", "roc.png"]
    assert main(["evaluate", "model", "week.csv", *options]) == 0
    detection = offpath.load("tuned").evaluate(tracks).detection
    assert f"AUC {detection.auc:.3f}" in " ".join(capsys.readouterr().out.split())
    assert detection.detections == 0.5
    assert Path("roc.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("week.csv", "or TRACKS... with -p"),
        ("model week.csv --folds 3", "or TRACKS... with -p"),
        ("week.csv -p pace.yaml --folds some", 'or "loo"'),
        ("week.csv -p pace.yaml --folds 1", "cannot be split into 1 folds"),
        ("week.csv -p pace.yaml --folds 91", "90 normal tracks cannot be split"),
        ("week.csv -p pace.yaml -p defualt", 'Did you mean "default"'),
        ("week.csv -p pace.yaml --detection-rate 0.9", "Leave out -p"),
        ("week.csv -p pace.yaml --plot roc.gif", "must end in one of"),
        ("week.csv -p pace.yaml --plot roc.png", 'offpath\'s "plot" extra'),
        ("week.csv -p pace.yaml --roc pace.yaml", "is also an input"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_fitted(
    arguments, message, lessons, capsys, monkeypatch
):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["evaluate", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not lessons


def test_tracks_with_nothing_to_judge_by_are_refused(tracks):
    with pytest.raises(offpath.InputError, match="nothing to evaluate against"):
        offpath.compare(replace(tracks, attributes={}), PIPELINES)
