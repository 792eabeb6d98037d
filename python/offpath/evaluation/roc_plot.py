"""ROC curves as a picture."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from offpath.errors import InputError
from offpath.io.files import StrPath, replacing

if TYPE_CHECKING:
    from offpath.evaluation.measures import Detection

FORMATS = (".png", ".svg", ".pdf")


def check_plot(path: StrPath) -> None:
    """Refuses, before any work, a plot that could not be drawn."""
    if Path(path).suffix.lower() not in FORMATS:
        raise InputError(f"cannot draw {path}: its name must end in one of {', '.join(FORMATS)}.")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise InputError('a plot needs matplotlib. Install offpath\'s "plot" extra.') from None


def plot_roc(detections: Mapping[str, "Detection"], path: StrPath) -> None:
    """A curve for each name, with a dot at its own threshold."""
    check_plot(path)
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(6.4, 4.8), layout="constrained")
    axes, curves = figure.subplots(), []
    for detection in detections.values():
        curves += axes.plot(*detection.roc.T, clip_on=False)
        at_threshold = detection.false_alarms, detection.detections
        axes.plot(*at_threshold, "o", color=curves[-1].get_color(), clip_on=False)
    # Thresholds are set at a few percent of false alarms, so that end gets most of the width.
    axes.set_xscale("symlog", linthresh=0.01, linscale=0.5)
    ticks = [0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1]
    axes.set_xticks(ticks, [f"{tick:.0%}" for tick in ticks])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(0, 1), xlabel="Normal tracks flagged")
    axes.set(ylim=(0, 1), ylabel="Unusual tracks flagged")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    labels = [f"{name} (AUC {detection.auc:.3f})" for name, detection in detections.items()]
    legend = axes.legend(curves, labels, loc="lower right", title="Dots mark thresholds")
    for text in legend.get_texts():
        text.set_parse_math(False)
    with replacing(path) as draft:
        figure.savefig(draft, format=Path(path).suffix.lower()[1:], dpi=150)
