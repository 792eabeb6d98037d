"""`offpath evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offpath.cli.options import (
    FILE,
    check_output,
    jobs_option,
    model_argument,
    rate_option,
    tracks_argument,
)
from offpath.cli.reading import reading_options
from offpath.cli.tables import print_table
from offpath.errors import InputError

if TYPE_CHECKING:
    from offpath.evaluation import Classification, Detection


@click.command()
@model_argument
@tracks_argument
@click.option("--roc", type=FILE, help="Write the ROC curve to this table.")
@click.option(
    "--detection-rate",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="D",
    help="Find the threshold that flags this share of the unusual tracks.",
)
@click.option(
    "-o", "--output", type=FILE, metavar="NEW_MODEL", help="Save the model with that threshold."
)
@rate_option
@jobs_option
@reading_options
def evaluate(
    model_path: Path,
    tracks_paths: tuple[str, ...],
    roc: Path | None,
    detection_rate: float | None,
    output: Path | None,
    false_alarm_rate: float | None,
    jobs: int | None,
    reading: dict[str, Any],
) -> None:
    """Hold a model against the tracks' own truth and label columns.

    A truth is "normal", or else the kind of unusual track.
    """
    import offpath
    from offpath.io import write_table

    if output and detection_rate is None:
        raise click.UsageError("-o saves the threshold that --detection-rate finds. Give both.")
    for written in filter(None, (roc, output)):
        check_output(written, [*tracks_paths, *([model_path] if written is roc else [])])
    model = offpath.load(model_path)
    if false_alarm_rate is not None:
        model = model.with_false_alarm_rate(false_alarm_rate)
    evaluation = model.evaluate(
        offpath.read_tracks(*tracks_paths, settings=model.settings, **reading), jobs
    )
    detection = evaluation.detection
    if not detection and (roc or detection_rate or not evaluation.classification):
        raise InputError(
            'there is nothing to evaluate against. Detectors need a "truth" column with '
            'both "normal" '
            'and other values, and a classifier needs a "label" column.'
        )
    if detection:
        _print_detection(detection)
        if roc:
            write_table(
                roc, [dict(zip(("false_alarms", "detections"), detection.roc.T, strict=True))]
            )
        if detection_rate:
            rate = detection.rate_for(detection_rate)
            click.echo(
                f"--false-alarm-rate {rate!r} flags {detection_rate:.0%} of these unusual tracks, "
                f"and {detection.false_alarms_at(detection_rate):.1%} of these normal ones."
            )
            if output:
                model.with_false_alarm_rate(rate).save(output)
    if evaluation.classification:
        _print_classification(evaluation.classification)


def _print_detection(detection: "Detection") -> None:
    rows = [
        ("AUC", f"{detection.auc:.3f}"),
        *((f"  {kind}", f"{auc:.3f}") for kind, auc in detection.auc_by_kind.items()),
        ("False alarms at 95% detection", f"{detection.false_alarms_at(0.95):.1%}"),
        ("False alarms at this threshold", f"{detection.false_alarms:.1%}"),
        ("Detections at this threshold", f"{detection.detections:.1%}"),
    ]
    print_table(f"{detection.normal:,} normal and {detection.unusual:,} unusual tracks", [], rows)
    levels = 0.5, 0.8, 0.9, 0.95, 0.99, 1.0
    curve = [("false alarms", *(f"{detection.false_alarms_at(level):.1%}" for level in levels))]
    print_table("ROC", ["detections", *(f"{level:.0%}" for level in levels)], curve)


def _print_classification(result: "Classification") -> None:
    rows = (
        [name, *(n or "." for n in counts)]
        for name, counts in zip(result.classes, result.confusion, strict=True)
    )
    title = (
        f"Accuracy {result.accuracy:.1%} on {result.confusion.sum():,} tracks. Confusion matrix:"
    )
    print_table(title, ["true \\ said", *result.classes], rows)
