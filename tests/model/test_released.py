"""Models as each released format wrote them, with the scores that they gave. These never change."""

import json
from pathlib import Path

import pytest

import offpath
from offpath.cli import main

RELEASED = Path(__file__).with_name("released")
RELEASED_FORMATS = [1]
MODELS = sorted(RELEASED.glob("*/*.offpath"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_scores_as_it_did(path, tmp_path):
    offpath.load(path).score(path.with_name("tracks.csv")).save(tmp_path / "now.jsonl")
    then, now = (
        p.read_text().splitlines() for p in (path.with_suffix(".jsonl"), tmp_path / "now.jsonl")
    )
    assert len(then) > 0
    for old, new in zip(then, now, strict=True):
        assert json.loads(old).items() <= json.loads(new).items()


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_opens_whole(path, tmp_path):
    model = offpath.load(path)
    model.report(tmp_path / "report.html", path.with_name("tracks.csv"))
    assert (tmp_path / "report.html").stat().st_size > 0
    assert (
        offpath.load_pipeline(model.document["pipeline"]).describe().keys()
        >= model.document["pipeline"].keys()
    )


def test_released_verdicts_move_the_threshold_as_they_did(tmp_path):
    folder = RELEASED / "format-1"
    given = [folder / "default.offpath", folder / "verdicts.csv", "-o", tmp_path / "moved"]
    assert main(["feedback", *map(str, given)]) == 0
    assert offpath.load(tmp_path / "moved").false_alarm_rate == pytest.approx(0.045)


def test_every_released_format_has_a_model_here():
    assert {path.parent.name for path in MODELS} == {f"format-{n}" for n in RELEASED_FORMATS}
