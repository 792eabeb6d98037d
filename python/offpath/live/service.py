"""The loop of `offpath watch`: input, the passing of time, signals and a clean end."""

import json
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from offpath import _core
from offpath.errors import InputError
from offpath.io.files import replacing
from offpath.io.settings import InputSettings
from offpath.live.decoding import Messages
from offpath.live.inbox import Feed, Inbox, Subscription, read_pipe
from offpath.live.plan import Scene
from offpath.live.replay import replay
from offpath.live.sinks.delivery import PATIENCE, Delivery
from offpath.live.tables import ObjectRows
from offpath.live.troubles import Troubles, log
from offpath.live.watcher import Watcher
from offpath.model import Model

if TYPE_CHECKING:
    from offpath.components.sink import Sink

BEAT = 0.25  # seconds between looks at the clock, the models and the recordings
STATUS_EVERY = 1.0
LONGEST_STEP = 1.0  # a longer stall of this process is not the cameras' silence


class _Stopped(BaseException):
    """A signal came before any row, so there is nothing to finish."""


class Service:
    """For the main thread. At its end, every track ends and the sinks are drained."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        sinks: "Sequence[Sink]",
        output: BinaryIO | None,
        status: Path | None,
        reading: Mapping[str, Any],
    ) -> None:
        self.stopped_by: int | None = None
        """The signal that ended it, if one did."""
        self._sinks, self._output, self._status, self._reading = sinks, output, status, reading
        self._troubles = Troubles()
        self._watcher = Watcher(scenes, self._emit, self._troubles)
        self._inbox = Inbox()
        self._deliveries: list[Delivery] = []
        self._subscriptions: list[Subscription] = []
        self._messages: list[Messages] = []
        self._began = self._status_at = time.monotonic()
        self._lag = self._worst_lag = 0.0
        self._asked_for_status = self._under_way = False

    def run(self, source: Sequence[Feed] | str, finished: bool = False) -> None:
        """Watches brokers, or a pipe or `finished` file by its path, until its end or a signal."""
        with ExitStack() as stack:
            with suppress(_Stopped):
                for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
                    stack.callback(signal.signal, number, signal.signal(number, self._on_signal))
                self._write_status()
                for last in (self._update_status, self._close_sinks, self._watcher.save):
                    stack.callback(last)
                stack.callback(self._close_sources)
                for sink in self._sinks:
                    self._deliveries.append(Delivery(sink, self._troubles))
                if not isinstance(source, str):
                    self._follow_brokers(source)
                elif finished:
                    self._replay(source)
                else:
                    self._follow_pipe(source)
            self._watcher.flush()

    def _replay(self, path: str) -> None:
        scenes = [(scene, self._watcher.model_of(scene)) for scene in self._watcher.scenes]
        for batch in replay(path, scenes, self._new_messages(), self._reading):
            self._under_way = True
            if self.stopped_by:
                break
            self._watcher.take(batch, 0)
            self._watcher.save()
            self._tell_status()

    def _follow_pipe(self, path: str) -> None:
        self._under_way = True
        read_pipe(path, self._new_messages(), self._inbox)
        self._follow()
        counters = self.counters()
        if counters["malformed"] and not any(
            counters[n] for n in ("points", "recorded", "passed_over")
        ):
            raise InputError("not one row could be read.")

    def _follow_brokers(self, feeds: Sequence[Feed]) -> None:
        cameras = list(dict.fromkeys(filter(None, (s.camera for s in self._watcher.scenes))))
        for feed in feeds:
            subscription = Subscription(feed, cameras, self._new_messages(), self._inbox)
            self._subscriptions.append(subscription)
        self._under_way = True
        for address in (each.connection.address for each in self._subscriptions):
            log.info("listening to %s on %s.", address.topic, address)
        self._follow()

    def counters(self) -> dict[str, Any]:
        counters = self._watcher.counters()
        return {
            "time": round(time.time(), 3),
            "uptime": round(time.monotonic() - self._began, 3),
            "lag": round(max(self._lag, self._worst_lag), 4),
            "connected": all(each.connection.up for each in self._subscriptions),
            "reconnects": sum(each.connection.reconnects for each in self._subscriptions),
            "waiting": sum(map(len, self._deliveries)),
            **counters,
        }

    def _follow(self) -> None:
        now, beat_at, before = 0.0, 0.0, time.monotonic()
        while not self.stopped_by:
            parcel = self._inbox.get(BEAT)
            wall = time.monotonic()
            now, before = now + min(wall - before, LONGEST_STEP), wall
            if parcel:
                for batch in parcel.open(now):
                    self._watcher.take(batch, now)
                self._lag = max(self._lag, time.monotonic() - parcel.arrived)
                if parcel.last:
                    return
            if now >= beat_at:
                beat_at = now + BEAT
                for batch in [each for source in self._messages for each in source.due(now)]:
                    self._watcher.take(batch, now)
                self._watcher.wait(now)
                self._tell_status()
        self._close_sources()
        deadline = time.monotonic() + PATIENCE / 2
        while time.monotonic() < deadline and (parcel := self._inbox.get(0.02)) and not parcel.last:
            for batch in parcel.open(now):
                self._watcher.take(batch, now)

    def _new_messages(self) -> Messages:
        scenes = self._watcher.scenes
        model = _reads_for_all([m for scene in scenes if (m := self._watcher.model_of(scene))])
        columns = dict(self._reading.get("columns", {}))
        rates = {scene.camera: scene.fps for scene in scenes}
        frames_first = "fps" in self._reading
        stored = model.settings if model else InputSettings()
        objects = ObjectRows(replace(stored, columns={**stored.columns, **columns}), frames_first)

        def new_parser() -> _core.RowParser:
            return _core.RowParser(model.core if model else None, columns, frames_first)

        self._messages.append(Messages(new_parser, objects, rates, self._troubles))
        return self._messages[-1]

    def _emit(self, lines: bytes) -> None:
        for delivery in self._deliveries:
            delivery.put(lines.splitlines(), not (self._subscriptions or self.stopped_by))
        if self._output:
            self._output.write(lines)
            self._output.flush()

    def _on_signal(self, number: int, _: object) -> None:
        if number == signal.SIGUSR1:
            self._asked_for_status = True
        else:
            self.stopped_by = number
            signal.signal(number, signal.SIG_DFL)  # a second one does not wait
            if not self._under_way:
                raise _Stopped

    def _tell_status(self) -> None:
        if self._asked_for_status:
            self._asked_for_status = False
            log.info("%s", json.dumps(self.counters()))
        if time.monotonic() >= self._status_at + STATUS_EVERY:
            self._status_at, self._worst_lag, self._lag = time.monotonic(), self._lag, 0.0
            self._update_status()

    def _update_status(self) -> None:
        try:
            self._write_status()
        except (OSError, InputError) as error:
            self._troubles.report("status", f"cannot write the counters: {error}")

    def _write_status(self) -> None:
        if self._status:
            with replacing(self._status) as draft:
                draft.write_text(json.dumps(self.counters(), indent=2) + "\n")

    def _close_sources(self) -> None:
        for subscription in self._subscriptions:
            subscription.connection.close()

    def _close_sinks(self) -> None:
        deadline = time.monotonic() + (PATIENCE if self.stopped_by else float("inf"))
        for delivery in self._deliveries:
            delivery.close(deadline)


def _reads_for_all(models: Sequence[Model]) -> Model | None:
    """One whose way of reading serves for all, since a row is read before its camera is known."""
    names = "columns", "geographic", "decimal_mark", "date_order", "time_zone"
    for name in names:
        if any(getattr(m.settings, name) != getattr(models[0].settings, name) for m in models):
            log.warning(
                'the models differ in "input.%s", so rows go by the usual names and forms. To keep '
                "each model's own, watch its cameras apart, with --cameras.",
                name,
            )
            return None
    return models[0] if models else None
