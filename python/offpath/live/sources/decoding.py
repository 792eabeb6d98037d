"""From a stream's messages to points. What a message is, its own shape tells."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import groupby, repeat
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
        self._id_key = ""
        self._used: dict[Source, None] = {}
        self.chosen = self._chosen_source()
        """The source that `--format` names, which then gets every message."""

    def new_reader(self) -> _core.PointReader:
        return _core.PointReader(self._settings)

    def decode(self, topic: str, payload: bytes, now: float) -> list[Packet]:
        """A broker's message. A CSV header holds for the later messages of its topic."""
        message = message_of(payload, now)
        if message.json is not None or self.source_of(message):
            return self._decode_all([(topic, message)])
        if not is_json(payload):
            return self._csv(topic, payload)
        lines = payload.strip(BLANKS).splitlines()
        one_a_line = message_of(lines[0], now).json is not None
        return self.decode_lines(
            [(topic, line) for line in (lines if one_a_line else [payload])], now
        )

    def decode_lines(self, lines: Iterable[tuple[str, bytes]], now: float) -> list[Packet]:
        """Messages, each with where it is."""
        return self._decode_all(
            (where, message_of(line, now)) for where, line in lines if line.strip(BLANKS)
        )

    def _decode_all(self, messages: Iterable[tuple[str, Message]]) -> list[Packet]:
        """offpath's own rows are converted together, which is much quicker than one by one."""
        packets: list[Packet] = []
        rows: list[tuple[Any, str]] = []
        for where, message in messages:
            if len(message.payload) > LARGEST_MESSAGE:
                self.refuse(where)
            elif source := self.source_of(message):
                packets += self._own_rows(rows)
                packets += self._from_source(where, source, partial(source.decode, message))
                rows = []
            elif message.json is None:
                self._malformed(
                    where, f"bad JSON: {quoted(message.payload[:99].decode(errors='replace'))}"
                )
            else:
                rows += zip(
                    message.json if isinstance(message.json, list) else [message.json],
                    repeat(where),
                )
        return [*packets, *self._own_rows(rows)]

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

    def taken(self, reader: _core.PointReader, where: Callable[[int], str]) -> list[Points]:
        """What a reader has gathered. `where` words the row or the line of a problem."""
        tables, problems, _ = reader.take()
        for place, problem in problems:
            self._malformed(where(place), problem)
        if untracked := reader.untracked:
            self.troubles.count("untracked", untracked)
            reader.untracked = 0
        return [Points(*columns) for columns in tables]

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
                camera, *ended = _core.names([rows.camera, *rows.ended])
                packets.append(Packet(points, camera, ended, rows.restarted, source.signals_ends))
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
        parts = self.taken(self._reader, lambda row: where)
        return Points.join(parts) if len(parts) > 1 else next(iter(parts), None)

    def _own_rows(self, rows: list[tuple[Any, str]]) -> Iterator[Packet]:
        """A row with `"end": true` ends its track, and needs no time or place."""
        for (keys, ends), alike in groupby(rows, _shape):
            values, places = zip(*alike, strict=True)
            records = flattened(list(values)) if keys else [{}] * len(values)
            layout = self._layout(tuple(records[0]))
            if layout.problem and self._id_key:  # a box that has no track may have no such key
                with_id = self._layout((*records[0], self._id_key))
                layout = layout if with_id.problem else with_id
            if not layout.problem:
                self._id_key = layout.names["track_id"]
                cells = [[row.get(key) for row in records] for key in layout.names.values()]
                self._reader.read(layout.core, cells, False)
                yield from map(Packet, self.taken(self._reader, places.__getitem__))
            if ends and "track_id" in layout.found:
                for record, where in zip(records, places, strict=True):
                    try:
                        yield _ending(record, layout)
                    except ValueError as error:
                        self._malformed(where, str(error))
            elif layout.problem:
                problem = layout.problem if keys else "this is no row, and no vendor's message"
                self._malformed(places[0], problem, len(records))

    def _csv(self, topic: str, payload: bytes) -> list[Packet]:
        if (reader := self._csv_readers.get(topic)) is None:
            reader = self.new_reader()
            reader.feed(b"track_id,t,x,y\n")
            if len(self._csv_readers) < MOST_TOPICS:
                self._csv_readers[topic] = reader
        reader.feed(payload + b"\n")
        return list(map(Packet, self.taken(reader, lambda line: topic)))

    def _malformed(self, where: str, problem: str, count: int = 1) -> None:
        self.troubles.report("malformed", f"{where}: {problem.rstrip('.')}.", count)


def _shape(row: tuple[Any, str]) -> tuple[tuple[str, ...], bool]:
    """Its keys, and whether it ends its track."""
    value = row[0]
    return (tuple(value), value.get("end") is True) if isinstance(value, dict) else ((), False)


def _ending(record: Record, layout: Layout) -> Packet:
    cells = record.get(layout.found["track_id"]), record.get(layout.found.get("camera", ""))
    track, camera = _core.names(cells)
    return Packet(None, camera, [track])
