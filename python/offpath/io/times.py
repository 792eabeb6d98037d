"""A moment, as a caller may give it, on the clock of `Tracks.t`."""

import math
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import TypeAlias

import numpy as np

from offpath.errors import InputError

Moment: TypeAlias = float | str | date | np.datetime64


def time_of(moment: Moment, zone: str | None) -> float:
    """A number as it is, and a date as epoch seconds. A date with no zone is in `zone`, or UTC."""
    with suppress(TypeError, ValueError):
        if isinstance(moment, np.timedelta64):
            moment = float(moment / np.timedelta64(1, "s"))
        if not isinstance(moment, date | np.datetime64) and not math.isnan(t := float(moment)):
            return t
    try:
        dated = datetime.fromisoformat(str(moment))
    except ValueError:
        raise InputError(
            f'"{moment}" is neither a value of t nor a date such as 2026-03-01T08:00+01:00.'
        ) from None
    if zone and not dated.tzinfo:
        from zoneinfo import ZoneInfo

        dated = dated.replace(tzinfo=ZoneInfo(zone))
    return dated.replace(tzinfo=dated.tzinfo or UTC).timestamp()
