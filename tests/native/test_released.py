"""offpath-run gives the scores that Python gave when each model was released."""

import json
import subprocess

import pytest

from model.kept import (
    FIRST,
    MODELS,
    assert_kept,
    first_native_plugin,
    name_of,
    objects,
    saved_again,
)


def ends(builds, model, tracks, *options):
    header, *rows = tracks.read_text().splitlines(keepends=True)
    rows.sort(key=lambda row: float(row.split(",")[1]))
    command = [builds / "release/offpath-run", model, *options]
    lines = subprocess.check_output(command, input="".join([header, *rows]), text=True)
    events = [event for event in map(json.loads, lines.splitlines()) if event["event"] == "end"]
    return sorted(events, key=lambda event: int(event["track_id"]))


@pytest.mark.parametrize("again", [False, True], ids=["as released", "saved again"])
@pytest.mark.parametrize("path", MODELS, ids=name_of)
def test_a_released_model_scores_as_it_did(builds, path, again, tmp_path):
    model = saved_again(path, tmp_path) if again else path
    found = ends(builds, model, path.with_name("tracks.csv"))
    assert_kept(objects(path.with_suffix(".jsonl")), found)


def test_a_plugin_built_against_the_first_header_scores_as_it_did(builds, tmp_path):
    model, library = FIRST / "plugins/speeding.offpath", first_native_plugin(tmp_path)
    found = ends(builds, model, FIRST / "tracks.csv", "--plugin", library)
    assert_kept(objects(model.with_suffix(".jsonl")), found)
