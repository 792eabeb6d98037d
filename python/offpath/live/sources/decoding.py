"""From a stream's messages to points. What a message is, its own shape tells."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import groupby
from typing import Any, NamedTuple

from offpath import _core
from offpath.components.source import Message, Source
from offpath.errors import InputError
from offpath.io.choosing import Formats
from offpath.io.columns import Layout
from offpath.io.origin import Origin, quoted
from offpath.io.points import Points
from offpath.io.rows import Record, Rows, flattened
from offpath.live.sources.lines import LineReader
from offpath.live.troubles import Troubles
from offpath.plugins.blame import failure

LARGEST_MESSAGE = 1 << 20  # bytes
MOST_TOPICS = 1_000  # whose CSV headers are remembered
MOST_SHAPES = 32  # sets of keys whose meaning is remembered
BLANKS = b" \t\r\n\xef\xbb\xbf"


class Packet(NamedTuple):
    """What a message brings."""

    points: Points | None
    camera: str = ""
    """Of the points that name none, and of the rest. The next two are as in `Rows`."""
    ended: Sequence[str] = ()
    restarted: bool = False
    signals_ends: bool = False


def is_json(start: bytes) -> bool:
    return start.lstrip(BLANKS).startswith((b"{", b"["))


def message_of(payload: bytes, now: float) -> Message:
    with suppress(ValueError, RecursionError):
        if is_json(payload):
            return Message(payload, json.loads(payload), now)
    return Message(payload, None, now)


class Decoder:
    """One stream's. A bad row or message is counted and logged, and costs only itself."""

    def __init__(
        self, origin: Origin, fps: Callable[[str], float | None], troubles: Troubles
    ) -> None:
        self.origin, self.troubles, self._fps = origin, troubles, fps
        self._settings = origin.settings.for_core(origin.given)
        self._reader = self.new_reader()
        self._layout = lru_cache(MOST_SHAPES)(lambda names: Layout(names, origin))
        self._csv_readers: dict[str, _core.PointReader] = {}
        self._formats = Formats(None)
        self._used: dict[Source, None] = {}
        self.chosen = self._chosen_source()
        """The source that `--format` names, which then gets every message."""

    def new_reader(self) -> _core.PointReader:
        return _core.PointReader(self._settings)

    def decode(self, where: str, payload: bytes, now: float, csv: bool = True) -> list[Packet]:
        """If `csv` is allowed, a header holds for the later messages from the same `where`."""
        if len(payload) > LARGEST_MESSAGE:
            self.refuse(where)
            return []
        message = message_of(payload, now)
        if source := self.source_of(message):
            return self._from_source(where, source, partial(source.decode, message))
        if message.json is not None:
            values = message.json if isinstance(message.json, list) else [message.json]
            return list(self._own_rows(where, values))
        if csv and not is_json(payload):
            return self._csv(where, payload)
        lines = [line for line in payload.splitlines() if line.strip(BLANKS)]
        if len(lines) > 1 and message_of(lines[0], now).json is not None:
            return [packet for line in lines for packet in self.decode(where, line, now, False)]
        return self._malformed(where, f"bad JSON: {quoted(payload[:100].decode(errors='replace'))}")

    def source_of(self, message: Message) -> Source | None:
        """None for offpath's own rows, and for what no source knows."""
        value = message.json
        first = value[0] if isinstance(value, list) and value else value
        if self.chosen:
            return self.chosen
        if isinstance(first, dict) and not self._layout(tuple(first)).problem:
            return None
        for source in self._sources:
            with suppress(Exception):  # a plugin that fails on a message does not know it
                if source.recognises(message):
                    return source
        return None

    def is_capture(self, first_line: bytes) -> bool:
        """Whether a file that starts so holds a source's messages, and is no table."""
        source = self.chosen
        if source is None and (message := message_of(first_line, 0)).json is not None:
            source = self.source_of(message)
        return source is not None and not isinstance(source, LineReader)

    def due(self, now: float) -> list[Packet]:
        """Rows that time alone brings."""
        packets = []
        for source in self._used:
            packets += self._from_source(source.name, source, partial(source.due, now))
        return packets

    def refuse(self, where: str) -> None:
        limit = f"{LARGEST_MESSAGE >> 20} MiB"
        self.troubles.report("oversized", f"{where}: a message over {limit} was refused.")

    def taken(self, reader: _core.PointReader, where: str, numbered: bool = False) -> list[Packet]:
        """What a reader has gathered. If `numbered`, its problems are told with their lines."""
        tables, problems, _ = reader.take()
        for line, problem in problems:
            self._malformed(f"{where}, line {line}" if numbered else where, problem)
        self.troubles.count("untracked", reader.untracked)
        reader.untracked = 0
        return [Packet(Points(**columns)) for columns in tables]

    def _chosen_source(self) -> Source | None:
        name = self.origin.settings.format
        if not name or "format" not in self.origin.given or self._formats.is_general(name):
            return None
        named = [source for source in self._sources if source.name == name]
        return (
            named[0] if named else LineReader(self._formats.named(name), self.origin, self.troubles)
        )

    @cached_property
    def _sources(self) -> list[Source]:
        return [entry.cls(self._fps) for entry in self._formats.registry.entries("source")]

    def _from_source(
        self, where: str, source: Source, decode: Callable[[], Iterable[Rows]]
    ) -> list[Packet]:
        self._used[source] = None
        packets = []
        try:
            for rows in decode():
                points = self._read(where, rows) if rows.columns else None
                packets.append(
                    Packet(points, rows.camera, rows.ended, rows.restarted, source.signals_ends)
                )
        except KeyError as error:
            self._malformed(where, f"there is no field {error}")
        except ValueError as error:
            self._malformed(where, str(error))
        except Exception as error:  # a message of another shape, or a plugin's own fault
            why = failure(error, type(source).__module__)
            self._malformed(where, f'the source "{source.name}" cannot read this: {why}')
        return packets

    def _read(self, where: str, rows: Rows) -> Points | None:
        layout = self._layout(tuple(rows.columns))
        if layout.problem:
            raise InputError(layout.problem)
        self._reader.read(layout.core, layout.cells(rows), False)
        parts = [packet.points for packet in self.taken(self._reader, where) if packet.points]
        return Points.join(parts) if len(parts) > 1 else next(iter(parts), None)

    def _own_rows(self, where: str, values: list[Any]) -> Iterator[Packet]:
        """A row with `"end": true` ends its track, and needs no time or place."""
        for (keys, ends), alike in groupby(values, _shape):
            if keys is None:
                self._malformed(where, "this is no row, and no message that offpath knows")
                continue
            records = flattened(list(alike))
            layout = self._layout(tuple(records[0]))
            if not layout.problem:
                columns = {key: [row.get(key) for row in records] for key in layout.names.values()}
                yield Packet(self._read(where, Rows(records[0] | columns)))
            if ends and "track_id" in layout.found:
                yield from (_ending(record, layout) for record in records)
            elif layout.problem:
                self._malformed(where, layout.problem, len(records))

    def _csv(self, topic: str, payload: bytes) -> list[Packet]:
        if (reader := self._csv_readers.get(topic)) is None:
            reader = self.new_reader()
            reader.feed(b"track_id,t,x,y\n")
            if len(self._csv_readers) < MOST_TOPICS:
                self._csv_readers[topic] = reader
        reader.feed(payload + b"\n")
        return self.taken(reader, topic)

    def _malformed(self, where: str, problem: str, count: int = 1) -> list[Packet]:
        self.troubles.report("malformed", f"{where}: {problem.rstrip('.')}.", count)
        return []


def _shape(value: Any) -> tuple[tuple[str, ...] | None, bool]:
    return (tuple(value), value.get("end") is True) if isinstance(value, dict) else (None, False)


def _ending(record: Record, layout: Layout) -> Packet:
    track, camera = _core.names(
        [record[layout.found["track_id"]], record.get(layout.found.get("camera", ""))]
    )
    return Packet(None, camera, [track])
