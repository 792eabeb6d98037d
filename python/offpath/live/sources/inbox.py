"""Live input waits in a thread of its own, and leaves what comes here for the main one."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple, TypeAlias

from offpath.io.text import as_utf8
from offpath.live.sources.decoding import LARGEST_MESSAGE, Decoder, Packet

MOST_WAITING = 32 << 20  # bytes of messages
OVERHEAD = 400  # bytes that a waiting message takes besides its own

Decode: TypeAlias = Callable[[float], list[Packet]]
"""Decodes what came, given the time."""


class Parcel(NamedTuple):
    open: Decode
    size: int
    arrived: float
    last: bool
    holds_back: bool
    """Whether it looks like a writer's full buffer, so that the wait after it is no silence."""


class Inbox:
    def __init__(self) -> None:
        self._queue: SimpleQueue[Parcel] = SimpleQueue()
        self._lock = threading.Lock()
        self._bytes = 0

    def put(
        self, open: Decode, size: int = 0, last: bool = False, holds_back: bool = False
    ) -> bool:
        """Returns whether there was room."""
        with self._lock:
            if self._bytes + size > MOST_WAITING:
                return False
            self._bytes += size
        self._queue.put(Parcel(open, size, time.monotonic(), last, holds_back))
        return True

    def get(self, timeout: float) -> Parcel | None:
        with suppress(Empty):
            parcel = self._queue.get(timeout=timeout)
            with self._lock:
                self._bytes -= parcel.size
            return parcel
        return None

    def receive(self, decoder: Decoder, topic: str, camera: str, payload: bytes) -> None:
        """A transport's message."""
        if len(payload) > LARGEST_MESSAGE:
            return decoder.refuse(topic)

        def decode(now: float) -> list[Packet]:
            text = payload
            if "encoding" in decoder.origin.given:
                text = b"".join(as_utf8([payload], decoder.origin, live=True))
            packets = decoder.decode(topic, text, now)
            return [
                packet if packet.camera else packet._replace(camera=camera) for packet in packets
            ]

        if not self.put(decode, len(payload) + len(topic) + OVERHEAD):
            decoder.troubles.report(
                "overrun",
                f"{topic}: messages come faster than they can be judged, so one was dropped. "
                "Split the cameras among more processes.",
            )
