"""Formats, boxes, homographies and degrees, from the command line through a model and back."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import offpath
from offpath.cli import main
from offpath.io import write_table
from reference.grouping import as_dict
from small import FILTER, crowd

PLAIN = pd.DataFrame(crowd().columns()).sort_values("t", kind="stable")
PLAIN = PLAIN.assign(track_id=PLAIN.track_id.astype(int), x=(PLAIN.x * 64).round() / 64)
PLAIN = PLAIN.assign(y=(PLAIN.y * 64).round() / 64)  # so that boxes add up exactly
BOXES = PLAIN.assign(frame=PLAIN.t * 4, left=PLAIN.x - 1, top=PLAIN.y - 6, w=2, h=6)
BOXES = BOXES[["frame", "track_id", "left", "top", "w", "h"]]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("small.yaml").write_text(yaml.safe_dump(FILTER))
    PLAIN.to_csv("plain.csv", index=False)

    def run(line, status=0):
        assert main(shlex.split(line)) == status, capfd.readouterr().err
        return capfd.readouterr()

    return run


def final_scores(events):
    ends = (event for event in map(json.loads, events.splitlines()) if event["event"] == "end")
    return {event["track_id"]: event["score"] for event in ends}


def scores(path):
    rows = map(json.loads, Path(path).read_text().splitlines())
    return {row["track_id"]: row["score"] for row in rows}


def save_mot(path):
    BOXES.assign(frame=BOXES.frame + 1).to_csv(path, header=False, index=False)


SAVED = {
    "a.txt --format mot --fps 4": save_mot,
    "a.parquet --fps 4": BOXES.to_parquet,
    "a.jsonl.gz": lambda path: PLAIN.to_json(path, orient="records", lines=True),
    "a.csv --column x=Ost": lambda path: PLAIN.rename(columns={"x": "Ost"}).to_csv(
        path, sep=";", decimal=",", encoding="utf-16"
    ),
}


@pytest.mark.parametrize("arguments", SAVED)
def test_every_command_reads_a_file_as_fitting_did(run, arguments):
    path = arguments.split()[0]
    SAVED[arguments](path)
    run("fit plain.csv -p small.yaml -o plain")
    run("score plain plain.csv -o expected.jsonl")
    expected = scores("expected.jsonl")

    run(f"fit {arguments} -p small.yaml -o model")
    for command in (f"score model {path}", f"search model {path}", "score model plain.csv"):
        run(f"{command} -o found.jsonl")
        assert scores("found.jsonl") == expected
    assert final_scores(run(f"watch model {path}").out) == expected
    assert final_scores(run(f"watch plain {arguments}").out) == expected
    run(f"report model {path} -o report.html")
    run(f"convert {arguments} -o converted.csv")
    assert as_dict(offpath.read_tracks("converted.csv")) == as_dict(offpath.read_tracks(PLAIN))


@pytest.mark.parametrize("as_pairs", [False, True])
def test_a_homography_is_stored_and_applied_to_pixels(run, as_pairs):
    to_ground = np.array([[0.1, 0.02, -5], [0, 0.2, -10], [0, 0.001, 1]])

    def pixels(xy):
        image = np.column_stack([xy, np.ones(len(xy))]) @ np.linalg.inv(to_ground).T
        return image[:, :2] / image[:, 2:]

    corners = np.array([[0, 0], [90, 0], [0, 90], [90, 80], [30, 40]])
    np.savetxt("h.txt", np.hstack([pixels(corners), corners]) if as_pairs else to_ground)
    x, y = pixels(PLAIN[["x", "y"]].to_numpy()).T
    PLAIN.assign(x=x, y=y).to_csv("pixels.csv", index=False)
    run("fit pixels.csv --homography h.txt -p small.yaml -o model")
    run("fit plain.csv -p small.yaml -o plain")
    frame, ground = offpath.load("model").frame, offpath.load("plain").frame
    np.testing.assert_allclose(
        frame.to_scene(np.column_stack([x, y])), ground.to_scene(PLAIN[["x", "y"]]), atol=1e-6
    )
    run("score model pixels.csv -o found.jsonl")
    assert final_scores(run("watch model pixels.csv").out) == scores("found.jsonl")


def test_degrees_become_metres_even_after_converting(run):
    degrees = PLAIN.assign(x=10 + PLAIN.x / 55_800, y=60 + PLAIN.y / 111_412)  # metres a degree
    degrees.rename(columns={"x": "longitude", "y": "latitude"}).to_csv("gps.csv", index=False)
    run("convert gps.csv -o converted.csv")
    for path in ("gps.csv", "converted.csv"):
        run(f"fit {path} -p small.yaml -o model")
        frame = offpath.load("model").frame
        metres = frame.to_scene(degrees[["x", "y"]]) * frame.scale
        np.testing.assert_allclose(np.ptp(metres, axis=0), np.ptp(PLAIN[["x", "y"]], axis=0), 1e-3)
        assert frame.distance_unit == "m"
    run("score model gps.csv -o found.jsonl")
    assert final_scores(run("watch model gps.csv").out) == scores("found.jsonl")
    assert "is not a longitude and a latitude" in run("score model plain.csv", status=2).err


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (PLAIN.assign(x=PLAIN.x * 20, y=PLAIN.y * 20), "another coordinate frame"),
        (PLAIN.assign(x=PLAIN.x / 100, y=PLAIN.y / 100), "another coordinate frame"),
        (PLAIN.assign(x=PLAIN.x / 25, y=PLAIN.y / 25), "another coordinate frame"),
        (PLAIN.assign(t=PLAIN.t * 1000), "another time unit"),
        (BOXES, "--fps missing"),
        (PLAIN, None),
        (PLAIN.rename(columns={"t": "frame"}), None),
    ],
)
def test_scoring_says_when_tracks_are_in_other_units(run, table, said):
    run("fit plain.csv -p small.yaml -o model")
    table.to_csv("other.csv", index=False)
    notes = run("score model other.csv").err
    assert said in notes if said else "note" not in notes


def test_tracks_read_beforehand_take_a_frame_rate_but_not_another_anchor():
    model = offpath.fit(offpath.read_tracks(BOXES), FILTER | {"input": {"fps": 4}})
    assert (model.frame.step, model.frame.time_unit) == (1, "s")
    expected = model.score(offpath.read_tracks(PLAIN))["score"]
    np.testing.assert_array_equal(model.score(offpath.read_tracks(BOXES))["score"], expected)
    with pytest.raises(offpath.InputError, match="Read them with that anchor"):
        model.score(offpath.read_tracks(BOXES, anchor="center"))


def test_tracks_read_beforehand_keep_to_the_classes_and_the_frames_of_a_model():
    mixed = BOXES.assign(object_class=np.where(PLAIN["track_id"].astype(int) % 2, "Car", "person"))
    pipeline = FILTER | {"input": {"object_class": ["car"]}}
    with pytest.warns(offpath.OffpathWarning, match="other classes"):
        model, direct = (offpath.fit(t, pipeline) for t in (offpath.read_tracks(mixed), mixed))
    assert model.to_bytes() == direct.to_bytes()
    with pytest.warns(offpath.OffpathWarning, match="other classes|times stay frame numbers"):
        found, expected = map(model.score, (offpath.read_tracks(mixed, fps=30), mixed))
    assert found["score"].tolist() == expected["score"].tolist()


def test_two_labels_on_a_track_stop_fitting_but_not_scoring(run):
    PLAIN.assign(label=np.arange(len(PLAIN)) % 2).to_csv("two.csv", index=False)
    assert 'track "0" has two values of label' in run("fit two.csv -o m", status=2).err
    run("fit plain.csv -p small.yaml -o model")
    assert run("score model two.csv").out == run("score model plain.csv").out


def test_bad_input_leaves_the_output_and_the_inputs_alone(run):
    Path("out.csv").write_text("old")
    Path("bad.csv").write_text("track_id,t,x,y\n1,0,0,0\n1,1,?,0\n")
    said = run("convert plain.csv bad.csv -o out.csv", status=2).err
    assert said.startswith('offpath: bad.csv:3: x is "?"')
    assert Path("out.csv").read_text() == "old"
    assert "is in the input folder" in run("convert . -o plain.csv", status=2).err


def test_an_id_that_is_a_formula_is_escaped_in_scores_and_restored_by_readers(run):
    write_table("odd.csv", [dict(PLAIN.assign(track_id="=A" + PLAIN.track_id.astype(str)))])
    run("fit odd.csv -p small.yaml -o model")
    assert run("score model odd.csv").out.splitlines()[1].startswith("'=A0,")
    assert "=A0" in final_scores(run("watch model odd.csv").out)
