"""Live input. Each source waits in a thread of its own, and leaves what comes in the inbox."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, NamedTuple

from offpath.live.batch import Batch
from offpath.live.decoding import LARGEST_MESSAGE, ByteStream, Messages

if TYPE_CHECKING:
    from offpath.live.mqtt import Access

CHUNK = 1 << 18  # bytes
MOST_WAITING = 32 << 20  # bytes of messages
OVERHEAD = 400  # bytes that a waiting message takes besides its own


class Parcel(NamedTuple):
    open: Callable[[float], list[Batch]]
    """Decodes it, given the time."""
    size: int
    arrived: float
    last: bool = False


class Inbox:
    def __init__(self) -> None:
        self._queue: SimpleQueue[Parcel] = SimpleQueue()
        self._lock = threading.Lock()
        self._bytes = 0

    def put(self, open: Callable[[float], list[Batch]], size: int, last: bool = False) -> bool:
        """Returns whether there was room."""
        with self._lock:
            if self._bytes + size > MOST_WAITING:
                return False
            self._bytes += size
        self._queue.put(Parcel(open, size, time.monotonic(), last))
        return True

    def get(self, timeout: float) -> Parcel | None:
        with suppress(Empty):
            parcel = self._queue.get(timeout=timeout)
            with self._lock:
                self._bytes -= parcel.size
            return parcel
        return None


def read_pipe(path: str, messages: Messages, inbox: Inbox) -> None:
    """Standard input for `-`. It is read only as fast as it is handled, so nothing is dropped."""
    name = "standard input" if path == "-" else path
    stream, room = ByteStream(name, messages), threading.Semaphore(2)

    def opener(data: bytes | OSError) -> Callable[[float], list[Batch]]:
        def decode(now: float) -> list[Batch]:
            room.release()
            if isinstance(data, OSError):
                raise OSError(data.errno, data.strerror, name)
            return stream.feed(data, now)

        return decode

    def read() -> None:
        try:
            descriptor = 0 if path == "-" else os.open(path, os.O_RDONLY)
            os.set_blocking(descriptor, True)
            while room.acquire() and (data := os.read(descriptor, CHUNK)):
                inbox.put(opener(data), 0)
        except OSError as error:
            inbox.put(opener(error), 0)
        inbox.put(opener(b""), 0, last=True)

    threading.Thread(target=read, daemon=True).start()


@dataclass(frozen=True)
class Feed:
    """A subscription to a broker."""

    url: str
    access: "Access"
    camera: str | None = None
    """For messages that name none."""
    client_id: str = ""


class Subscription:
    def __init__(self, feed: Feed, cameras: list[str], messages: Messages, inbox: Inbox) -> None:
        """`{camera}` in the topic stands for each of `cameras`, or for any if there are none."""
        from offpath.live.mqtt import Address, Connection

        self._feed, self._messages, self._inbox = feed, messages, inbox
        address = Address.of(feed.url)
        levels = address.topic.split("/")
        self._camera_level = levels.index("{camera}") if "{camera}" in levels else None
        self._cameras = {address.topic.replace("{camera}", name): name for name in cameras}
        if "{camera}" not in address.topic:
            self._cameras = {}
        self.connection = Connection(address, feed.access, feed.client_id)
        topics = list(self._cameras) or [address.topic.replace("{camera}", "+")]
        self.connection.open(topics, self._receive)

    def _receive(self, topic: str, payload: bytes) -> None:
        if len(payload) > LARGEST_MESSAGE:
            return self._messages.refuse(topic)

        def decode(now: float) -> list[Batch]:
            batches = self._messages.decode(topic, payload, now)
            for batch in batches:
                batch.camera = batch.camera or self._camera_of(topic)
            return batches

        if not self._inbox.put(decode, len(payload) + len(topic) + OVERHEAD):
            self._messages.troubles.report(
                "overrun",
                f"{topic}: messages come faster than they can be judged, so one was dropped. "
                "Split the cameras among more processes.",
            )

    def _camera_of(self, topic: str) -> str:
        levels, at = topic.split("/"), self._camera_level
        named = levels[at][:255] if at is not None and at < len(levels) else None
        return self._cameras.get(topic) or named or self._feed.camera or ""
