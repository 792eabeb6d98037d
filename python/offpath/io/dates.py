"""Dates and clock times as seconds since 1970, with no guess about day and month."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta

import numpy as np

from offpath.arrays import Floats
from offpath.errors import InputError
from offpath.io.origin import Origin, quoted
from offpath.io.rows import BadCell

DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CLOCK = re.compile(
    r"(?:^|[\sT_,])(\d{1,2}):(\d\d)(?::(\d\d))?(?:[.,](\d+))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([./-])\s?(\d\d?)\2\s?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4})([./-])(\d\d?)\2(\d\d?)")
_NAMED_MONTH = re.compile(
    r"(?:[a-z]+,?\s+)??(?:(\d\d?)\.?[\s-]+([a-z]{3,9})|([a-z]{3,9})\.?\s+(\d\d?))[.,]?[\s-]+"
    r"(\d{4}|\d\d)",
    re.IGNORECASE,
)


def is_clock(text: str) -> bool:
    return _CLOCK.match(text.strip()) is not None


def find_date_order(texts: Iterable[str]) -> str | None:
    """The order that the first day past the 12th shows."""
    for match in filter(None, map(_DAY_AND_MONTH.match, texts)):
        if max(int(match[1]), int(match[3])) > 12:
            return "dmy" if int(match[1]) > 12 else "mdy"
    return None


class Calendar:
    """Reads the dates of one file, which share an order of day and month."""

    def __init__(self, source: Origin, every_date: Callable[[], Iterable[str]]) -> None:
        self._settings = source.settings
        self._order: str | None = None
        if "date_order" in source.given:
            self._order = source.settings.date_order
        self._every_date = every_date
        self._days: dict[str, int] = {}
        self._zoned: bool | None = None
        self._shifts: dict[float, float] = {}
        self.undated = False
        """Whether some time had no date, so that midnight cannot be told."""

    def seconds(self, text: str) -> float:
        """Raises ValueError with the rest of a sentence about the cell."""
        text = text.strip()
        try:
            local, offset = self._read_iso(text) or self._read_local(text)
        except (ValueError, OverflowError) as error:
            found = f"is {quoted(text)}" if text else "is empty"
            raise ValueError(f"{found}{error if isinstance(error, _Open) else _NO_DATE}") from None
        if self._settings.time_zone:
            return local - (self._shift(local) if offset is None else offset)
        if self._zoned is (offset is None):
            raise ValueError(
                f"is {quoted(text)}, but only some times in this file have a time zone. "
                "Give --time-zone for the others."
            )
        self._zoned = offset is not None
        return local - (offset or 0)

    def from_local(self, local: Floats) -> Floats:
        """For a column of datetimes with no zone."""
        if not self._settings.time_zone:
            return local
        _, first, codes = np.unique(local // 900, return_index=True, return_inverse=True)
        shifts = np.empty(len(first))
        for code, row in enumerate(first):
            try:
                shifts[code] = self._shift(local[row])
            except ValueError as error:
                raise BadCell(row, str(error)) from None
        return local - shifts[codes]

    def _shift(self, local: float) -> float:
        """The zone's lead over UTC. It changes only on a quarter of an hour."""
        if (quarter := local // 900) not in self._shifts:
            from zoneinfo import ZoneInfo

            moment = _EPOCH + timedelta(seconds=local)
            zone = ZoneInfo(self._settings.time_zone or "UTC")
            shift = zone.utcoffset(moment)
            if shift is None or shift != zone.utcoffset(moment.replace(fold=1)):
                raise ValueError(
                    f"is {moment}, which {zone} skips or repeats as its clocks change. "
                    "Write times with their offset, or in UTC."
                )
            self._shifts[quarter] = shift.total_seconds()
        return self._shifts[quarter]

    @staticmethod
    def _read_iso(text: str) -> tuple[float, float | None] | None:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return None
        if moment.tzinfo is None:
            return (moment - _EPOCH).total_seconds(), None
        return (moment - _EPOCH.replace(tzinfo=UTC)).total_seconds(), 0.0

    def _read_local(self, text: str) -> tuple[float, float | None]:
        if len(text) > 100:
            raise ValueError
        if not (clock := _CLOCK.search(text)):
            return self._day(text) * DAY, None
        first, second, third, fraction, half, utc, sign, zone_hours, zone_minutes = clock.groups()
        day = text[: clock.start()].rstrip(" ,")
        hour, minute, seconds = int(first), int(second), int(third or 0)
        if not day and third is None and not half:
            raise _Open(", which could be hours or minutes. Write hh:mm:ss, or seconds.")
        if half:
            hour = hour % 12 + 12 * (half.lower() == "p")
        if minute > 59 or seconds > 60 or (day and hour > 24) or (fraction and third is None):
            raise ValueError
        self.undated |= not day
        whole = (self._day(day) if day else 0) * DAY + hour * 3600 + minute * 60 + seconds
        offset = 0 if utc else None
        if sign:
            offset = int(f"{sign}1") * (int(zone_hours) * 3600 + int(zone_minutes or 0) * 60)
        scale = 10 ** len(fraction or "")
        return (whole * scale + int(fraction or 0)) / scale, offset

    def _day(self, text: str) -> int:
        if text not in self._days:
            self._days[text] = (date(*self._year_month_day(text)) - _EPOCH.date()).days
        return self._days[text]

    def _year_month_day(self, text: str) -> tuple[int, int, int]:
        if match := _YEAR_FIRST.fullmatch(text):
            return int(match[1]), int(match[3]), int(match[4])
        if match := _NAMED_MONTH.fullmatch(text):
            month = _MONTHS.index((match[2] or match[3])[:3].lower()) + 1
            return _full_year(match[5]), month, int(match[1] or match[4])
        if not (match := _DAY_AND_MONTH.fullmatch(text)):
            raise ValueError
        day, month = int(match[1]), int(match[3])
        if self._order is None and day != month:
            shown = find_date_order([text]) or ("dmy" if match[2] == "." else None)
            self._order = shown or find_date_order(self._every_date()) or self._settings.date_order
            if self._order is None:
                raise _Open(
                    ", which could be day/month or month/day. Give --date-order dmy or mdy."
                )
        if self._order == "mdy":
            day, month = month, day
        if month > 12:
            raise _Open(f", where dates are in {self._order} order. Write all dates alike.")
        return _full_year(match[4]), month, day


class _Open(ValueError):
    """A date that has its own explanation."""


_NO_DATE = ", not a number, a date or a time of day. Correct the row or remove it."


def _full_year(digits: str) -> int:
    return int(digits) + 2000 * (len(digits) == 2)


def require_time_zone(name: str) -> None:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f'there is no time zone "{name}". Give one such as Europe/Berlin.'
        ) from None
