"""From a source's bytes to batches. What a message is, its own shape tells."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from offpath import _core
from offpath.errors import InputError
from offpath.live.batch import Batch
from offpath.live.sources.deepstream import DeepStream, Rates
from offpath.live.sources.frigate import Frigate
from offpath.live.tables import ObjectRows, from_parser
from offpath.live.troubles import Troubles

LARGEST_MESSAGE = 1 << 20  # bytes
MOST_TOPICS = 1_000  # whose CSV headers are remembered
BLANKS = b" \t\r\n\xef\xbb\xbf"


def is_json(start: bytes) -> bool:
    return start.lstrip(BLANKS).startswith((b"{", b"["))


def is_vendor_message(start: bytes) -> bool:
    """Whether a file begins with a message of Frigate or DeepStream."""
    try:
        first = json.loads(start.partition(b"\n")[0])
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict) and ("after" in first or {"objects", "sensorId"} <= first.keys())


class Messages:
    """Whole messages, of JSON or CSV. A bad one is counted and logged, and changes nothing."""

    def __init__(
        self,
        new_parser: Callable[[], _core.RowParser],
        objects: ObjectRows,
        fps: Rates,
        troubles: Troubles,
    ) -> None:
        self.new_parser, self.objects, self.troubles = new_parser, objects, troubles
        self._frigate, self._deepstream = Frigate(), DeepStream(fps)
        self._parsers: dict[str, _core.RowParser] = {}

    def decode(self, where: str, payload: bytes, now: float) -> list[Batch]:
        if not is_json(payload):
            return self._csv(where, payload)
        return self.json(where, payload, now)

    def json(self, where: str, payload: bytes, now: float) -> list[Batch]:
        try:
            return self._batches(_values(payload.decode("utf-8-sig")), now)
        except KeyError as error:
            problem = f"there is no field {error}"
        except (TypeError, AttributeError, IndexError, RecursionError):
            problem = "this is not offpath's rows, a Frigate event or DeepStream's minimal JSON"
        except ValueError as error:
            problem = f"bad JSON: {error}" if type(error) is json.JSONDecodeError else str(error)
        self.troubles.report("malformed", f"{where}: {problem}.")
        return []

    def refuse(self, where: str) -> None:
        limit = f"{LARGEST_MESSAGE >> 20} MiB"
        self.troubles.report("oversized", f"{where}: a message over {limit} was refused.")

    def due(self, now: float) -> Iterator[Batch]:
        """Rows that time alone brings."""
        return self._frigate.hold(now)

    def _batches(self, values: list[Any], now: float) -> list[Batch]:
        if len(values) == 1 and "after" in values[0]:
            return self._frigate.decode(values[0], now)
        if len(values) == 1 and "objects" in values[0]:
            return self._deepstream.decode(values[0])
        return self.objects.decode(values)

    def _csv(self, topic: str, payload: bytes) -> list[Batch]:
        """A header holds for the later messages of its topic."""
        if (parser := self._parsers.get(topic)) is None:
            parser = self.new_parser()
            parser.feed(b"track_id,t,x,y\n")
            if len(self._parsers) < MOST_TOPICS:
                self._parsers[topic] = parser
        parts, problems = parser.feed(payload + b"\n")
        if problems:
            self.troubles.report("malformed", f"{topic}: {problems[0][1]}", len(problems))
        return list(from_parser(parts))


def _values(text: str) -> list[Any]:
    """One object, an array of them, or one on each line."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    return value if isinstance(value, list) else [value]


class ByteStream:
    """A pipe, cut anywhere: CSV under a header, or a JSON message on each line."""

    def __init__(self, name: str, messages: Messages) -> None:
        self._name, self._messages = name, messages
        self._parser: _core.RowParser | None = None
        self._json = self._skipping = False
        self._rest = b""
        self._line = 0

    def feed(self, data: bytes, now: float) -> list[Batch]:
        """No bytes mean the end. Raises only for CSV with no usable header."""
        if self._parser is None and not self._json:
            if data and not data.strip(BLANKS) and len(self._rest) < LARGEST_MESSAGE:
                self._rest += data
                return []
            self._json = is_json(data)
            if not self._json:
                self._parser = self._messages.new_parser()
                self._parser.feed(self._rest)
        if self._parser is None:
            return self._lines(data or b"\n", now)
        try:
            parts, problems = self._parser.feed(data) if data else self._parser.finish()
        except InputError as error:
            raise InputError(f"{self._name}: {error}") from None
        for line, problem in problems:
            self._messages.troubles.report("malformed", f"{self._name}, line {line}: {problem}")
        return list(from_parser(parts))

    def _lines(self, data: bytes, now: float) -> list[Batch]:
        *lines, self._rest = (self._rest + data).split(b"\n")
        batches = []
        for line in lines:
            self._line += 1
            where = f"{self._name}, line {self._line}"
            if self._skipping:
                self._skipping = False
            elif len(line) > LARGEST_MESSAGE:
                self._messages.refuse(where)
            elif line.strip(BLANKS):
                batches += self._messages.json(where, line, now)
        if len(self._rest) > LARGEST_MESSAGE:
            if not self._skipping:
                self._messages.refuse(f"{self._name}, line {self._line + 1}")
            self._rest, self._skipping = b"", True
        return batches
