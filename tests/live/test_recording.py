"""`--record`."""

import json
import resource
import subprocess
import sys

import numpy as np
import pytest

import offpath
from live.rig import csv_of
from live.vendors import frigate
from offpath.cli import main


def record(watch, target, text):
    running = watch("--record", target, "-")
    running.send(text)
    assert running.finish() == 0, running.log


def test_a_recording_needs_no_model_and_loses_nothing(watch, tmp_path, morning, lobby_morning):
    record(watch, tmp_path / "week", csv_of(morning))
    tracks = offpath.read_tracks(tmp_path / "week")
    assert [name.partition("@")[0] for name in tracks.ids] == list(lobby_morning.ids)
    assert np.array_equal(tracks.t, lobby_morning.t)
    assert np.array_equal(tracks.xy, lobby_morning.xy)


def test_ids_stay_unique_across_restarts_and_a_power_cut(watch, tmp_path):
    def visit(start, x):
        return [("=1", start + step / 10, x, step) for step in range(20)]

    target = tmp_path / "week.csv"
    # The tracker restarts with its clock at 0, and later with its clock running on.
    record(watch, target, csv_of(visit(0, 1) + visit(0, 2) + visit(500, 3) + visit(0, 4)))
    with target.open("a") as file:
        file.write("half a ro")
    record(watch, target, csv_of(visit(0, 1)))
    tracks = offpath.read_tracks(target)
    assert np.diff(tracks.offsets).tolist() == [20] * 5
    assert all(name.startswith("=1@") for name in tracks.ids)
    assert "\n=" not in target.read_text()


def test_a_first_step_that_is_far_too_short_does_not_shred_the_recording(watch, tmp_path):
    rows = [(1, 0, 0, 0), (1, 0.001, 0, 0)] + [
        (n, 50 * n + t, 0, t) for n in (1, 2) for t in range(20)
    ]
    record(watch, tmp_path / "week.csv", csv_of(rows))
    assert np.diff(offpath.read_tracks(tmp_path / "week.csv").offsets)[-1] == 20


def test_a_camera_cannot_name_a_file_outside_the_folder(watch, tmp_path):
    rows = [(1, 0, 0, 0, camera) for camera in ("..", "../out", "/abs", "a" * 255, "hall")]
    record(watch, tmp_path / "in" / "week", csv_of(rows, "track_id,t,x,y,camera"))
    files = list(tmp_path.rglob("*.csv"))
    assert [file.parent.parent for file in files] == [tmp_path / "in" / "week"] * 5


def test_another_file_is_not_appended_to(run, model_file, tmp_path):
    (tmp_path / "mine.csv").write_text("a,b\n1,2")
    done = run(model_file, "-", "--record", tmp_path / "mine.csv")
    assert (done.status, (tmp_path / "mine.csv").read_text()) == (2, "a,b\n1,2")


def frigate_messages(tracks):
    """As Frigate samples: by distance, with a word when someone has stood for ten seconds."""
    messages = []
    for number in range(len(tracks)):
        track, path, still, name = tracks[number], [], False, f"1700.{number}-x"
        for t, point in zip(track.t.tolist(), (track.xy / [30, 18]).round(4).tolist(), strict=True):
            if not path or np.hypot(*np.subtract(point, path[-1][0])) >= 0.057:
                path, still = [*path, [point, t]], False
                messages.append(frigate("update", path, id=name))
            elif t - path[-1][1] > 10 and not still:
                still = True
                messages.append(frigate("update", path, id=name, frame_time=t, stationary=True))
        messages.append(frigate("end", path, id=name, frame_time=t, stationary=still))
    messages.sort(key=lambda message: message["after"]["frame_time"])
    return "".join(json.dumps(message) + "\n" for message in messages)


@pytest.mark.filterwarnings("ignore::offpath.OffpathWarning")
def test_record_then_fit_then_watch_finds_who_loiters_before_frigate(
    watch, run, tmp_path, lobby_tracks, lobby_morning, capfd
):
    record(watch, tmp_path / "week", frigate_messages(lobby_tracks))
    assert main(["fit", str(tmp_path / "week" / "lobby"), "-o", str(tmp_path / "m")]) == 0
    capfd.readouterr()
    (tmp_path / "today.jsonl").write_text(frigate_messages(lobby_morning))
    done = run(tmp_path / "m", tmp_path / "today.jsonl")
    truth = lobby_morning.attributes["truth"]
    unusual = [truth[int(end["track_id"][5:-2])] for end in done.ends if end["unusual"]]
    # Frigate says nothing of a still object, and one that sets off another way is a new piece.
    assert len({end["track_id"] for end in done.ends}) == len(lobby_morning)
    assert unusual.count("loitering") == 2
    assert unusual.count("normal") <= 3


