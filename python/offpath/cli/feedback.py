"""`offpath feedback`."""

from pathlib import Path

import click

from offpath.cli.options import FILE, check_output, model_argument
from offpath.report.overview import promise


@click.command()
@model_argument
@click.argument("verdicts_path", metavar="VERDICTS", type=FILE)
@click.option(
    "-o", "--output", required=True, type=FILE, metavar="NEW_MODEL", help="The model to write."
)
def feedback(model_path: Path, verdicts_path: Path, output: Path) -> None:
    """Move a model's threshold by an operator's verdicts on its alerts.

    VERDICTS is a table or JSON Lines with a "verdict" of "right" or "wrong", and optionally each
    alert's "p_value". The report saves one, or add the verdicts to a file of scores or events. Rows
    with no verdict are passed over.
    """
    from offpath import load
    from offpath.io.verdicts import read_verdicts

    check_output(output, [verdicts_path])
    model = load(model_path)
    verdicts = read_verdicts(verdicts_path)
    moved = model.feedback(verdicts)
    moved.save(output)
    right = sum(verdict.right for verdict in verdicts)
    click.echo(f"{right} right and {len(verdicts) - right} wrong. Wrote {output}.")
    click.echo(f"False alarms before: {promise(model)}.\nFalse alarms now: {promise(moved)}.")
