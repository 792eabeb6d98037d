"""Noticing tracks that plainly come from another camera, coordinate frame or clock."""

import warnings

import numpy as np

from offpath.errors import OffpathWarning
from offpath.frame import Frame
from offpath.tracks import Tracks

LEAST_TRACKS = 5  # fewer may simply be unusual
SAMPLE = 5_000
FACTOR = 5  # a lower frame rate, or slower traffic, stays within this


def warn_of_mismatch(frame: Frame, tracks: Tracks) -> None:
    if message := mismatch(frame, tracks):
        warnings.warn(message, OffpathWarning, stacklevel=3)


def mismatch(frame: Frame, tracks: Tracks) -> str | None:
    sign = _sign(frame, tracks) if len(tracks) >= LEAST_TRACKS else None
    return sign and f"{sign} Their scores mean little."


def _sign(frame: Frame, tracks: Tracks) -> str | None:
    rows = np.unique(np.linspace(0, len(tracks.t) - 1, SAMPLE).astype(int))
    xy = frame.to_scene(tracks.xy[rows])
    advice = "Are they in another coordinate frame or unit, or from another camera?"
    if (outside := np.mean(np.abs(xy).max(axis=1) > 0.75)) > 0.5:
        return f"{outside:.0%} of these tracks' points lie outside the learned scene. {advice}"
    if (extent := np.ptp(xy, axis=0).max()) < 0.02 and np.abs(xy).max() > 0.25:
        return (
            f"These tracks cover {extent:.2%} of the width of the scene that was learned. {advice}"
        )

    rows = rows[~np.isin(rows, tracks.offsets)]
    steps = tracks.t[rows] - tracks.t[rows - 1]
    if not (steps > 0).any():
        return None
    step = np.median(steps[steps > 0])
    duration = np.median(tracks.t[tracks.offsets[1:] - 1] - tracks.t[tracks.offsets[:-1]])
    # Another frame rate changes only the step, and fragments only the duration.
    ratios = step / frame.step, duration / frame.duration
    if min(ratios) > FACTOR or max(ratios) < 1 / FACTOR:
        return (
            f"These tracks last about {duration:.3g} with a point every {step:.3g}, where "
            "the model "
            f"learned {frame.duration:.3g} and {frame.step:.3g} {frame.time_unit}. Is t in another "
            "time unit, or is --fps missing?"
        )
    return None
