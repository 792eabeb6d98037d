"""Watching one camera's tracks as they happen."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from offpath import _core
from offpath.arrays import Ints
from offpath.errors import InputError
from offpath.feedback import VerdictLike, adapt
from offpath.results import Results


class Event(dict[str, Any]):
    """The fields of one line of `offpath watch`, as keys and as attributes."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"this event has no field {name!r}") from None


class Monitor:
    """Holds all that is known of the live tracks. `Model.monitor` makes one.

    Threads may share it. Methods that can cause events return them, in order.
    """

    def __init__(self, core: _core.Monitor, camera: str, fitted_rate: float | None) -> None:
        self.camera = camera
        self._core = core
        self._fitted_rate = fitted_rate
        self._lock = threading.Lock()

    def update(self, t: ArrayLike, ids: ArrayLike, xy: ArrayLike) -> list[Event]:
        """One video frame: `xy` has a point, or a box as left, top, right, bottom, for each id."""
        with self._lock:
            self._core.update(t, _ids(ids), xy, False)
            return self._core.take_events(Event, self.camera)

    def end(self, ids: ArrayLike) -> list[Event]:
        """Ends these tracks now, without waiting for the timeout."""
        with self._lock:
            self._core.end(_ids(ids))
            return self._core.take_events(Event, self.camera)

    def flush(self) -> list[Event]:
        """Ends every live track."""
        with self._lock:
            self._core.flush()
            return self._core.take_events(Event, self.camera)

    def live(self) -> Results:
        """The columns of `Model.score` for the tracks in progress, as they stand now.

        One more column, `probabilities`, has each track's probability of each of `Model.classes`.
        """
        with self._lock:
            ids, columns, probabilities = self._core.status()
        return Results(
            {"track_id": np.array(ids, object), **columns, "probabilities": probabilities}
        )

    @property
    def counters(self) -> dict[str, int]:
        with self._lock:
            return self._core.counters()

    @property
    def false_alarm_rate(self) -> float:
        return self._core.false_alarm_rate

    @false_alarm_rate.setter
    def false_alarm_rate(self, rate: float) -> None:
        with self._lock:
            self._core.false_alarm_rate = rate

    def feedback(self, verdicts: Iterable[VerdictLike]) -> float:
        """Moves this monitor's threshold, as `Model.feedback` does, and returns the new rate."""
        if self._fitted_rate is None:
            raise InputError("this model has no detectors, so it has no threshold to move.")
        with self._lock:
            rate = adapt(self._core.false_alarm_rate, self._fitted_rate, verdicts)
            self._core.false_alarm_rate = rate
        return rate


def _ids(ids: ArrayLike) -> Ints | list[str]:
    array = np.asarray(ids)
    if array.dtype.kind in "iu":
        return array
    given = np.asarray(ids, object).ravel().tolist()
    return [str(int(i) if isinstance(i, float) and i.is_integer() else i) for i in given]
