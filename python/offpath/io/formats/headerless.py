"""The text formats of tracking benchmarks, whose columns go by position."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from offpath.arrays import Coded, Floats
from offpath.io.formats.delimited import Header, TableReader, cells_of, split_rows
from offpath.io.input_file import InputFile
from offpath.io.numerals import is_number, number_in, read_number
from offpath.io.reader import Reader
from offpath.io.rows import Rows

MOT_CLASSES = (
    *("pedestrian", "person_on_vehicle", "car", "bicycle", "motorbike", "non_mot_vehicle"),
    *("static_person", "distractor", "occluder", "occluder_on_ground", "occluder_full"),
    *("reflection", "crowd"),
)


def _first_rows(file: InputFile) -> tuple[Header, list[list[str]]]:
    """Where the numbers start, below any title or header, and the first rows of them."""
    for number, line in enumerate(file.head[:20]):
        for delimiter in ";\t, ":
            cells = cells_of(line, delimiter)
            if len(cells) >= 4 and all(map(is_number, cells[:4])):
                rows = (cells_of(line, delimiter) for line in file.head[number : number + 50])
                return Header(number, delimiter, cells), list(filter(None, rows))
    return Header(0, ",", []), []


def _has_header(file: InputFile) -> bool:
    return TableReader().recognises(file) is not False


def _numbers(rows: list[list[str]], width: int) -> Floats:
    """The first cells of each row. A faulty row is left for reading to name."""
    values = [[number_in(cell, ".") for cell in row[:width]] for row in rows if len(row) >= width]
    return np.array([row for row in values if None not in row], float).reshape(-1, width)


def _whole(values: Floats) -> bool:
    return len(values) > 0 and bool((values % 1 == 0).all())


def _read(file: InputFile, layouts: dict[int, str], title: str) -> Iterator[Rows]:
    """`layouts` names the columns for each width. - is not read, and object_class is text."""
    header, _ = _first_rows(file)
    if len(header.names) not in layouts:
        widths = " or ".join(map(str, sorted(layouts)))
        raise file.error(
            f"{title} has rows of {widths} numbers, but this file has "
            f"{len(header.names) or 'no such rows'}. Check --format.",
            header.line + 1,
        )
    names = layouts[len(header.names)].split()
    kinds = "".join({"-": "-", "object_class": "t"}.get(name, "n") for name in names)
    for rows in split_rows(file, header._replace(names=names), kinds):
        columns = {name: _complete(file, rows, name) for name in rows.columns}
        yield replace(rows, columns=columns)


def _complete(file: InputFile, rows: Rows, name: str) -> Floats | Coded:
    if isinstance(cells := rows.columns[name], Coded):
        return cells
    numbers: Floats = cells.numbers
    for row, text in zip(cells.odd_rows, cells.odd.decoded(), strict=True):
        try:
            numbers[row] = read_number(text, rows.decimal_mark)
        except ValueError as error:
            raise file.error(f"{name} {error}", np.asarray(rows.lines)[row]) from None
    return numbers


def _without(rows: Rows, unwanted: Any) -> Rows:
    kept = ~unwanted
    columns = {n: c.at(kept) if isinstance(c, Coded) else c[kept] for n, c in rows.columns.items()}
    return replace(rows, columns=columns, lines=np.asarray(rows.lines)[kept])


class MotReader(Reader):
    """MOTChallenge results and ground truth. Frame 1 is at time 0."""

    name = "mot"
    suffixes = (".txt", ".csv")
    linewise = True

    def recognises(self, file: InputFile) -> bool | None:
        header, rows = _first_rows(file)
        if not (6 <= len(header.names) <= 10 and is_number(header.names[-1])) or _has_header(file):
            return False
        values = _numbers(rows, 6)
        boxes = _whole(values[:, :2]) and (values[:, 4:] > 0).all()
        usual = len(header.names) >= 9 or self._frame_rate(file) is not None
        return True if boxes and usual else None

    def read(self, file: InputFile) -> Iterator[Rows]:
        box = "frame track_id left top width height"
        layouts = {width: box + " confidence" + " -" * (width - 7) for width in range(7, 11)}
        layouts[6] = box
        header, first = _first_rows(file)
        if len(header.names) == 9 and self._has_classes(_numbers(first, 9)):
            layouts[9] = f"{box} consider class -"
        elif len(header.names) > 6 and file.path.name.startswith("gt."):
            layouts[len(header.names)] = f"{box} consider" + " -" * (len(header.names) - 7)
        fps, ignored = self._frame_rate(file), 0
        for rows in _read(file, layouts, "MOTChallenge"):
            if "consider" in rows.columns:
                ignored += (marked := rows.columns["consider"] == 0).sum()
                rows = _without(rows, marked)
            columns = {**rows.columns, "frame": rows.columns["frame"] - 1}
            if "class" in columns:
                numbers, codes = np.unique(columns.pop("class"), return_inverse=True)
                names = dict(enumerate(MOT_CLASSES, 1))
                columns["object_class"] = Coded(codes, [names.get(n, f"{n:g}") for n in numbers])
            yield Rows(columns, rows.lines, fps, distance_unit="px")
        file.note_left_out(ignored, "that the ground truth marks to be ignored")

    @staticmethod
    def _has_classes(values: Floats) -> bool:
        """Ground truth has a flag, a class and a visibility, where results have a score or -1."""
        flags, classes, visibility = values[:, 6:].T
        seen = ((visibility >= 0) & (visibility <= 1)).all()
        return bool(np.isin(flags, (0, 1)).all() and _whole(classes) and classes.min() > 0 and seen)

    @staticmethod
    def _frame_rate(file: InputFile) -> float | None:
        """From the seqinfo.ini beside the file, or above its folder as for gt/gt.txt."""
        folder = file.path.absolute().parent
        for place in [folder, *[folder.parent] * (folder.name in ("gt", "det"))]:
            if (path := place / "seqinfo.ini").is_file():
                info = InputFile(path)
                for number, line in info.lines():
                    key, _, value = line.partition("=")
                    if key.strip().lower() == "framerate":
                        if (fps := number_in(value, ".") or 0) <= 0:
                            raise info.error("frameRate must be a number above 0", number)
                        return fps
        return None


class EthReader(Reader):
    """ETH and UCY pedestrians: obsmat.txt, or the copy with frame, id, x and y alone."""

    name = "eth"
    suffixes = (".txt",)
    linewise = True

    def recognises(self, file: InputFile) -> bool | None:
        header, rows = _first_rows(file)
        if len(header.names) not in (4, 8) or _has_header(file):
            return False
        values = _numbers(rows, 8)
        flat = (values[:, [3, 6]] == 0).all()  # the height, and its velocity
        return True if flat and _whole(values[:, :2]) else None

    def read(self, file: InputFile) -> Iterator[Rows]:
        layouts = {4: "frame track_id x y", 8: "frame track_id x - y - - -"}
        return (replace(rows, distance_unit="m") for rows in _read(file, layouts, "ETH/UCY"))


class StanfordDroneReader(Reader):
    """The Stanford Drone data set's annotations.txt, without the rows marked as lost."""

    name = "stanford-drone"
    suffixes = (".txt",)
    linewise = True

    def recognises(self, file: InputFile) -> bool | None:
        header, rows = _first_rows(file)
        if len(header.names) != 10 or is_number(header.names[9]) or _has_header(file):
            return False
        flags = _numbers(rows, 9)[:, 6:]
        return True if _whole(flags) and np.isin(flags, (0, 1)).all() else None

    def read(self, file: InputFile) -> Iterator[Rows]:
        layouts = {10: "track_id left top right bottom frame lost - - object_class"}
        lost = 0
        for rows in _read(file, layouts, "Stanford Drone"):
            lost += (marked := rows.columns["lost"] != 0).sum()
            yield replace(_without(rows, marked), distance_unit="px")
        file.note_left_out(lost, "marked as lost")
