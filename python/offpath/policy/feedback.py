"""Moving the threshold by an operator's verdicts, with no new fit.

Each wrong alert lowers the false-alarm rate by a tenth, and each right one raises it as much, so
the rate settles where half of the alerts are right. It never leaves a tenth to four times the rate
that the model was fitted for.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from offpath.errors import InputError

STEP = 0.9
LOWEST, HIGHEST = 0.1, 4.0  # times the fitted rate

_WORDS = {
    **dict.fromkeys(["right", "true", "correct", "yes", "unusual", "1"], True),
    **dict.fromkeys(["wrong", "false", "false alarm", "false_alarm", "no", "normal", "0"], False),
}


@dataclass(frozen=True)
class Verdict:
    right: bool
    """Whether the track deserved an alert."""
    p_value: float | None = None
    """The alert's, if known."""

    @classmethod
    def of(cls, given: "VerdictLike") -> "Verdict":
        """From True or False, "right" or "wrong", or a mapping with `verdict` and `p_value`."""
        if isinstance(given, Verdict):
            return given
        fields = given if isinstance(given, Mapping) else {"verdict": given}
        word, p_value = fields.get("verdict"), fields.get("p_value")
        if (right := _WORDS.get(str(word).strip().lower())) is None:
            raise InputError(f'a verdict is "right" or "wrong", not "{word}".')
        if p_value is None or p_value == "":
            return cls(right)
        try:
            share = float(str(p_value).replace(",", "."))  # under 1, so a comma is the decimal mark
        except ValueError:
            share = math.nan
        if not 0 <= share <= 1:
            raise InputError(f'a p_value lies from 0 to 1, and "{p_value}" does not.')
        return cls(right, share)


VerdictLike: TypeAlias = Verdict | bool | str | Mapping[str, Any]


def adapt(rate: float, fitted_rate: float, verdicts: Iterable[VerdictLike]) -> float:
    """The false-alarm rate after these verdicts, taken in order."""
    # A rate that was set outside the bounds on purpose is not dragged inside them.
    lowest, highest = min(rate, LOWEST * fitted_rate), max(rate, min(HIGHEST * fitted_rate, 0.5))
    for verdict in [Verdict.of(given) for given in verdicts]:
        from_rule = verdict.p_value == 0
        already_silenced = not verdict.right and (verdict.p_value or 0) > rate
        if not (from_rule or already_silenced):
            rate = min(max(rate / STEP if verdict.right else rate * STEP, lowest), highest)
    return rate
