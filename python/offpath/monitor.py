"""Watching one camera's tracks as they happen."""

import threading
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from offpath import _core
from offpath.arrays import Ints
from offpath.errors import InputError, OffpathWarning
from offpath.geometry.frame import CoordinateFrame
from offpath.io.detections import tracked_boxes
from offpath.io.settings import InputSettings
from offpath.io.times import time_of
from offpath.modelfile.mismatch import StreamSample
from offpath.policy.feedback import VerdictLike, adapt
from offpath.results import Event, Results


class Monitor:
    """Holds all that is known of the live tracks. `Model.monitor` makes one.

    Threads may share it. Methods that can cause events return them, in order.
    """

    def __init__(
        self,
        core: _core.Monitor,
        camera: str,
        frame: CoordinateFrame,
        settings: InputSettings,
        fitted_rate: float | None,
    ) -> None:
        self.camera = camera
        self._core, self._settings, self._fitted_rate = core, settings, fitted_rate
        self._sample = StreamSample(frame)
        self._lock = threading.Lock()

    def update(
        self, t: Any = None, ids: Any = None, xy: ArrayLike | None = None, *, frame: Any = None
    ) -> list[Event]:
        """Takes one video frame, in any of these forms:

            update(t, ids, xy)              xy has a point, or left, top, right, bottom, for each id
            update(t, detections)           supervision's Detections, or Ultralytics' Results
            update(ids, xy, frame=n)        a frame number in place of the time
            update(detections, frame=n)

        `t` is a number or a datetime. It, or `frame`, may also have a value for each id. A frame
        with no ids lets time pass.
        """
        if frame is not None:
            if t is not None:
                if xy is not None and ids is not None:
                    raise InputError("give a time or a frame number, not both.")
                ids, xy = t, xy if ids is None else ids
            t = self._time_of(frame)
        if t is None or ids is None:
            raise InputError("give a time and tracks, as in update(t, ids, xy).")
        if not isinstance(t, float | int):
            t = _times(t, self._settings.time_zone)
        if xy is None:
            ids, xy = tracked_boxes(ids, self._settings.object_class)
        ids = _ids(ids)
        with self._lock:
            count = self._core.update(t, ids, xy)
            if self._sample.wanted:
                _warn(self._sample.add(t, ids, xy))
            return self._core.take_events(Event, self.camera) if count else []

    def _time_of(self, frame: ArrayLike) -> ArrayLike:
        if fps := self._settings.fps:
            return frame / fps if isinstance(frame, int) else np.divide(frame, fps)
        if self._settings.time_unit != "frames":
            raise InputError(
                "this model knows no frame rate. Give one, as in model.monitor(fps=25), or, if "
                "it was fitted on frame numbers, pass them as t."
            )
        return frame

    def end(self, ids: ArrayLike | Iterable[Any]) -> list[Event]:
        """Ends these tracks now, without waiting for the timeout."""
        with self._lock:
            self._core.end(_ids(ids))
            return self._core.take_events(Event, self.camera)

    def flush(self) -> list[Event]:
        """Ends every live track."""
        with self._lock:
            self._core.flush()
            _warn(self._sample.verdict())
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


def _warn(complaint: str | None) -> None:
    if complaint:
        warnings.warn(complaint, OffpathWarning, stacklevel=3)


def _times(t: Any, zone: str | None) -> ArrayLike:
    array = np.asarray(t)
    if array.dtype.kind in "iuf":
        return array
    return np.reshape([time_of(moment, zone) for moment in array.flat], array.shape)


def _ids(ids: Any) -> Ints | list[str]:
    array = np.asarray(ids)
    if array.dtype.kind in "iu":
        return array if array.ndim == 1 else array.ravel()
    if not array.ndim and array.dtype == object and isinstance(ids, Iterable):
        ids = list(ids)  # a set, a mapping or a generator, which NumPy takes for one value
    given = np.asarray(ids, object).ravel().tolist()
    return [i if type(i) is str else _spelt(i) for i in given]


def _spelt(name: object) -> str:
    if name is None or name != name:
        raise InputError(f"a track's id is {name}. Leave out what the tracker has given no id.")
    if isinstance(name, bytes):
        return name.decode()
    return str(int(name) if isinstance(name, float | np.floating) and name.is_integer() else name)
