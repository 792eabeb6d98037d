"""`--record`."""

import json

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
    assert len(done.ends) == len(lobby_morning)
    assert unusual.count("loitering") == 2
    assert unusual.count("normal") <= 3
