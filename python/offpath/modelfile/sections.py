"""The sections of a model's document, typed and immutable."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EngineSettings:
    """The engine's constants. The defaults are what `fit` writes."""

    most_catch_up: int = 64
    """Ticks for one point. After a longer gap they lengthen."""
    slack: float = 1e-3
    """Of a tick, so that rounding in the clock does not postpone one."""
    heading_weight: float = 0.4
    """Of the newest step, in the heading that tells which exit a track is making for."""
    hysteresis: float = 4.0
    """An incident is over once its p-value is back above this many times the threshold, so that
    evidence that hovers at the threshold gives one alert."""
    hysteresis_limit: float = 0.5
    """A p-value above this ends an incident, however high the threshold."""
    spread_repeated_times: bool = True
    """Whether a track's points that share a time are spread out, and not dropped as late."""
