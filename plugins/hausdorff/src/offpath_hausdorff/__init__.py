"""Nearest neighbours by directed Hausdorff distance."""

from collections.abc import Callable

import offpath


@offpath.hookimpl
def register_components(register: Callable[[type], None]) -> None:
    from offpath_hausdorff.detector import Hausdorff

    register(Hausdorff)
