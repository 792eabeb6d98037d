"""One scene of one camera: its monitor, its recording, and its clock while nothing comes."""

import json
from collections import Counter

from offpath import _core
from offpath.arrays import Floats
from offpath.io.settings import FRAME_RATE_UNUSED
from offpath.live.batch import Batch
from offpath.live.plan import Scene
from offpath.live.recording import Tape
from offpath.live.reloading import differ_only_in_threshold
from offpath.live.troubles import Troubles, log
from offpath.model import Model
from offpath.modelfile.mismatch import StreamSample

BACKSTOP = 300.0  # seconds, where the source says when tracks end
FAULT = b'{"event":"fault"'


class Lane:
    """Methods that can cause events return them as JSON Lines."""

    def __init__(
        self,
        scene: Scene,
        camera: str,
        model: Model | None,
        tape: Tape | None,
        signals_ends: bool,
        troubles: Troubles,
    ) -> None:
        self.scene, self.camera, self.tape = scene, camera, tape
        self.title = "-".join(filter(None, (camera, scene.group)))
        self._troubles, self._signals_ends = troubles, signals_ends
        self._prefix = f"{self.title}: " * bool(self.title)
        self._earlier: Counter[str] = Counter()  # under models that have been replaced
        self._refusals_reported = 0
        self._model: Model | None = None
        self._monitor: _core.Monitor | None = None
        self._sample: StreamSample | None = None
        self._timeout = scene.timeout or (BACKSTOP if signals_ends else None)
        if model:
            self.use(model)

    def use(self, model: Model) -> bytes:
        """A new threshold leaves live tracks as they are. With a new model they start anew."""
        scene, old, self._model = self.scene, self._model, model
        if self._monitor and old and differ_only_in_threshold(old, model):
            if old.false_alarm_rate and model.false_alarm_rate:
                rate = model.false_alarm_rate
                if scene.false_alarm_rate:
                    moved = self._monitor.false_alarm_rate * rate / old.false_alarm_rate
                    rate = min(moved, max(scene.false_alarm_rate, 0.5))
                self._monitor.false_alarm_rate = rate
                log.info("%sthe false-alarm rate is now %.3g.", self._prefix, rate)
            return b""
        lines = self.flush()
        self._earlier = self._monitored()
        self._clock = _core.StreamClock(model.frame.time_unit, model.frame.step)
        backstop = BACKSTOP if self._signals_ends else 0
        self._timeout = scene.timeout or max(model.frame.timeout, backstop)
        asked = scene.false_alarm_rate
        asked = asked if scene.rate_is_exact else model.moved_by_feedback(asked)
        self._monitor = _core.Monitor(model.core, asked or 0, self._timeout, scene.max_tracks, True)
        self._sample = StreamSample(model.frame)
        if scene.fps and model.frame.time_unit == "frames":
            self._complain(f"{FRAME_RATE_UNUSED}.")
        return lines

    def take(self, batch: Batch, now: float) -> bytes:
        scene, frame = self.scene, self._model and self._model.frame
        timed = batch.frames and not (frame and frame.time_unit == "frames")
        fps = timed and (scene.fps or (frame and frame.fps))
        t = batch.t / fps if fps else batch.t
        xy: Floats = batch.places
        if xy.shape[1] == 4:
            xy = _core.anchor_points(
                xy, scene.anchor or (frame.anchor if frame else "bottom_center")
            )
        if self.tape:
            self.tape.add(batch, t, xy, batch.frames and not fps, self._timeout)
        if not self._monitor or not self._sample:
            return b""
        if batch.restarted:
            self._monitor.flush()
        if batch.ids:
            self._clock.hear(t[-1], now)
            count = self._monitor.update(t, batch.ids, xy)
            if self._sample.wanted:
                self._complain(self._sample.add(t, batch.ids, xy))
            if not count and not batch.ended:
                return b""
        if batch.ended:
            self._monitor.end(list(batch.ended))
        return self._lines(self._monitor)

    def wait(self, now: float) -> bytes:
        """Lets the stream's clock run on from its last row, so that silence ends tracks too."""
        if not self._monitor:
            return b""
        self._report_refused(self._monitor)
        if (t := self._clock.in_silence(now)) is not None:
            self._monitor.expire(t)
        return self._lines(self._monitor)

    def flush(self) -> bytes:
        if not self._monitor or not self._sample:
            return b""
        self._report_refused(self._monitor)
        self._complain(self._sample.verdict())
        self._monitor.flush()
        return self._lines(self._monitor)

    def counters(self) -> Counter[str]:
        counters = self._monitored()
        counters["recorded"] = self.tape.rows if self.tape else 0
        return counters

    @property
    def false_alarm_rate(self) -> float | None:
        return (self._monitor and self._monitor.false_alarm_rate) or None

    def _monitored(self) -> Counter[str]:
        counters = self._earlier.copy()
        counters.update(self._monitor.counters() if self._monitor else {})
        return counters

    def _complain(self, complaint: str | None) -> None:
        if complaint:
            log.warning("%s%s", self._prefix, complaint)

    def _report_refused(self, monitor: _core.Monitor) -> None:
        refused = self._earlier["refused"] + monitor.counters()["refused"]
        if new := refused - self._refusals_reported:
            self._refusals_reported = refused
            self._troubles.report(
                "refused",
                f"{self._prefix}{self.scene.max_tracks:,} tracks are live, so {new:,} rows of "
                "others were refused. Raise --max-tracks, or max_tracks in the fleet file.",
                new,
            )

    def _lines(self, monitor: _core.Monitor) -> bytes:
        lines = monitor.take_json_lines(self.camera)
        if FAULT in lines:
            lines = b"".join(line for line in lines.splitlines(True) if self._is_news(line))
        if lines and self.scene.group:
            field = json.dumps(self.scene.group, ensure_ascii=False).encode()
            lines = lines.replace(b"}\n", b',"object_class":%s}\n' % field)
        return lines

    def _is_news(self, line: bytes) -> bool:
        """A broken plugin fails on every track. Each is marked degraded; a few are announced."""
        if not line.startswith(FAULT):
            return True
        fault = json.loads(line)
        message = f"{self._prefix}on track {fault['track_id']}, {fault['message']}"
        return self._troubles.report("faults", message)
