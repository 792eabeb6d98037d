"""Standard streams as a shell or a service manager may leave them."""

import io
import os
import sys
from typing import BinaryIO

from offpath.errors import InputError


class _ClosedOutput(io.TextIOBase):
    """Remarks are dropped. Tables and events, which go out as bytes, must not be lost silently."""

    def write(self, text: str) -> int:
        return len(text)

    def fileno(self) -> int:
        return 1

    @property
    def buffer(self) -> BinaryIO:
        raise InputError(
            "standard output is closed, so the results would be lost. Send it to a file, or to "
            f"{os.devnull} if they are not wanted."
        )


def prepare_streams() -> None:
    for number in range(3):
        try:
            os.fstat(number)
        except OSError:  # or the next file to be opened would take its number, and be printed into
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    sys.stdin = sys.stdin or os.fdopen(0, closefd=False)
    sys.stdout = sys.stdout or _ClosedOutput()
    sys.stderr = sys.stderr or os.fdopen(2, "w", errors="backslashreplace", closefd=False)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
