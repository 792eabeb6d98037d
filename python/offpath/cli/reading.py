"""The options that say how to read track files."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes those that were given as `reading`, for `read_tracks`."""

    @click.option("--fps", type=click.FloatRange(0, min_open=True), help="Frames a second.")
    @wraps(command)
    def with_reading(fps: float | None, **others: Any) -> None:
        command(reading={"fps": fps} if fps else {}, **others)

    return with_reading
