"""A model in a few lines of words, for the commands and the report."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the commands import this module for their help, which must start quickly
    from offpath.modelfile.compiled import CompiledModel

MAX_ALERTS = 2000  # that a report lists unless told otherwise; each takes 1 to 7 KB


def promise(model: "CompiledModel") -> str:
    """The false-alarm rate, and what it comes to at the training tracks' traffic."""
    training, rate, unit = model.training, model.false_alarm_rate or 0, model.frame.time_unit
    period, name = (3600, "an hour") if unit == "s" else (100_000, f"in 100,000 {unit}")
    expected = rate * training.tracks / training.span * period
    figure = f"{expected:,.0f}" if expected >= 10 else f"{expected:.2g}"
    return f"{100 * rate:.3g}% of normal tracks, about {figure} {name} at this traffic"


def overview(model: "CompiledModel") -> list[tuple[str, str]]:
    sections, frame, training = model.sections, model.frame, model.training
    aside = training.set_aside
    rows = {
        "Fitted": f"by offpath {sections.offpath} on {training.tracks:,} tracks, "
        f"{training.points:,} points, with seed {training.seed}",
        "Scene": f"{frame.scale:.4g} {frame.distance_unit or 'units'} across",
        "Clock": f"a tick every {frame.tick:.3g} {frame.time_unit}, a timeout of "
        f"{frame.timeout:.3g} {frame.time_unit}",
        "Preprocessing": ", ".join(entry.name for entry in sections.preprocessors),
        "Detectors": ", ".join(entry.name for entry in sections.detectors),
        "False alarms": promise(model) if model.false_alarm_rate else "",
        "Calibration": f"on {training.held_out:,} held-out tracks" if training.held_out else "",
        "Set aside": f"{aside.count:,} unusual training tracks" if aside else "",
        "Activities": ", ".join(model.classes) or "none: no classifier was learned",
        "Zones": ", ".join(sections.zones),
        "Plugins": ", ".join(
            f"{p.use} ({p.package} {p.version or 'in code'})" for p in sections.plugins
        ),
    }
    return [(name, value) for name, value in rows.items() if value]
