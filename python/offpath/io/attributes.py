"""One text for each track, from a column that has one for each row."""

import unicodedata
from collections import Counter

import numpy as np

from offpath.arrays import Ints, Texts
from offpath.io.rows import Codebook, Coded


class Disagreement(Exception):
    def __init__(self, row: int, before: str, now: str) -> None:
        self.row, self.before, self.now = row, before, now


def composed(text: str) -> str:
    """An accent is one character or two, depending on the system that saved the file."""
    return unicodedata.normalize("NFC", text)


class Attribute:
    """Empty cells say nothing. Rows that differ are outvoted or, if `strict`, refused."""

    def __init__(self, strict: bool) -> None:
        self._strict = strict
        self._book = Codebook()
        self._spellings = {"": 0}
        self._values: Ints = np.empty(0, np.int32)  # of each code in the book
        self._first: Ints = np.empty(0, np.int32)  # value of each track
        self._others: Counter[tuple[int, int]] = Counter()  # rows by track and other value

    def add(self, tracks: Ints, column: Coded) -> None:
        codes = self._book.encode(column)
        if new := self._book.texts[len(self._values) :]:
            known = self._spellings
            more = [known.setdefault(composed(text), len(known)) for text in new]
            self._values = np.append(self._values, np.array(more, np.int32))
        values = self._values[codes]
        self._make_room(int(tracks.max()) + 1)

        rows = np.flatnonzero((values != self._first[tracks]) | (values == 0))
        unset = rows[(self._first[tracks[rows]] == 0) & (values[rows] != 0)]
        found, at = np.unique(tracks[unset], return_index=True)
        self._first[found] = values[unset[at]]
        rows = rows[(values[rows] != self._first[tracks[rows]]) | (values[rows] == 0)]
        if not self._strict:
            self._others.update(zip(tracks[rows].tolist(), values[rows].tolist(), strict=True))
        elif len(rows := rows[values[rows] != 0]):
            texts, row = list(self._spellings), rows[0]
            raise Disagreement(row, texts[self._first[tracks[row]]], texts[values[row]])

    def per_track(self, lengths: Ints) -> Texts:
        """The commonest text of each track; of two as common, the first in the alphabet."""
        self._make_room(len(lengths))
        texts = np.array(list(self._spellings), object)
        chosen: Texts = texts[self._first[: len(lengths)]]
        votes = lengths.copy()
        for (track, _), count in self._others.items():
            votes[track] -= count
        for (track, value), count in self._others.items():
            if value and (-count, texts[value]) < (-votes[track], chosen[track]):
                chosen[track], votes[track] = texts[value], count
        return chosen

    def _make_room(self, tracks: int) -> None:
        if tracks > len(self._first):
            self._first = np.pad(self._first, (0, max(tracks, len(self._first))))
