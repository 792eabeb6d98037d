"""Tables for the terminal."""

from collections.abc import Iterable, Sequence


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are shown as plain text, never as markup. With no header there is no rule either."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    class Piped(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with status 1

    console = Piped(highlight=False)
    if not console.is_terminal:
        console.width = 1000  # a pipe gets whole lines
    table = Table(
        box=box.SIMPLE_HEAD if header else None, show_header=bool(header), show_edge=False
    )
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    console.print(Text(title, "bold"), table, "", sep="\n")


def printable(text: str) -> str:
    """Keeps ids and labels from driving the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)
