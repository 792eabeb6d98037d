"""Every reading option works while a stream is still open."""

import pytest

import offpath
from live.rig import until

FORMS = {
    "time zone": ("--time-zone", "Asia/Tokyo", "id,t,x,y\n7,1970-01-01 09:00:02,15,1\n", 2),
    "date order": ("--date-order", "mdy", "id,t,x,y\n7,01/02/1970 00:00:00,15,1\n", 86_400),
    "decimal mark": ("--decimal-mark", ",", 'id,t,x,y\n7,"1,250",15,1\n', 1.25),
    "time unit": ("--time-unit", "s", "id,t,x,y\n7,3,15,1\n", 3),
    "encoding": ("--encoding", "cp1251", "id,t,x,y\n7,3,15,1\n", 3),
    "csv": ("--format", "csv", "id,t,x,y\n7,3,15,1\n", 3),
    "mot": ("--format", "mot", "oops\n5,7,14,0,2,1,0.9,-1,-1,-1\n5,8,x,0,2,1,1,1,1,1\n", 4),
    "eth": ("--format", "eth", "6 7 15 1\n", 6),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_option_does_not_wait_for_the_end_of_the_pipe(watch, model_file, form):
    option, value, text, t = FORMS[form]
    running = watch(model_file, "--timeout", 0.01, option, value)
    running.send(text)
    (end,) = until(lambda: running.of("end"))
    assert (end["track_id"], end["t"], end["x"], end["y"]) == ("7", t, 15, 1)
    assert running.finish() == 0
    assert ("2 malformed" in running.log[-1]) == (form == "mot")


def test_a_stream_may_have_another_encoding(watch, model_file):
    running = watch(model_file, "--timeout", 0.01, "--encoding", "cp1251")
    running.process.stdin.buffer.write("id,t,x,y\nёжик,3,15,1\n".encode("cp1251"))
    running.process.stdin.flush()
    assert until(lambda: running.of("end"))[0]["track_id"] == "ёжик"


def test_a_stream_goes_on_through_the_hour_that_clocks_repeat(watch, model_file):
    running = watch(model_file, "--timeout", 9999, "--time-zone", "Europe/Berlin")
    times = "01:59", "02:10", "02:50", "02:05", "02:55", "03:00"
    running.send("id,t,x,y\n" + "".join(f"7,2024-10-27 {t},15,1\n" for t in times))
    assert running.finish() == 0
    (end,) = running.of("end")
    assert end["end_t"] - end["start_t"] == 121 * 60
    assert "late" not in running.log[-1]


def test_a_false_alarm_rate_that_nothing_would_use_is_refused(run, lobby_tracks, tmp_path):
    offpath.fit(lobby_tracks[:40], "vector-fields").save(tmp_path / "labels")
    done = run(tmp_path / "labels", "-", "--false-alarm-rate", 0.1)
    assert (done.status, "no detectors" in done.log) == (2, True)
