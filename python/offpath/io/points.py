"""From cells to times and positions: the same checks and conversions for every format."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from offpath import _core
from offpath.arrays import Floats, box_edges
from offpath.errors import InputError
from offpath.io.columns import Layout
from offpath.io.numerals import completed, find_decimal_mark, is_number, read_number
from offpath.io.origin import Origin, quoted
from offpath.io.rows import BadCell, Coded, Parsed, Rows, coded, length, parsed, take
from offpath.io.settings import FRAME_RATE_UNUSED, InputSettings

if TYPE_CHECKING:
    from offpath.io.dates import Calendar

_PER_SECOND = {"ms": 1e3, "µs": 1e6, "ns": 1e9}
_DISTANCE_UNITS = ("m", "cm", "mm", "km", "ft", "px")
_LARGEST = 1e100  # as in streams: squares and sums stay finite
_SECOND = np.timedelta64(1, "s")


class Piece:
    """Some rows, with their cells by role and their places for messages."""

    def __init__(self, rows: Rows, layout: Layout, source: Origin, first_row: int) -> None:
        self.rows, self.layout, self._source = rows, layout, source
        self.cells = {role: rows.columns[name] for role, name in layout.names.items()}
        for role, cells in self.cells.items():
            if isinstance(cells, np.ndarray) and cells.ndim != 1:
                raise source.error(f"{layout.names[role]} has the shape {cells.shape}, not (rows,)")
        sizes = {layout.names[role]: length(cells) for role, cells in self.cells.items()}
        if len(set(sizes.values())) > 1:
            raise source.error(f"the columns differ in length: {sizes}")
        self.size = length(self.cells["track_id"])
        self._places: Any = rows.lines
        if rows.lines is None:
            self._places = range(first_row, first_row + self.size)

    def keep(self, wanted: Any) -> int:
        """Returns how many rows that leaves out."""
        if wanted.all():
            return 0
        rows = np.flatnonzero(wanted)
        self.cells = {role: take(cells, rows) for role, cells in self.cells.items()}
        self._places, self.size = take(self._places, rows), len(rows)
        return len(wanted) - len(rows)

    def error(self, row: int, message: str) -> InputError:
        if self.rows.lines is None:
            return InputError(f"{self._source.name}, row {self._places[row]} (from 0): {message}")
        return self._source.error(message, self._places[row])

    @contextmanager
    def reading(self, role: str) -> Iterator[Any]:
        """Yields a role's cells, and gives a `BadCell` its file, line and column."""
        name = self.layout.names[role]
        try:
            yield self.cells[role]
        except BadCell as bad:
            if bad.problem.startswith(f"is {quoted(name)},"):
                raise self.error(
                    bad.row,
                    "the header is repeated here. If files were joined, give them one by one, so "
                    "that their ids stay apart.",
                ) from None
            raise self.error(bad.row, f"{name} {bad.problem}") from None


