"""What time it is in a stream that has fallen silent."""

from offpath import _core
from offpath.frame import Frame

GRACE = 1.0  # seconds of silence that do not count, for jitter on the way here
FASTEST = 25.0  # steps a second, so that a pause in a fast replay is not taken for an age


class StreamClock:
    """Runs on from the last row. Frame numbers run at the pace at which they have been coming."""

    def __init__(self, frame: Frame) -> None:
        self._per_second = _core.units_in_a_second(frame.time_unit)
        self._fastest = FASTEST * frame.step
        self._first: tuple[float, float] | None = None
        self._t = self._heard_at = 0.0

    def hear(self, t: float, now: float) -> None:
        """`t` is the stream's time, and `now` is ours, in seconds."""
        if self._first is None or t < self._first[0]:
            self._first = t, now
        self._t, self._heard_at = t, now

    def in_silence(self, now: float) -> float | None:
        """The stream's time, or None while it speaks for itself."""
        if self._first is None or (silence := now - self._heard_at - GRACE) <= 0:
            return None
        elapsed = self._heard_at - self._first[1]
        measured = (self._t - self._first[0]) / elapsed if elapsed > GRACE else self._fastest
        return self._t + silence * (self._per_second or min(measured, self._fastest))
