"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from offpath.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` only if the block succeeds."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device: nothing to lose
        yield Path(path)
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}")
    draft = target.with_name(f".{os.urandom(6).hex()}.{target.name[-200:]}")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if str(error.filename) == str(draft):
            error.filename = str(path)  # the user has never heard of the draft
        raise
    finally:
        with suppress(OSError):  # a read-only disk refuses even to remove what is not there
            draft.unlink()
