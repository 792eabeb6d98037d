"""The XML of annotation tools. It is streamed, and entities are refused, never expanded."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from xml.parsers import expat

from offpath.errors import InputError
from offpath.io.input_file import LONGEST_ROW, InputFile
from offpath.io.origin import quoted
from offpath.io.reader import Reader
from offpath.io.rows import ROWS_AT_ONCE, Rows

DEEPEST = 64
Element = tuple[tuple[str, ...], dict[str, str], int]
"""The tags from below the root down to an element, its attributes, and its line."""


def _root_of(file: InputFile) -> str | None:
    text = "\n".join(file.head).lstrip()
    match = re.search(r"<([A-Za-z][\w:.-]*)", re.sub(r"(?s)<!--.*?(-->|$)", "", text))
    return match[1] if match and text.startswith("<") else None


def _elements(file: InputFile, root: str, title: str) -> Iterator[Element]:
    parser = expat.ParserCreate()
    tags: list[str] = []
    found: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        line = parser.CurrentLineNumber
        if not tags and tag != root:
            raise file.error(f"{title} starts with <{root}>, not <{tag}>. Check --format.", line)
        if len(tags) == DEEPEST:
            raise file.error(f"elements are nested past the limit of {DEEPEST}", line)
        tags.append(tag)
        found.append((tuple(tags[1:]), attributes, line))

    def refuse(name: str, *_: object) -> None:
        raise file.error(
            f"declares the XML entity {quoted(name)}. Entities are not expanded: write it out.",
            parser.CurrentLineNumber,
        )

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: tags.pop()
    parser.EntityDeclHandler = refuse
    fed, ended = 0, False
    with file.open() as stream:
        while not ended:
            chunk = stream.read(LONGEST_ROW // 4)  # expat parses an unfinished tag anew each time
            fed, ended = fed + len(chunk), not chunk
            try:
                parser.Parse(chunk, ended)
            except expat.ExpatError as error:
                problem = expat.ErrorString(error.code)
                raise file.error(f"the XML is broken: {problem}", error.lineno) from None
            except InputError:
                raise
            except (LookupError, ValueError) as error:
                raise file.error(f"cannot decode the XML ({error}). Save it as UTF-8.") from None
            if not ended and fed - parser.CurrentByteIndex > LONGEST_ROW:
                limit = f"the limit of {LONGEST_ROW >> 20} MB"
                raise file.error(f"a tag is longer than {limit}", parser.CurrentLineNumber)
            yield from found
            found.clear()


def _in_lots(names: str, rows: Iterator[tuple[Any, ...]]) -> Iterator[Rows]:
    """Each row is its line, then a cell for each name."""
    while lot := list(islice(rows, ROWS_AT_ONCE)):
        lines, *cells = zip(*lot, strict=True)
        columns = dict(zip(names.split(), cells, strict=True))
        yield Rows(columns, lines, distance_unit="px", decimal_mark=".")


class CvatReader(Reader):
    """CVAT for video: tracks of boxes or of single points. Each task of a project is a camera."""

    name = "cvat"
    suffixes = (".xml",)

    def recognises(self, file: InputFile) -> bool:
        return _root_of(file) == "annotations"

    def read(self, file: InputFile) -> Iterator[Rows]:
        names = "track_id object_class camera frame left top right bottom"
        return _in_lots(names, self._rows(file))

    def _rows(self, file: InputFile) -> Iterator[tuple[Any, ...]]:
        track: tuple[str | None, ...] = ()
        others = 0
        for tags, found, line in _elements(file, "annotations", "CVAT"):
            if tags == ("image",):
                raise file.error('this is "CVAT for images". Export as "CVAT for video".', line)
            if tags == ("track",):
                track = tuple(map(found.get, ("id", "label", "task_id")))
            if len(tags) != 2 or tags[0] != "track" or found.get("outside") == "1":
                continue
            if tags[1] == "box":
                yield line, *track, *map(found.get, ("frame", "xtl", "ytl", "xbr", "ybr"))
            elif tags[1] == "points" and len(xy := found.get("points", "").split(",")) == 2:
                yield line, *track, found.get("frame"), *xy, *xy
            else:
                others += 1
        file.note_left_out(others, "of shapes that are neither a box nor a single point")


class CvmlReader(Reader):
    """CVML, as in CAVIAR and PETS. Boxes around groups of people are not tracks."""

    name = "cvml"
    suffixes = (".xml",)

    def recognises(self, file: InputFile) -> bool | None:
        if _root_of(file) != "dataset":
            return False
        return True if any("<objectlist" in line for line in file.head) else None

    def read(self, file: InputFile) -> Iterator[Rows]:
        return _in_lots("frame track_id center_x center_y width height", self._rows(file))

    def _rows(self, file: InputFile) -> Iterator[tuple[Any, ...]]:
        frame = track = None
        objects = boxes = 0
        for tags, found, line in _elements(file, "dataset", "CVML"):
            if tags == ("frame",):
                frame = found.get("number")
            elif tags == ("frame", "objectlist", "object"):
                track, objects = found.get("id"), objects + 1
            elif tags == ("frame", "objectlist", "object", "box"):
                boxes += 1
                yield line, frame, track, *map(found.get, ("xc", "yc", "w", "h"))
        file.note_left_out(max(objects - boxes, 0), "of objects with no box")
