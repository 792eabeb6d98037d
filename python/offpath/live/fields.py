"""Checked values from a JSON message. A fault is a ValueError that names the field."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from offpath.arrays import Floats

LONGEST_NAME = 255  # bytes, as in the core
LARGEST = 1e100  # so that no sum or product of two overflows


def name_of(value: Any, field: str) -> str:
    """An id, a camera or a class as text. Numbers that are whole are written as integers."""
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) in (str, int) and 0 < len((text := str(value)).encode()) <= LONGEST_NAME:
        return text
    raise ValueError(f"{field} is {value!r:.40}, not an integer or 1 to {LONGEST_NAME} bytes")


def numbers_of(values: list[Any], width: int, field: str) -> Floats:
    """With the shape (rows, width)."""
    try:
        array = np.array(values, float).reshape(len(values), width)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{field} must be numbers, not {values!r:.60}") from None
    if not (abs(array) < LARGEST).all():
        raise ValueError(f"{field} has a value that is missing, NaN or too large")
    return array


def seconds_of(value: Any, field: str, zone: str | None = None, per_second: float = 1) -> float:
    """A number, or an ISO date, which is in UTC unless it says otherwise.

    As in CSV, a date must have an offset if the model's files were read in another `zone`.
    """
    problem = "neither a number nor an ISO date"
    try:
        if isinstance(value, str) and ":" in value:
            moment = datetime.fromisoformat(value)
            if moment.tzinfo or zone in (None, "UTC"):
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            problem = "and a stream knows no time zones. Add the offset, as in +01:00"
        elif abs(seconds := float(value) / per_second) < LARGEST:
            return seconds
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{field} is {value!r:.40}, {problem}")