class PointReader:
    """Converts the pieces of one source, and learns its units on the way."""

    def __init__(self, source: Origin, every_piece: Callable[[], Iterable[Piece]]) -> None:
        self._source, self._every_piece = source, every_piece
        self._mark: str | None = None
        self._dated: bool | None = None
        self._found: dict[str, Any] = {}
        self.anchored = False

    @property
    def settings(self) -> InputSettings:
        """The source's settings, with what its rows have shown."""
        given = self._source.given
        return replace(
            self._source.settings, **{k: v for k, v in self._found.items() if k not in given}
        )

    @property
    def undated(self) -> bool:
        return bool(self._dated) and self._calendar.undated

    def read(self, piece: Piece) -> tuple[Floats, Floats, Floats]:
        """t, x and y."""
        if self._mark is None:
            self._mark = piece.rows.decimal_mark
        values = {role: parsed(piece.cells[role]) for role in piece.layout.position}
        if self._mark is None:
            odd = (text for column in values.values() for text in column.odd.texts)
            self._mark = find_decimal_mark(odd, self._source)
        piece.cells |= values
        t = self._frames(piece) if piece.layout.time == "frame" else self._times(piece)
        x, y = self._positions(piece)
        self._find_distance_unit(piece, x, y)
        return t, x, y

    def _numbers(self, piece: Piece, role: str) -> Floats:
        with piece.reading(role) as cells:
            column = parsed(cells)
            if self._mark is None:
                self._mark = find_decimal_mark(column.odd.texts, self._source)
            numbers = completed(column, lambda text: read_number(text, self._mark))
            if max(numbers.max(), -numbers.min()) >= _LARGEST:
                row = np.argmax(abs(numbers) >= _LARGEST)
                raise BadCell(row, f"is {numbers[row]:g}, past the limit of {_LARGEST:g}.")
            return numbers

    def _frames(self, piece: Piece) -> Floats:
        source, stated = self._source, piece.rows.fps
        fps = source.settings.fps if "fps" in source.given else stated or source.settings.fps
        if source.settings.time_unit == "frames" and "time_unit" not in source.given:
            if fps and "fps" not in self._found:
                source.note(FRAME_RATE_UNUSED)
            fps = None
        elif "fps" not in self._found and source.settings.fps not in (None, fps):
            source.note(f"read at its own {fps:g} frames a second, not {source.settings.fps:g}")
        self._found |= {"fps": fps, "time_unit": "s" if fps else "frames"}
        if "fps" in source.given and "t" in piece.layout.found:  # later files must choose alike
            self._found["columns"] = {
                **source.settings.columns,
                "frame": piece.layout.names["frame"],
            }
        frames = self._numbers(piece, "frame")
        return frames / fps if fps else frames

    def _times(self, piece: Piece) -> Floats:
        role = piece.layout.time
        with piece.reading(role) as cells:
            if isinstance(cells, np.ndarray) and cells.dtype.kind in "mM":
                if np.isnat(cells).any():
                    raise BadCell(np.isnat(cells).argmax(), "is empty. Correct or remove the row.")
                self._found["time_unit"] = "s"
                if cells.dtype.kind == "m":
                    return _seconds(cells)
                return self._calendar.from_local(_seconds(cells - np.datetime64(0, "s")))
            piece.cells[role] = column = parsed(cells)
            if self._dated is None:
                self._dated = _starts_with_date(column)
            if self._dated:
                self._found["time_unit"] = "s"
                return self._dates(column, piece.cells.get("date") if role == "t" else None)
        t = self._numbers(piece, role)
        if piece.layout.per_second != 1:
            self._found["time_unit"] = "s"
            return t / piece.layout.per_second
        if "time_unit" not in self._found:
            self._found["time_unit"] = _epoch_unit(t[0]) or self._source.settings.time_unit
        return t

    def _dates(self, column: Parsed, days: Any) -> Floats:
        from offpath.io.dates import is_clock

        plain = np.isfinite(column.numbers)
        if days is not None and not plain.any() and is_clock(column.odd.texts[column.odd.codes[0]]):
            day, clock = coded(days), column.odd
            pairs, codes = np.unique(
                day.codes.astype(np.int64) << 32 | clock.codes, return_inverse=True
            )
            joined = [
                f"{day.texts[pair >> 32].partition('T00:00')[0].partition(' 00:00')[0] or '?'} "
                f"{clock.texts[pair & 0xFFFFFFFF]}"
                for pair in pairs.tolist()
            ]
            column = column._replace(odd=Coded(codes, joined))
        seconds = completed(column, self._calendar.seconds)
        if plain.any():
            raise BadCell(plain.argmax(), "is a number, among dates. Write all times alike.")
        return seconds

    @cached_property
    def _calendar(self) -> "Calendar":
        from offpath.io.dates import Calendar

        def every_date() -> Iterator[str]:
            for piece in self._every_piece():
                for role in {"t", "date"} & piece.cells.keys():
                    yield from parsed(piece.cells[role]).odd.texts

        return Calendar(self._source, every_date)

    def _positions(self, piece: Piece) -> tuple[Floats, Floats]:
        roles = piece.layout.position
        a, b, *rest = (self._numbers(piece, role) for role in roles)
        if not rest:
            return a, b
        (c, d), self.anchored = rest, True
        if "right" in roles and (c < a).mean() > 0.5 and len(a) > 1:
            names = piece.layout.names
            raise piece.error(
                int((c < a).argmax()),
                f"{names['right']} is left of {names['left']}. If it is a width, give --column "
                f"width={names['right']} --column height={names['bottom']}.",
            )
        boxes = box_edges(roles, np.column_stack([a, b, c, d]))
        xy = _core.anchor_points(boxes, self._source.settings.anchor)
        return xy[:, 0], xy[:, 1]

    def _find_distance_unit(self, piece: Piece, x: Floats, y: Floats) -> None:
        settings, layout = self._source.settings, piece.layout
        if "geographic" not in self._found:
            # `offpath convert` repeats x and y as lon and lat to say what they are.
            twice = "lon" in piece.cells and np.array_equal(parsed(piece.cells["lon"]).numbers, x)
            self._found["geographic"] = settings.geographic or twice or "lon" in layout.position
            named = _core.unit_in(layout.names[layout.position[0]])
            unit = named if named in _DISTANCE_UNITS else piece.rows.distance_unit
            if self.settings.geographic:
                self._found["distance_unit"] = "m"
            elif settings.homography is None:
                self._found["distance_unit"] = settings.distance_unit or unit
        if self.settings.geographic and (outside := (abs(x) > 360) | (abs(y) > 90)).any():
            row = int(outside.argmax())
            raise piece.error(
                row,
                f"{x[row]:g}, {y[row]:g} is not a longitude and a latitude in degrees, which these "
                "tracks are taken to be. Check the columns, and that they are not swapped.",
            )


def _seconds(spans: Any) -> Floats:
    """Correctly rounded from whole microseconds, as times read from text are."""
    seconds: Floats = spans.astype("m8[us]") / _SECOND
    return seconds


def _starts_with_date(column: Parsed) -> bool:
    if not len(column.odd_rows) or column.odd_rows[0] != 0:
        return False
    text = column.odd.texts[column.odd.codes[0]]
    return any(map(str.isdigit, text)) and not is_number(text)


def _epoch_unit(t: float) -> str | None:
    """The unit in which `t` is a date from 2001 to 2096, if that is not seconds."""
    return next((u for u, count in _PER_SECOND.items() if 1e9 <= t / count < 4e9), None)
