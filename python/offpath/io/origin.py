"""Where rows come from: its name in messages, and its settings."""

import warnings
from collections.abc import Iterable

from offpath.errors import InputError, OffpathWarning
from offpath.io.settings import InputSettings


def quoted(text: object) -> str:
    """A user's text, short and printable enough for a one-line message."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text)[:60])
    return f'"{shown}{"..." if len(str(text)) > 60 else ""}"'


def listed(texts: Iterable[object], most: int = 12) -> str:
    every = list(texts)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + more


class Origin:
    """A file or a table in memory."""

    def __init__(self, name: str, settings: InputSettings, given: Iterable[str] = ()) -> None:
        self.name = name
        self.settings = settings
        self.given = frozenset(given)
        """The settings that were given for this reading, and so do not yield to the file."""

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{'' if line is None else f':{line}'}: {message}")

    def note(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", OffpathWarning, stacklevel=2)

    def note_left_out(self, rows: int, why: str) -> None:
        if rows:
            self.note(f"left out {rows:,} {'row' if rows == 1 else 'rows'} {why}")
