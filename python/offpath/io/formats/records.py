"""JSON with an object for each row: one a line, or in one array as supervision writes them."""

import json
import re
from collections.abc import Generator, Iterator
from itertools import chain

from offpath import _core
from offpath.io.columns import Layout
from offpath.io.formats.delimited import cells_in
from offpath.io.input_file import LONGEST_ROW, InputFile
from offpath.io.origin import quoted
from offpath.io.reader import Reader
from offpath.io.rows import Record, Rows, flattened

_BETWEEN = re.compile(r"[\s,\[\]]*")
_OPENING = re.compile(r'\{"|[{\[]\s*$')
_MEMBER = re.compile(r'(\s*[{,]\s*"([^"\\]*)"\s*:\s*)(?:"[^"\\]*"|[\w.+-]+)')


class JsonReader(Reader):
    """JSON Lines, or a JSON array of objects. Nested values go by names such as box.x1 or xy.0."""

    name = "json"
    suffixes = (".jsonl", ".ndjson", ".json")

    def recognises(self, file: InputFile) -> bool:
        starts = re.match(r"\s*(\{|\[\s*[{\[\]])", "".join(file.head))
        return starts is not None or any(map(_OPENING.match, file.head[:3]))

    def read(self, file: InputFile) -> Iterator[Rows]:
        seen: dict[str, None] = {}  # a key that a piece lacks is a column of gaps there
        chunks, line = yield from _alike(file, seen)
        for records, lines in _records(file, chunks, line):
            records = flattened(records)
            seen |= dict.fromkeys(chain.from_iterable(records))
            read = Layout(list(seen), file).names.values()
            columns = {key: [record.get(key) for record in records] for key in read}
            yield Rows(seen | columns, lines)


def _alike(
    file: InputFile, seen: dict[str, None]
) -> Generator[Rows, None, tuple[Iterator[bytes], int]]:
    """Rows for as long as every line is shaped like the first, as a program's are.

    The core splits those with no JSON parser. Returns the text that is left, and its first line.
    """
    first = file.head[0]
    members: list[re.Match[str]] = []
    while member := _MEMBER.match(first, members[-1].end() if members else 0):
        members.append(member)
    names = [member[2] for member in members]
    if not members or first[members[-1].end() :].strip() != "}" or len(set(names)) < len(names):
        return file.chunks(), 1
    ending = "\r\n" if b"\r\n" in file.start else "\n"
    between = [*(member[1] for member in members), first[members[-1].end() :] + ending]
    seen |= dict.fromkeys(names)
    kinds = Layout(names, file).kinds()
    splitter = _core.Splitter(",", ".", kinds, 1)
    texts: list[list[str]] = [[] for _ in names]
    blocks = file.blocks()
    for block in blocks:
        line = splitter.next_line
        if not splitter.split_records(block, between):
            return chain([block], blocks), line
        yield Rows(seen | cells_in(splitter, names, kinds, texts), splitter.lines())
    return blocks, splitter.next_line


def _records(
    file: InputFile, chunks: Iterator[bytes], line: int
) -> Iterator[tuple[list[Record], list[int]]]:
    """Objects with their lines, a chunk of the file at a time."""
    decode = json.JSONDecoder().raw_decode
    text, brackets = "", 0
    for chunk in chain(chunks, [b""]):
        text += chunk.decode()
        records: list[Record] = []
        lines: list[int] = []
        at = counted = 0
        surrogates = "\\ud" in text or "\\uD" in text
        while True:
            if text[at : at + 2] == "\n{":
                at += 1
            elif gap := _BETWEEN.match(text, at):
                at = gap.end()
                brackets += gap[0].count("[") - gap[0].count("]")
            line += text.count("\n", counted, at)
            counted = at
            if at == len(text):
                break
            if text[at] != "{":
                found = quoted(text[at:].partition("\n")[0].strip())
                raise file.error(f"found {found} where a JSON object should start", line)
            try:
                record, at = decode(text, at)
                if surrogates:
                    json.dumps(record, ensure_ascii=False).encode()
            except UnicodeEncodeError:
                raise file.error("a text has half of a \\u escape pair", line) from None
            except json.JSONDecodeError as error:
                if chunk and len(text) - at <= LONGEST_ROW:
                    break  # the next chunk may finish it
                if chunk and (error.pos > len(text) - 10 or "Unterminated" in error.msg):
                    limit = f"the limit of {LONGEST_ROW >> 20} MB"
                    raise file.error(f"an object is larger than {limit}", line) from None
                raise file.error(f"this object is not valid JSON: {error.msg}", line) from None
            except (RecursionError, ValueError):
                raise file.error("this object is nested too deeply or too large", line) from None
            records.append(record)
            lines.append(line)
        text = text[at:]
        if records:
            yield records, lines
    if brackets:
        raise file.error("the JSON array is not closed. Was the file cut short?", line)
