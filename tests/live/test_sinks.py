"""A sink that is slow or broken."""

import threading

import pytest

import offpath
from offpath.live.sinks import delivery
from offpath.live.sinks.delivery import Delivery
from offpath.live.troubles import Troubles


def event_of(kind, number):
    return offpath.Event(event=kind, t=number)


def sink_that(action, **parameters):
    class Tested(offpath.Sink):
        name = "tested"

        def send(self, events):
            action(events)

    return Tested(**parameters)


def test_events_that_failed_are_sent_again_in_order():
    got, failures, troubles = [], [OSError("down"), KeyError("bug")], Troubles()

    def flaky(events):
        if failures:
            raise failures.pop()
        got.extend(event.t for event in events)

    queue = Delivery(sink_that(flaky, events=["alert"]), troubles)
    for number in range(500):
        queue.put([event_of("alert", number), event_of("end", -1)], may_wait=False)
    queue.close(float("inf"))
    assert got == list(range(500))
    assert troubles.counts() == {"sink_failures": 2}


def test_a_full_queue_drops_ends_before_alerts_and_counts_them(monkeypatch):
    monkeypatch.setattr(delivery, "MOST_WAITING", 10)
    got, back, troubles = [], threading.Event(), Troubles()
    queue = Delivery(sink_that(lambda events: back.wait() and got.extend(events)), troubles)
    queue.put([event_of(kind, n) for kind in ("end", "alert") for n in range(8)], may_wait=False)
    back.set()
    queue.close(float("inf"))
    assert [event.event for event in got] == ["end"] * 5 + ["alert"] * 5
    assert troubles.counts() == {"undelivered": 6}


def test_input_that_can_wait_loses_nothing_to_a_slow_sink(monkeypatch):
    monkeypatch.setattr(delivery, "MOST_WAITING", 10)
    got = []
    queue = Delivery(sink_that(got.extend), Troubles())
    queue.put([event_of("end", number) for number in range(500)], may_wait=True)
    queue.close(float("inf"))
    assert len(got) == 500


def test_a_sink_that_hangs_does_not_hang_the_end(monkeypatch):
    monkeypatch.setattr(delivery, "PATIENCE", 0.05)
    back, troubles = threading.Event(), Troubles()
    queue = Delivery(sink_that(lambda events: back.wait()), troubles)
    queue.put([event_of("alert", 1)], may_wait=True)
    queue.close(float("inf"))
    back.set()
    assert troubles.counts() == {"undelivered": 1}


def test_a_sink_that_cannot_open_stops_the_start():
    class Closed(offpath.Sink):
        name = "closed"

        def open(self):
            raise KeyError("token")

    with pytest.raises(offpath.PluginError, match='"closed" failed to open'):
        Delivery(Closed(), Troubles())
