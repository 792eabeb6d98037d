"""Messages from an MQTT broker, and the camera that each topic stands for."""

from collections.abc import Sequence

from offpath.components.source import Feed, Receive, Transport
from offpath.live.mqtt import PORTS, Address, Connection
from offpath.live.troubles import log


class Mqtt(Transport):
    """mqtt://HOST[:PORT]/TOPIC, or mqtts:// for TLS. In the topic, {camera} names the camera."""

    name = "mqtt"
    schemes = tuple(PORTS)

    def open(self, feed: Feed, cameras: Sequence[str], receive: Receive) -> None:
        address = Address.of(feed.url)
        pattern = address.topic
        listed = cameras if "{camera}" in pattern else ()
        topics = {pattern.replace("{camera}", name): name for name in listed}
        known = {_unshared(topic): name for topic, name in topics.items()}
        levels = _unshared(pattern).split("/")

        def on_message(topic: str, payload: bytes) -> None:
            receive(topic, known.get(topic) or camera_of(topic, levels, feed.camera), payload)

        self._connection = Connection(address, feed.access, feed.client_id)
        self._connection.open(list(topics) or [pattern.replace("{camera}", "+")], on_message)
        log.info("listening to %s on %s.", pattern, address)

    def close(self) -> None:
        self._connection.close()

    @property
    def connected(self) -> bool:
        return self._connection.up

    @property
    def reconnects(self) -> int:
        return self._connection.reconnects


def camera_of(topic: str, pattern: list[str], default: str | None) -> str:
    """What {camera} matched, or else the default, or else what the wildcards matched.

    Topics that one subscription takes in have their own ids and clocks, and must not be merged.
    """
    levels = topic.split("/")
    if "{camera}" in pattern[: len(levels)]:
        return levels[pattern.index("{camera}")][:255]
    wild = [level for level, wanted in zip(levels, pattern, strict=False) if wanted == "+"]
    if pattern[-1] == "#":
        wild += levels[len(pattern) - 1 :]
    return default or "/".join(wild)[:255]


def _unshared(topic: str) -> str:
    """A shared subscription is to $share/GROUP/TOPIC, and its messages come on TOPIC."""
    return topic.split("/", 2)[-1] if topic.startswith("$share/") else topic
