"""Learn how a scene normally moves, then say live which tracks are unusual and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offpath.errors import InputError as InputError
    from offpath.io import read_tracks as read_tracks
    from offpath.tracks import Tracks as Tracks

__version__ = "0.1.0"

# Names load on first use, so that monitoring never pays for what only learning needs.
_HOMES = {
    "InputError": "errors",
    "Tracks": "tracks",
    "read_tracks": "io",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'offpath' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"offpath.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
