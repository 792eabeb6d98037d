"""Connections to an MQTT broker, which come back by themselves."""

import os
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from offpath.components.source import Access
from offpath.errors import InputError
from offpath.live.troubles import log

if TYPE_CHECKING:
    from paho.mqtt.client import Client

PORTS = {"mqtt": 1883, "mqtts": 8883}
LOOPBACK = ("localhost", "127.0.0.1", "::1")
PATIENCE = 10.0  # seconds for a first connection, since the broker may be starting too


class Address(NamedTuple):
    tls: bool
    host: str
    port: int
    topic: str

    @classmethod
    def of(cls, url: str) -> "Address":
        """No message here repeats the URL, which may have a password typed into it."""
        scheme, _, rest = url.partition("://")
        place, _, topic = rest.partition("/")  # by hand, since # is a wildcard and no fragment
        form = "a broker's URL is mqtt://HOST[:PORT]/TOPIC, or mqtts:// for TLS"
        if "@" in place:
            raise InputError(
                "a broker's URL must not hold credentials, which others can see in the list of "
                "processes. Set OFFPATH_MQTT_USERNAME and OFFPATH_MQTT_PASSWORD."
            )
        try:
            parts = urlsplit(f"//{place}")
            port = parts.port or PORTS[scheme]
        except (ValueError, KeyError):
            raise InputError(f"{form}.") from None
        if scheme not in PORTS or not parts.hostname or not topic:
            raise InputError(f"{form}.")
        return cls(scheme == "mqtts", parts.hostname, port, topic)

    def __str__(self) -> str:
        return f"the broker at {self.host}:{self.port}"


def _credentials(access: Access, address: Address) -> tuple[str | None, str | None]:
    username, password = os.getenv(access.username_env), os.getenv(access.password_env)
    if password and not username:
        raise InputError(f"{access.password_env} is set, but {access.username_env} is not.")
    if password and not (address.tls or access.password_in_clear or address.host in LOOPBACK):
        raise InputError(
            f"the password would reach {address} unencrypted. Use mqtts:// or, on a network "
            "that you trust, --password-in-clear (password_in_clear in a fleet file)."
        )
    return username or None, password or None


def _tls_context(access: Access, address: Address) -> ssl.SSLContext | None:
    if not address.tls:
        if access.ca_file or access.cert_file:
            raise InputError(f"a certificate is given, but {address} is not mqtts://.")
        return None
    try:
        context = ssl.create_default_context(cafile=access.ca_file)
        if access.cert_file:
            context.load_cert_chain(access.cert_file, access.key_file)
    except OSError as error:
        files = ", ".join(str(f) for f in (access.ca_file, access.cert_file, access.key_file) if f)
        raise InputError(f"cannot use {files}: {error.strerror or error}") from None
    return context


class Connection:
    """A paho client with its network thread. Set callbacks on `client`, then `open`."""

    def __init__(self, address: Address, access: Access, client_id: str = "") -> None:
        """With a `client_id`, the broker keeps this client's messages while it is away."""
        try:
            from paho.mqtt.client import Client
            from paho.mqtt.enums import CallbackAPIVersion
        except ImportError:
            raise InputError('MQTT needs paho-mqtt: pip install "offpath[mqtt]"') from None
        self.address = address
        self.client: Client = Client(CallbackAPIVersion.VERSION2, client_id, not client_id)
        self.client.username_pw_set(*_credentials(access, address))
        if context := _tls_context(access, address):
            self.client.tls_set_context(context)
        self.client.reconnect_delay_set(1, 8)
        self.client.on_connect, self.client.on_disconnect = self._on_connect, self._on_disconnect
        self.reconnects = 0
        self._topics: list[str] = []
        self._settled = threading.Event()
        self._refusal: str | None = None
        self.up = self._closing = False

    def open(
        self, topics: Sequence[str] = (), on_message: Callable[[str, bytes], None] | None = None
    ) -> None:
        """Returns once it is connected and subscribed, and raises if it cannot be."""
        if on_message:
            self._topics = [_checked_filter(topic) for topic in topics]
            self.client.on_message = lambda _, __, got: on_message(got.topic, bytes(got.payload))
            self.client.on_subscribe = self._on_subscribe
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                self.client.connect(self.address.host, self.address.port, keepalive=20)
                break
            except (OSError, UnicodeError) as error:
                if not isinstance(error, ConnectionRefusedError) or time.monotonic() > deadline:
                    raise InputError(f"cannot connect to {self.address}: {error}") from None
                time.sleep(0.25)
        self.client.loop_start()
        if not self._settled.wait(PATIENCE) or self._refusal:
            self.close()
            raise InputError(f"{self.address} {self._refusal or 'does not answer'}.")

    def close(self) -> None:
        self._closing = True
        self.client.disconnect()

    def _refuse(self, why: str) -> None:
        if not self._settled.is_set():
            self._refusal = why
            self._settled.set()
        elif why != self._refusal and not self._closing:
            self._refusal = why
            log.warning("%s %s. Trying again.", self.address, why)

    def _on_connect(self, client: "Client", _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            self._refuse(f"refused the connection: {reason}. Check the user name and password")
            return
        self.up = True
        if self._topics:
            client.subscribe([(topic, 1) for topic in self._topics])
        else:
            self._ready()

    def _on_subscribe(self, _: Any, __: Any, ___: Any, reasons: Any, ____: Any) -> None:
        if any(reason.is_failure for reason in reasons):
            self._refuse(f"refused the subscription to {self.address.topic}")
        else:
            self._ready()

    def _ready(self) -> None:
        if self._settled.is_set():
            self.reconnects, self._refusal = self.reconnects + 1, None
            log.info("connected to %s again.", self.address)
        self._settled.set()

    def _on_disconnect(self, *_: Any) -> None:
        was_up, self.up = self.up, False
        if not self._settled.is_set():
            self._refuse("closed the connection. Does it need mqtts://, or a certificate")
        elif was_up:
            self._refuse("is gone")


def _checked_filter(topic: str) -> str:
    levels = topic.split("/")
    if "#" in levels[:-1] or any(len(level) > 1 and set(level) & {"+", "#"} for level in levels):
        raise InputError(f'in the topic "{topic}", + must be a whole level and # the last one.')
    return topic
