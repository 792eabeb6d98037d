"""The hooks by which a plugin says what it offers. They only register: none runs for each point.

A plugin is a module named by an entry point in the group `offpath`:

    @offpath.hookimpl
    def register_components(register):
        register(MyDetector)
"""

from collections.abc import Callable
from typing import TypeAlias

import pluggy

hookspec = pluggy.HookspecMarker("offpath")
hookimpl = pluggy.HookimplMarker("offpath")

Register: TypeAlias = Callable[[type], None]


@hookspec
def register_components(register: Register) -> None:
    """Register parts of pipelines, such as detectors, scene learners and selectors."""


@hookspec
def register_readers(register: Register) -> None:
    """Register readers of track files."""


@hookspec
def register_sources(register: Register) -> None:
    """Register sources, which decode live messages, and transports, which carry them."""


@hookspec
def register_sinks(register: Register) -> None:
    """Register places that live events can be sent to."""
