"""A pipe: CSV under a header, or a message on each line."""

import os
import re
import threading
from collections.abc import Iterator
from functools import partial
from itertools import count

from offpath import _core
from offpath.errors import InputError
from offpath.io.text import as_utf8
from offpath.live.sources.decoding import BLANKS, LARGEST_MESSAGE, Decoder, Packet, is_json
from offpath.live.sources.inbox import Inbox
from offpath.live.sources.lines import LineReader

CHUNK = 1 << 18  # bytes
_STARTS_JSON = re.compile(rb'^\[?\{"', re.MULTILINE)


class ByteStream:
    """Takes UTF-8 that is cut anywhere."""

    def __init__(self, decoder: Decoder) -> None:
        self._name, self._decoder = decoder.origin.name, decoder
        self._csv: _core.PointReader | None = None
        named = decoder.origin.settings.format if "format" in decoder.origin.given else None
        self._messages = decoder.chosen is not None or named in ("json", "jsonl")
        self._has_rows = False
        self._skipping = False
        self._rest = b""
        self._line = 0

    def feed(self, data: bytes, now: float) -> list[Packet]:
        """No bytes mean the end. Raises only for CSV with no usable header."""
        if not (self._messages or self._has_rows) and _STARTS_JSON.search(
            data
        ):  # after a banner, perhaps
            self._csv, self._messages = None, True
        if self._csv is None and not self._messages:
            if data and not data.strip(BLANKS) and len(self._rest) < LARGEST_MESSAGE:
                self._rest += data
                return []
            self._messages = is_json(data)
            if not self._messages:
                self._csv = self._decoder.new_reader()
                self._csv.feed(self._rest)
        if self._csv is None:
            return self._lines(data or b"\n", now)
        try:
            if data:
                self._csv.feed(data)
            else:
                self._csv.finish()
        except InputError as error:
            raise InputError(f"{self._name}: {error}") from None
        taken = self._decoder.taken(self._csv, lambda line: f"{self._name}, line {line}")
        self._has_rows |= bool(taken)
        return list(map(Packet, taken))

    def _lines(self, data: bytes, now: float) -> list[Packet]:
        *lines, self._rest = (self._rest + data).split(b"\n")
        if lines and self._skipping:
            self._skipping, lines[0] = False, b""
        if lines and isinstance(self._decoder.chosen, LineReader):  # which is quicker on many
            lines = [b"\n".join(lines)]
        places = (f"{self._name}, line {number}" for number in count(self._line + 1))
        packets = self._decoder.decode_lines(zip(places, lines, strict=False), now)
        self._line += len(lines)
        if len(self._rest) > LARGEST_MESSAGE:
            if not self._skipping:
                self._decoder.refuse(f"{self._name}, line {self._line + 1}")
            self._rest, self._skipping = b"", True
        return packets


def read_pipe(path: str, decoder: Decoder, inbox: Inbox) -> None:
    """Standard input for `-`. It is read only as fast as it is handled, so nothing is dropped."""
    stream, room = ByteStream(decoder), threading.Semaphore(2)

    def decode(data: bytes, now: float) -> list[Packet]:
        room.release()
        return stream.feed(data, now)

    def fail(error: Exception, now: float) -> list[Packet]:
        if isinstance(error, OSError):
            error.filename = decoder.origin.name
        raise error

    def chunks() -> Iterator[bytes]:
        descriptor = 0 if path == "-" else os.open(path, os.O_RDONLY)
        os.set_blocking(descriptor, True)
        while data := os.read(descriptor, CHUNK):
            yield data

    def read() -> None:
        try:
            for data in filter(None, as_utf8(chunks(), decoder.origin, live=True)):
                room.acquire()
                inbox.put(partial(decode, data), holds_back=len(data) >= _core.FULL_BUFFER)
        except (OSError, InputError) as error:
            inbox.put(partial(fail, error))
        inbox.put(partial(decode, b""), last=True)

    threading.Thread(target=read, daemon=True).start()
