"""Cells on their way from a reader to tracks.

Text is held as codes into a list of distinct values, so that Python handles each value once and
NumPy handles the rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsInt

import numpy as np

from offpath.arrays import Floats, Ints

ROWS_AT_ONCE = 50_000
"""The size of a piece, for readers that build rows in Python."""


@dataclass(frozen=True)
class Rows:
    """A piece of a table."""

    columns: Mapping[str, Any]
    """Arrays or lists of one length, by name. Cells are numbers, text, datetimes or None.

    A column that is not going to be read may be None as a whole.
    """
    lines: Ints | Sequence[int] | None = None
    """The line of the file that each row is on, for messages."""
    fps: float | None = None
    """The frame rate, where the file states it."""
    distance_unit: str = ""
    """The unit of the coordinates, where the format fixes it."""
    decimal_mark: str | None = None
    """The decimal mark of numbers given as text, where it is known."""


class Coded(NamedTuple):
    """A column of text. Pieces of one file may share one `texts`, which then only grows."""

    codes: Ints
    texts: list[str]


class Parsed(NamedTuple):
    """A column of numbers, with the cells that are no plain finite number left as text."""

    numbers: Floats
    odd_rows: Ints
    odd: Coded


class BadCell(Exception):
    """What is wrong with a cell, from code that knows neither its file nor its column."""

    def __init__(self, row: SupportsInt, problem: str) -> None:
        self.row, self.problem = int(row), problem


def text_of(cell: Any) -> str:
    """Missing cells are empty, and whole floats lose their ".0": a gap makes pandas ids floats."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(int(cell) if cell.is_integer() else cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell)


def coded(column: Any) -> Coded:
    if isinstance(column, Coded):
        return column
    if isinstance(column, np.ndarray) and column.dtype.kind in "iufbM":
        values, codes = _distinct(column)
        return Coded(codes, list(map(str if column.dtype.kind in "iu" else text_of, values)))
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    types = set(map(type, cells))
    if not (types <= {str} or types <= {int}):
        cells = list(map(text_of, cells))
    book = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(book.__getitem__, cells), np.int32, len(cells))
    return Coded(codes, list(map(str, book)))


def _distinct(column: Any) -> tuple[Any, Ints]:
    """As `np.unique` with its inverse, but with no sort where ids are dense."""
    if column.dtype.kind in "iu" and len(column):
        low = column.min()
        if int(column.max()) - int(low) < 4 * len(column) and column.dtype.itemsize >= 4:
            places = (column - low).astype(np.intp, copy=False)
            seen = np.bincount(places) > 0
            values = np.flatnonzero(seen).astype(column.dtype) + low
            return values.tolist(), (np.cumsum(seen, dtype=np.int32) - 1)[places]
    return np.unique(column, return_inverse=True)


def parsed(column: Any) -> Parsed:
    if isinstance(column, Parsed):
        return column
    if not isinstance(column, np.ndarray | Coded) and set(map(type, column)) <= {int, float}:
        column = np.array(column)  # of objects, if an integer is too large
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        numbers = np.array(column, np.float64)
        odd = np.flatnonzero(~np.isfinite(numbers))
        return Parsed(numbers, odd, coded([str(n).replace("nan", "NaN") for n in numbers[odd]]))
    texts = coded(column)
    return Parsed(np.full(len(texts.codes), np.nan), np.arange(len(texts.codes)), texts)


def length(column: Any) -> int:
    return len(column[0] if isinstance(column, Coded | Parsed) else column)


def take(column: Any, rows: Ints) -> Any:
    """The cells at these rows, which rise."""
    if isinstance(column, Coded):
        return Coded(column.codes[rows], column.texts)
    if isinstance(column, Parsed):
        kept = np.isin(column.odd_rows, rows)
        odd = coded([column.odd.texts[code] for code in column.odd.codes[kept]])
        return Parsed(column.numbers[rows], np.searchsorted(rows, column.odd_rows[kept]), odd)
    return column[rows] if isinstance(column, np.ndarray) else [column[i] for i in rows.tolist()]


class Codebook:
    """One numbering for the texts of all the pieces of a column."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._codes: dict[str, int] = {}

    def encode(self, column: Coded) -> Ints:
        if column.texts is self.texts or not self.texts:
            self.texts = column.texts
            return column.codes
        if not self._codes:
            self.texts = list(self.texts)
            self._codes = {text: code for code, text in enumerate(self.texts)}
        for text in column.texts:
            if self._codes.setdefault(text, len(self.texts)) == len(self.texts):
                self.texts.append(text)
        return np.array([self._codes[text] for text in column.texts], np.int32)[column.codes]
