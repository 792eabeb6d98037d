"""The built-in sinks."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar
from urllib.parse import quote

from pydantic import AfterValidator, PrivateAttr

from offpath.components.sink import Sink
from offpath.components.source import Access
from offpath.errors import InputError
from offpath.live.mqtt import Address, Connection
from offpath.results import Event


def _json(event: Event) -> str:
    return json.dumps(event, ensure_ascii=False, separators=(",", ":"))


class FileSink(Sink):
    """Appends JSON Lines to a file, which may be rotated at any time."""

    name: ClassVar[str] = "file"

    path: Path
    """The file to append to."""

    def open(self) -> None:
        self.send([])

    def send(self, events: Sequence[Event]) -> None:
        lines = memoryview("".join(_json(event) + "\n" for event in events).encode())
        with self.path.open("ab", buffering=0) as file:
            size = self.path.stat().st_size
            try:
                while lines:
                    lines = lines[file.write(lines) :]
            except OSError:  # a full disk: these events come again, so leave none of them
                file.truncate(size)
                raise


def checked_url(url: str) -> str:
    if set(Address.of(url).topic) & {"+", "#"}:
        raise InputError("a topic to publish to cannot hold + or #.")
    return url


class MqttSink(Sink):
    """Publishes each event as one JSON message, at least once."""

    name: ClassVar[str] = "mqtt"

    url: Annotated[str, AfterValidator(checked_url)]
    """mqtt://HOST[:PORT]/TOPIC, or mqtts://. The topic may hold {camera} and {event}."""
    access: Access = Access()
    """Certificates, and where the credentials are."""

    _connection: Connection = PrivateAttr(init=False)
    _acknowledged: threading.Semaphore = PrivateAttr(init=False)

    def open(self) -> None:
        self._connection = Connection(Address.of(self.url), self.access)
        self._acknowledged = acknowledged = threading.Semaphore(0)

        def on_publish(*_: Any) -> None:
            acknowledged.release()

        self._connection.client.on_publish = on_publish
        self._connection.open()

    def send(self, events: Sequence[Event]) -> None:
        """Waits for the broker. Paho sends again after a reconnect what was not acknowledged."""
        client, pattern = self._connection.client, self._connection.address.topic
        for event in events:
            camera = quote(event["camera"] or "camera", safe="")  # one level, and no wildcard
            topic = pattern.replace("{event}", event["event"]).replace("{camera}", camera)
            client.publish(topic, _json(event), qos=1)
        for _ in events:
            self._acknowledged.acquire()

    def close(self) -> None:
        self._connection.close()
