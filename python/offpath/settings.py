"""How a tracker's output is to be read: the `input` section of a pipeline, kept in the model."""

from dataclasses import dataclass
from typing import Literal

Anchor = Literal["bottom_center", "center", "top_center"]


@dataclass(frozen=True)
class InputSettings:
    """A plain dataclass, so that reading tracks does not import pydantic."""

    __pydantic_config__ = {"extra": "forbid", "use_attribute_docstrings": True}

    fps: float | None = None
    """Frames a second. Without it, frame numbers serve as the time."""
    anchor: Anchor = "bottom_center"
    """The point of a box that is tracked."""
    homography: tuple[tuple[float, ...], ...] | None = None
    """From the input's coordinates to the ground: a 3x3 matrix, or four or more [x, y, X, Y]."""
    geographic: bool = False
    """Whether x and y are longitude and latitude, to be turned into local metres."""
    time_unit: str = "s"
    """What reasons call the unit of t."""
    distance_unit: str = ""
    """What reasons call the unit of x and y on the ground, such as m or px."""
