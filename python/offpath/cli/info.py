"""`offpath info`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offpath.cli.options import model_argument
from offpath.cli.tables import print_table

if TYPE_CHECKING:
    from offpath import Model


@click.command()
@model_argument
@click.option(
    "--pipeline", is_flag=True, help="Print only the pipeline, as YAML with every setting."
)
@click.option("--sweeps", is_flag=True, help="Also show how the number of regions was chosen.")
def info(model_path: Path, pipeline: bool, sweeps: bool) -> None:
    """Show what a model learned."""
    import yaml

    from offpath import load

    model = load(model_path)
    document = model.document
    if pipeline:
        click.echo(
            yaml.safe_dump(document["pipeline"], allow_unicode=True, default_flow_style=None),
            nl=False,
        )
        return
    print_table(str(model_path), [], _overview(model))
    if (regions := model.regions) is not None:
        from offpath import Role

        names = [document["places"]["names"][p] for p in document["places"]["place_of_region"]]
        x, y = model.frame.to_input(regions.means).T
        rows = [
            (names[i], role.name.lower(), f"{x[i]:.7g}", f"{y[i]:.7g}", f"{regions.weights[i]:.0%}")
            for role in Role
            for i in sorted(regions.of(role), key=lambda i: -regions.weights[i])
        ]
        print_table("Regions", ["name", "role", "x", "y", "share"], rows)
    for selection in document["training"]["selections"] if sweeps else ():
        _print_selection("Regions", selection)
    if document["classifier"] and (selection := document["classifier"]["learned"].get("selection")):
        _print_selection("Fields", selection)


def promise(model: "Model") -> str:
    """The false-alarm rate, and what it comes to at the training tracks' traffic."""
    training, rate, unit = (
        model.document["training"],
        model.false_alarm_rate or 0,
        model.frame.time_unit,
    )
    period, name = (3600, "an hour") if unit == "s" else (100_000, f"in 100,000 {unit}")
    expected = rate * training["tracks"] / training["span"] * period
    figure = f"{expected:,.0f}" if expected >= 10 else f"{expected:.2g}"
    return f"{100 * rate:.3g}% of normal tracks, about {figure} {name} at this traffic"


def _overview(model: "Model") -> list[tuple[str, str]]:
    document, frame, training = model.document, model.frame, model.document["training"]
    rows = {
        "Fitted": f"by offpath {document['offpath']} on {training['tracks']:,} tracks, "
        f"{training['points']:,} points, with seed {training['seed']}",
        "Scene": f"{frame.scale:.4g} {frame.distance_unit or 'units'} across",
        "Clock": f"a tick every {frame.tick:.3g} {frame.time_unit}, a timeout of "
        "{frame.timeout:.3g} {frame.time_unit}",
        "Preprocessing": ", ".join(entry["name"] for entry in document["preprocessors"]),
        "Detectors": ", ".join(entry["name"] for entry in document["detectors"]),
        "False alarms": promise(model) if model.false_alarm_rate else "",
        "Calibration": f"on {training['held_out']:,} held-out tracks"
        if training["held_out"]
        else "",
        "Activities": ", ".join(model.classes) or "none: no classifier was learned",
        "Zones": ", ".join(document["zones"]),
        "Plugins": ", ".join(
            f"{p['use']} ({p['package']} {p['version'] or 'in code'})" for p in document["plugins"]
        ),
    }
    return [(name, value) for name, value in rows.items() if value]


def _print_selection(what: str, selection: dict[str, Any]) -> None:
    chosen = ", ".join(
        f"{g}: {o}" for g, o in zip(selection["groups"], selection["orders"], strict=True)
    )
    columns = list(dict.fromkeys(key for row in selection["sweep"] for key in row))
    rows = ([row.get(key) for key in columns] for row in selection["sweep"])
    print_table(f"{what} chosen: {chosen}", columns, rows)
