"""Saying what a plugin raised, and on which of its own lines."""

from traceback import walk_tb


def own_line(error: BaseException, module: str) -> str | None:
    """The innermost line of `module`'s package that led to the error, as file:line.

    The innermost line of all is usually NumPy's, which tells the plugin's author nothing.
    """
    package = module.partition(".")[0]
    lines = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == package
    ]
    return lines[-1] if lines else None


def failure(error: BaseException, module: str) -> str:
    line = own_line(error, module)
    return f"{type(error).__name__}: {error}" + (f" ({line})" if line else "")
