"""Restricted zones, as a rule that runs with or without Python."""

from collections.abc import Callable

import offpath


@offpath.hookimpl
def register_components(register: Callable[[type], None]) -> None:
    from offpath_keep_out.detector import KeepOut

    register(KeepOut)
