"""The measures of `evaluate`, held against scikit-learn's."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

import offpath
from offpath.evaluation.measures import evaluate
from small import write_csv


def test_curves_with_ties_and_confusion_are_those_of_scikit_learn():
    random, count = np.random.default_rng(0), 200
    truth = random.choice(["normal", "normal", "fast", "slow"], count)
    label, said = random.choice(["a", "b", "c"], (2, count)).astype(object)
    score = random.integers(0, 9, count) + 2.0 * (truth == "fast")
    ids, normal = np.arange(count), truth == "normal"
    tracks = offpath.Tracks.from_arrays(ids, ids, np.zeros((count, 2)), truth=truth, label=label)
    columns = {"score": score, "p_value": 1 / (1 + score), "unusual": score > 7, "label": said}
    found = evaluate(offpath.Results({"track_id": tracks.ids, **columns}), tracks)

    curve = metrics.roc_curve(~normal, score, drop_intermediate=False)
    assert found.detection.roc == pytest.approx(np.column_stack(curve[:2]))
    assert found.detection.auc == pytest.approx(metrics.roc_auc_score(~normal, score))
    fast = metrics.roc_auc_score(~normal[truth != "slow"], score[truth != "slow"])
    assert found.detection.auc_by_kind["fast"] == pytest.approx(fast)
    confusion = metrics.confusion_matrix(label[normal], said[normal])
    assert found.classification.confusion.tolist() == confusion.tolist()


def test_evaluating_and_reporting_leave_scikit_learn_alone(tmp_path, lobby_model, lobby_morning):
    lobby_model.save(tmp_path / "m")
    write_csv(tmp_path / "t.csv", lobby_morning)
    script = """import sys, offpath
model = offpath.load("m")
assert model.evaluate("t.csv").detection
model.report("r.html", "t.csv")
assert "sklearn" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
