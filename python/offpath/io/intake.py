"""One source's rows, from its reader into the store: which rows count, and whose they are."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from offpath import _core
from offpath.arrays import Flags, Ints, Texts
from offpath.io.attributes import Attribute, Disagreement, composed
from offpath.io.columns import Layout
from offpath.io.grouping import RowStore
from offpath.io.origin import Origin, listed, quoted
from offpath.io.points import Piece, PointReader
from offpath.io.rows import Codebook, Coded, Rows, coded
from offpath.io.settings import ATTRIBUTES, InputSettings

_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+[1-3]\d")


class Roster(NamedTuple):
    """The tracks of one source, in the order of their numbers in the store."""

    source: Origin
    settings: InputSettings
    ids: Texts
    lengths: Ints
    """0 for a track that is left out."""
    attributes: dict[str, Texts]
    anchored: bool
    """Whether the points come from boxes."""
    undated: bool
    """Whether times are times of day alone."""
    lacks: str
    """What was asked for and not found, if that is why there are no tracks."""


class _Finder:
    """Marks the rows whose text passes a test, which runs once for each distinct text."""

    def __init__(self, test: Callable[[str], object]) -> None:
        self._test = test
        self._texts: list[str] = []
        self._tested = 0
        self._hits: list[int] = []

    def __call__(self, column: Coded) -> Flags:
        if column.texts is not self._texts:
            self._texts, self._tested, self._hits = column.texts, 0, []
        fresh = enumerate(map(self._test, self._texts[self._tested :]), self._tested)
        self._hits += [code for code, hit in fresh if hit]
        self._tested = len(self._texts)
        return (
            np.isin(column.codes, self._hits) if self._hits else np.zeros(len(column.codes), bool)
        )


class Intake:
    def __init__(self, source: Origin, read: Callable[[], Iterable[Rows]]) -> None:
        self._source, self._read = source, read
        self._points = PointReader(source, self._pieces)
        self._ids = Codebook()
        self._lengths = np.zeros(0, np.int64)
        self._attributes: dict[str, Attribute] = {}
        self._left_out: Counter[str] = Counter()
        self._lacks = ""
        self._cameras: dict[str, None] = {}
        camera = composed(str(source.settings.camera))
        self._is_camera = _Finder(lambda text: composed(text) == camera)
        self._is_untracked = _Finder(_core.is_untracked)
        self._is_rounded = _Finder(_ROUNDED.fullmatch)
        self._is_empty = _Finder("".__eq__)

    def run(self, store: RowStore, first_track: int) -> Roster:
        """Adds the rows to the store, with tracks numbered from `first_track`."""
        for number, piece in enumerate(self._pieces()):
            if number == 0:
                for note in piece.layout.notes():
                    self._source.note(note)
            texts = piece.cells.keys() & {"track_id", *ATTRIBUTES}
            piece.cells |= {role: coded(piece.cells[role]) for role in texts}
            self._choose_camera(piece)
            self._drop_untracked(piece)
            if piece.size:
                t, x, y = self._points.read(piece)
                tracks = self._identify(piece)
                store.add(np.add(tracks, first_track, dtype=np.int32), t, x, y)
        return self._roster()

    def _pieces(self) -> Iterator[Piece]:
        first, row = None, 0
        for rows in self._read():
            layout = Layout(list(rows.columns), self._source)
            layout.check()
            first = first or layout
            piece = Piece(rows, layout, self._source, row)
            if piece.size and (layout.time, layout.position) != (first.time, first.position):
                raise piece.error(0, "from about here, rows have other columns than the first had")
            row += piece.size
            yield piece

    def _choose_camera(self, piece: Piece) -> None:
        if "camera" not in piece.cells or not piece.size:
            return
        codes, texts = piece.cells["camera"]
        present = np.flatnonzero(np.bincount(codes))
        self._cameras |= dict.fromkeys(composed(texts[code]) for code in present if texts[code])
        if self._source.settings.camera is not None:
            if self._cameras:
                wanted = self._is_camera(piece.cells["camera"])
                self._left_out["of other cameras"] += piece.keep(wanted)
        elif len(self._cameras) > 1:
            second = [composed(text) == list(self._cameras)[1] for text in texts]
            raise piece.error(int(np.array(second)[codes].argmax()), several_cameras(self._cameras))

    def _drop_untracked(self, piece: Piece) -> None:
        """Detectors list boxes that no track has claimed. In a table of points, each has an id."""
        name = piece.layout.names["track_id"]
        if piece.layout.lists_untracked:
            untracked = self._is_untracked(piece.cells["track_id"])
            self._left_out["of untracked detections (no id, or -1)"] += piece.keep(~untracked)
        elif (empty := self._is_empty(piece.cells["track_id"])).any():
            raise piece.error(
                int(empty.argmax()), f"{name} is empty. Fill it in or remove the row."
            )

    def _identify(self, piece: Piece) -> Ints:
        if (rounded := self._is_rounded(piece.cells["track_id"])).any():
            raise piece.error(
                int(rounded.argmax()),
                "a spreadsheet has rounded this id, so that tracks may have merged. Use the "
                "original file, or open its ids as text.",
            )
        tracks = self._ids.encode(piece.cells["track_id"])
        if (count := len(self._ids.texts)) > len(self._lengths):
            self._lengths = np.pad(self._lengths, (0, max(count, len(self._lengths))))
        np.add.at(self._lengths, tracks, 1)
        for role in filter(piece.cells.__contains__, ATTRIBUTES):
            # A detector's class flickers. A label is a statement about the whole track.
            attribute = self._attributes.setdefault(role, Attribute(strict=role != "object_class"))
            try:
                attribute.add(tracks, piece.cells[role])
            except Disagreement as found:
                name = piece.layout.names[role]
                hint = f" If it is a detector's class, give --column object_class={name}."
                raise piece.error(
                    found.row,
                    f"track {quoted(self._ids.texts[tracks[found.row]])} has two values of {name}, "
                    f"{quoted(found.before)} and {quoted(found.now)}. Give each track one."
                    + hint
                    * (role == "label"),
                ) from None
        return tracks

    def _roster(self) -> Roster:
        source, ids = self._source, np.array(self._ids.texts, object)
        lengths = self._lengths[: len(ids)]
        roles = [role for role in ATTRIBUTES if role in self._attributes]
        attributes = {role: self._attributes[role].per_track(lengths) for role in roles}
        if self._cameras and not lengths.any() and source.settings.camera is not None:
            self._lacks = f"camera {quoted(source.settings.camera)}, only {listed(self._cameras)}"
        if lengths.any():
            self._keep_classes(attributes.get("object_class"), lengths)
        if "camera" in source.given:
            del self._left_out["of other cameras"]
        for why, rows in self._left_out.items():
            source.note_left_out(rows, why)
        points = self._points
        return Roster(
            source,
            points.settings,
            ids,
            lengths,
            attributes,
            points.anchored,
            points.undated,
            self._lacks,
        )

    def _keep_classes(self, classes: Texts | None, lengths: Ints) -> None:
        source = self._source
        if not (wanted := {composed(name).casefold() for name in source.settings.object_class}):
            return
        if classes is None:
            if "object_class" in source.given:
                raise source.error(
                    "there is no column of object classes to choose by. Say which it is with "
                    "--column object_class=NAME."
                )
            return
        present = sorted(set(classes[lengths > 0]))
        unwanted = np.array([name.casefold() not in wanted for name in classes])
        if "object_class" not in source.given:
            self._left_out["of other classes of object"] += int(lengths[unwanted].sum())
        lengths[unwanted] = 0
        if not lengths.any():
            self._lacks = f"class {listed(source.settings.object_class)}, only {listed(present)}"


def several_cameras(names: Iterable[str]) -> str:
    return (
        f"rows come from several cameras ({listed(names)}), and each is a scene of its own. "
        "Choose one with --camera NAME or, if they share ids and coordinates, give --column camera="
    )
