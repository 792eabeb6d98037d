"""Array types, and the layout of many tracks in one array.

Rows of all tracks lie end to end, and track i owns rows `offsets[i]:offsets[i + 1]`.
"""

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


def owners(offsets: Ints) -> Ints:
    """The track that each row belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def rows_of(offsets: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The rows of the chosen tracks, and their offsets once those rows are taken out."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    packed = offsets_of(lengths)
    return np.arange(packed[-1]) + np.repeat(offsets[chosen] - packed[:-1], lengths), packed
