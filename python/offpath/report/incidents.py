"""The tracks that alerted, each with all that a replay of it needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from offpath import _core
from offpath.arrays import Floats, Ints, offsets_of
from offpath.modelfile.compiled import CompiledModel
from offpath.tracks import Tracks

MOST_POINTS, MOST_TICKS = 160, 120  # in one replay; a longer one is thinned


@dataclass(frozen=True, eq=False)
class Incident:
    """One piece of a track. An id that comes back after the timeout may have several."""

    summary: dict[str, Any]
    """Its row of a scores table, and the track's own attributes under `given`."""
    alerts: list[dict[str, Any]]
    t: Floats
    xy: Floats
    """In the input's coordinates."""
    tick_t: Floats
    scores: Floats
    """What was held against the threshold at each tick."""
    p_values: Floats
    channels: Floats
    """Shape (ticks, channels): the score that each channel's evidence would give alone."""


class Incidents:
    """Those of some tracks, worst first."""

    def __init__(self, model: CompiledModel, tracks: Tracks, jobs: int) -> None:
        self._tracks = tracks
        self._found = found = _core.explain(model.core, tracks, jobs)
        self._alerts = offsets_of(found["alert_counts"])
        self._ticks = offsets_of(found["tick_counts"])
        self._weighed = found["weighed"].reshape(-1, 2 + len(model.channels))
        self._order = np.argsort(-found["pieces"]["score"], kind="stable")

    def __len__(self) -> int:
        return len(self._order)

    @property
    def times(self) -> Floats:
        """When each first alerted."""
        times: Floats = self._found["pieces"]["alert_t"]
        return times

    def worst(self, count: int) -> Iterator[Incident]:
        return map(self._incident, self._order[:count].tolist())

    def _incident(self, piece: int) -> Incident:
        tracks, found = self._tracks, self._found
        track = found["track"][piece]
        summary = {name: column.item(piece) for name, column in found["pieces"].items()}
        summary["track_id"] = tracks.ids[track]
        summary["given"] = {name: values[track] for name, values in tracks.attributes.items()}
        # While an alert is being raised, the track's last time is the alert's.
        alerts = [
            {
                "t": found["alerts"]["end_t"].item(row),
                "kind": found["alerts"]["kind"][row],
                "reason": found["alerts"]["reason"][row],
            }
            for row in range(*self._alerts[piece : piece + 2])
        ]
        alert_times = [alert["t"] for alert in alerts]

        rows = slice(*tracks.offsets[track : track + 2])
        t, xy = tracks.t[rows], tracks.xy[rows]
        rows = slice(t.searchsorted(summary["start_t"]), t.searchsorted(summary["end_t"], "right"))
        t, xy = t[rows], xy[rows]
        points = _thinned(t, MOST_POINTS, alert_times)

        rows = slice(*self._ticks[piece : piece + 2])
        tick_t, weighed = found["t"][rows], self._weighed[rows]
        ticks = _thinned(tick_t, MOST_TICKS, alert_times)
        firsts = np.append(0, ticks[:-1] + 1)  # a kept tick has the worst of those skipped for it
        highest = np.maximum.reduceat(weighed, firsts)
        p_values = np.minimum.reduceat(weighed[:, 1], firsts)
        return Incident(
            summary,
            alerts,
            t[points],
            xy[points],
            tick_t[ticks],
            highest[:, 0],
            p_values,
            highest[:, 2:],
        )


def _thinned(t: Floats, most: int, alert_times: list[float]) -> Ints:
    """Evenly spaced rows, with the first, the last, and the last at each alert."""
    if len(t) <= most:
        return np.arange(len(t))
    spaced = np.linspace(0, len(t) - 1, most).round().astype(int)
    return np.union1d(spaced, t.searchsorted(alert_times, "right") - 1)
