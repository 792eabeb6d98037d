"""The monitor's clock and its alerts, seen through a detector whose evidence is a track's y."""

import copy

import numpy as np
import pytest

import offpath
from offpath.modelfile.packing import pack
from small import tracks_of, walk, watch


class Height(offpath.Detector):
    name = "height"
    findings = (
        offpath.Finding("high", "{{moved}} {0:distance} in {1:duration} at {2:speed}, {3:percent}"),
    )

    def advance(self, learned, state, ticks):
        step = np.hypot(*ticks["step"].T)
        return offpath.Evidence(
            ticks["xy"][:, 1], figures=[step, ticks["dt"], step / ticks["dt"], 0.25]
        )


def fitted(**sections):
    lanes = tracks_of([walk([(0, y), (100, y)], 21) for y in np.linspace(0, 10, 200)])
    pipeline = {
        "detectors": {"height": {}},
        "clock": {"tick": 2, "timeout": 1000},
        "alerts": {"quiet": 3},
    }
    return offpath.fit(lanes, pipeline | sections, registry=offpath.Registry(Height))


@pytest.fixture(scope="module")
def model():
    return fitted(input={"distance_unit": "m"})


def one_track(t, x, y=0):
    return offpath.Tracks.from_arrays(
        np.zeros(len(t), int), t, np.column_stack(np.broadcast_arrays(x, y))
    )


def test_ticks_count_from_the_first_point_and_come_with_the_next(model):
    trace = model.trace(one_track([10.5, 11, 13, 18.5, 19], [0, 5, 25, 80, 85]))
    np.testing.assert_allclose(trace.ticks["age"], [0, 1, 2, 3, 4, 4.25])
    np.testing.assert_allclose(
        model.frame.to_input(trace.ticks["xy"])[:, 0], [0, 20, 40, 60, 80, 85], atol=1e-4
    )
    assert list(trace.t) == [10.5, 13, 18.5, 18.5, 18.5, 19]


def test_catching_up_after_a_gap_is_bounded(model):
    ticks = model.trace(one_track([0, 990], [0, 100])).ticks
    assert len(ticks) <= 66
    assert ticks["dt"].sum() == 495


@pytest.mark.filterwarnings("ignore:left out 1 of 4 rows")
def test_of_distant_points_with_the_same_time_the_first_is_used(model):
    assert not model.score(one_track([0, 2, 2, 4], 0, [0, 0, 99, 0]))["unusual"][0]
    assert model.score(one_track([0, 2, 2, 4], 0, [0, 99, 0, 0]))["unusual"][0]


def test_a_long_gap_starts_a_new_piece_and_the_row_spans_all_pieces(model):
    track = one_track([0, 2, 2000, 2002, 5000, 5002], 0, [0, 0, 50, 50, 5, 5])
    ends = [(e.start_t, e.end_t, e.unusual) for e in watch(model, track) if e.event == "end"]
    assert ends == [(0, 2, False), (2000, 2002, True), (5000, 5002, False)]
    (row,) = model.score(track).rows()
    assert (row["start_t"], row["alert_t"], row["end_t"]) == (0, 2002, 5002)


def test_a_silent_track_ends_when_other_rows_pass_its_timeout(model):
    monitor = model.monitor()
    assert monitor.update(0, ["a"], [[0, 0]]) == monitor.update(1000, ["b"], [[0, 0]]) == []
    assert [(e.event, e.track_id) for e in monitor.update(1001, ["b"], [[0, 0]])] == [("end", "a")]


@pytest.mark.parametrize(("calm", "times"), [(2, [4]), (6, [4, 24])])
def test_an_incident_alerts_once_and_a_quiet_spell_rearms(model, calm, times):
    y = [0, 0, *[50] * 4, *[0] * calm, *[40] * 3, 0]
    alerts = [
        e.t for e in watch(model, one_track(2.0 * np.arange(len(y)), 0, y)) if e.event == "alert"
    ]
    assert alerts == times


def test_a_reason_gives_its_figures_in_the_users_units(model):
    alert = watch(model, one_track([0, 2], [0, 30], [0, 40]))[0]
    assert (alert.kind, alert.reason) == ("high", "{moved} 50 m in 2 s at 25 m/s, 25%")


def test_raising_the_rate_in_a_running_monitor_alerts_on_evidence_already_seen(model):
    monitor = model.monitor()
    assert monitor.update([0, 2], [1, 1], [[0, 9], [0, 9]]) == []
    monitor.false_alarm_rate = 0.2
    assert [e.event for e in monitor.update(4, [1], [[0, 0]])] == ["alert"]


def test_a_box_counts_as_its_foot_point(model):
    def score(place):
        monitor = model.monitor()
        monitor.update([0, 2], [1, 1], [place, place])
        return monitor.flush()[-1].score

    assert score([10, -30, 20, 8]) == score([15, 8]) > score([15, -11])


def test_a_homography_is_applied_by_the_monitor():
    flipped = fitted(input={"homography": [[1, 0, 0], [0, -1, 0], [0, 0, 1]]})
    assert list(
        flipped.score(tracks_of([walk([(0, y), (9, y)]) for y in (50, -50)]))["unusual"]
    ) == [False, True]


def test_a_row_that_is_not_finite_is_refused_and_changes_nothing(model):
    monitor = model.monitor()
    with pytest.raises(offpath.InputError, match=r"track b .* NaN"):
        monitor.update(0, ["a", "b"], [[0, 0], [np.nan, 0]])
    assert monitor.flush() == []


@pytest.mark.parametrize("steps", [{"despike": {}}, {"despike": {}, "again": {"use": "despike"}}])
@pytest.mark.parametrize(
    ("y", "kept", "t"),
    [
        ([0, 0, 0, 0.4, 0, 0], [0, 0, 0, 0, 0, 0], 4),  # a glitch
        ([0, 0, 0, 0.4, 0.8, 1.2], [0, 0, 0, 0.4, 0.8, 1.2], 4),  # a swerve
        ([0, 0, 0, 0.1, 0.2, 0.3], [0, 0, 0, 0.1, 0.2, 0.3], 3),  # too slight to doubt
    ],
)
def test_a_doubtful_point_waits_for_the_next_to_show_what_it_was(steps, y, kept, t):
    model = fitted(preprocess=steps, clock={"tick": 1})
    document = copy.deepcopy(model.document)
    for entry in document["preprocessors"]:
        entry["learned"] |= {"hiccup": 0.002, "jump": 0.01}
    model = offpath.Model.from_bytes(pack(document), offpath.Registry(Height))
    trace = model.trace(one_track(np.arange(6), 5.0 * np.arange(6), y))
    np.testing.assert_allclose(model.frame.to_input(trace.ticks["xy"])[:6, 1], kept, atol=1e-4)
    assert trace.t[3] == t
