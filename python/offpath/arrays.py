"""Array types, and the layout of many tracks in one array.

Rows of all tracks lie end to end, and track i owns rows `offsets[i]:offsets[i + 1]`.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]  # of str, kept exactly as written
Records: TypeAlias = NDArray[Any]  # a structured array


def offsets_of(lengths: Ints) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def box_edges(roles: Sequence[str], boxes: Floats) -> Floats:
    """Left, top, right and bottom, from four columns that may instead give a centre or a size."""
    first, second = boxes[:, :2], boxes[:, 2:]
    if "center_x" in roles:
        return np.hstack([first - second / 2, first + second / 2])
    return np.hstack([first, first + second]) if "width" in roles else boxes


def owners(offsets: Ints) -> Ints:
    """The track that each row belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def rows_of(offsets: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The rows of the chosen tracks, and their offsets once those rows are taken out."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    packed = offsets_of(lengths)
    return np.arange(packed[-1]) + np.repeat(offsets[chosen] - packed[:-1], lengths), packed