def test_all_that_came_with_a_point_is_saved(watch, tmp_path):
    header = "id,t,x1,y1,x2,y2,class,conf,timestamp"
    record(
        watch,
        tmp_path / "a.csv",
        csv_of([(7, 3, 1, 2, 5, 4, "car", 0.5, "2024-03-01T00:00Z")], header),
    )
    tracks = offpath.read_tracks(tmp_path / "a.csv")
    assert (tracks.xy.tolist(), tracks.boxes.tolist()) == ([[3, 4]], [[1, 2, 5, 4]])
    assert (tracks.confidence[0], tracks.clock[0]) == (0.5, 1_709_251_200)
    assert (tracks.attributes["object_class"][0], tracks.t[0]) == ("car", 3)


def test_degrees_stay_degrees(watch, tmp_path):
    record(watch, tmp_path / "a.csv", csv_of([(7, 0, 11.5, 48.1)], "id,t,lon,lat"))
    tracks = offpath.read_tracks(tmp_path / "a.csv")
    assert (tracks.settings.geographic, tracks.xy.tolist()) == (True, [[11.5, 48.1]])


@pytest.mark.parametrize("target", ["week", "week.csv"])
def test_boxes_can_follow_points_in_one_recording(watch, tmp_path, target):
    record(watch, tmp_path / target, csv_of([(7, 0, 1, 2)]))
    record(watch, tmp_path / target, csv_of([(8, 1, 1, 2, 5, 4)], "id,t,x1,y1,x2,y2"))
    tracks = offpath.read_tracks(tmp_path / target)
    assert sorted(tracks.xy.tolist()) == [[1, 2], [3, 4]]
    assert (tracks.boxes is not None) == (target == "week")


def test_a_flickering_class_is_recorded_as_it_is_judged(run, tmp_path):
    labels = {
        "car": ["dog", "dog"] + ["car"] * 50,
        "dog": ["car"] + ["dog"] * 51,
        "cat": ["cat"] * 52,
    }
    rows = [(name, t, t, 0, said[t]) for t in range(52) for name, said in labels.items()]
    (tmp_path / "in.csv").write_text(csv_of(rows, "id,t,x,y,class"))
    assert (
        run("--record", tmp_path / "a.csv", tmp_path / "in.csv", "--object-class", "car").status
        == 0
    )
    tracks = offpath.read_tracks(tmp_path / "a.csv", object_class="car")
    assert ([name[:3] for name in tracks.ids], len(tracks.t)) == (["car"], 52)
    assert "cat" not in (tmp_path / "a.csv").read_text()


def test_a_full_disk_leaves_whole_rows_and_true_counts(tmp_path, morning):
    (tmp_path / "in.csv").write_text(csv_of(morning[:50]))
    command = [sys.executable, "-m", "offpath", "watch", "--record", "a.csv", "in.csv"]

    def summary():
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3500, 3500))  # noqa: E731
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, preexec_fn=limit)
        return done.stderr.decode().splitlines()[-1]

    assert summary() == "50 recorded."
    assert summary().endswith(" 0 alerts, 50 unrecorded.")
    assert len(offpath.read_tracks(tmp_path / "a.csv").t) == 50


@pytest.mark.filterwarnings("ignore::offpath.OffpathWarning")
def test_a_recording_that_is_cut_anywhere_gives_its_whole_rows(watch, tmp_path):
    record(
        watch,
        tmp_path / "a.csv",
        csv_of([(7, t, 12.5, 67.25, "hall") for t in range(2)], "id,t,x,y,camera"),
    )
    whole = (tmp_path / "a.csv").read_bytes()
    (tmp_path / "b.csv").write_bytes(whole.replace(b"7@", b"8@"))
    for size in range(len(whole)):
        (tmp_path / "a.csv").write_bytes(whole[:size])
        tracks = offpath.read_tracks(tmp_path)
        assert tracks.xy.tolist() == [[12.5, 67.25]] * (2 + max(whole[:size].count(b"\n") - 1, 0))


def test_a_track_that_loses_its_vote_is_not_recorded_as_the_class_it_began_with(run, tmp_path):
    labels = ["car"] * 20 + ["dog"] * 60
    (tmp_path / "in.csv").write_text(
        csv_of([(7, t, t, 0, c) for t, c in enumerate(labels)], "id,t,x,y,class")
    )
    run("--record", tmp_path / "a.csv", tmp_path / "in.csv", "--object-class", "car")
    assert list(offpath.read_tracks(tmp_path / "a.csv").attributes["object_class"]) == ["dog"]
