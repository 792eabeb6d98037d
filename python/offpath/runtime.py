"""Joining a model's Python components to the C++ monitor.

The monitor calls `method(state, ticks, out)` once for a batch. A method returns None, or says what
went wrong, and the monitor then finds the track that is to blame.
"""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from offpath.arrays import Records
from offpath.components.classifier import Classifier
from offpath.components.detector import Detector, Evidence
from offpath.components.preprocessor import Preprocessor
from offpath.errors import PluginError
from offpath.paths import TICK

EVIDENCE = np.dtype([("value", "f4"), ("finding", "u2"), ("rule", "u2"), ("figures", "f4", 4)])
CLEANED = np.dtype([("xy", "f4", 2), ("keep", "i4")])

Running: TypeAlias = Preprocessor | Detector | Classifier
Method: TypeAlias = Callable[[Records, Records, Records], str | None]


@dataclass(frozen=True)
class Bound:
    """What the trampolines read. `out` has shape (tracks, width) and the type `result`."""

    methods: dict[str, Method]
    state: np.dtype[Any]
    result: np.dtype[Any]
    width: int
    tick: np.dtype[Any] = TICK


class _Breach(Exception):
    """A result that the interface does not allow."""


def bind(component: Running, entry: Mapping[str, Any]) -> Bound:
    learned = entry["learned"]
    state = np.dtype(component.state_for(learned))
    if state.hasobject or state.names is None:
        raise PluginError(
            f'the state of "{component.name}" must be a list of numeric fields, such as '
            '[("total", "f4")].'
        )

    def guarded(name: str, deliver: Callable[[Any, Records], None]) -> Method:
        method = getattr(component, name)
        takes_ticks = name != "probabilities"

        def call(states: Records, ticks: Records, out: Records) -> str | None:
            try:
                deliver(
                    method(learned, states, ticks) if takes_ticks else method(learned, states), out
                )
            except _Breach as breach:
                return f"returned {breach} from {name}"
            except Exception as error:
                last = traceback.extract_tb(error.__traceback__)[:2][-1]
                return f"raised {type(error).__name__}: {error} ({last.filename}:{last.lineno})"
            return None

        return call

    def moments(base: type, deliver: Callable[[Any, Records], None]) -> dict[str, Method]:
        written = (
            n for n in ("start", "end") if getattr(type(component), n) is not getattr(base, n)
        )
        return {name: guarded(name, deliver) for name in ("advance", *written)}

    if isinstance(component, Preprocessor):
        return Bound({"apply": guarded("apply", _deliver_points)}, state, CLEANED, 1)
    if isinstance(component, Detector):
        count = len(entry["findings"])
        methods = moments(Detector, lambda result, out: _deliver_evidence(result, out, count))
        return Bound(methods, state, EVIDENCE, len(entry["channels"]))
    methods = moments(Classifier, lambda result, out: None)
    methods["probabilities"] = guarded("probabilities", _deliver_probabilities)
    return Bound(methods, state, np.dtype("f4"), len(entry["classes"]))


def _shaped(values: ArrayLike, shape: tuple[int, ...], what: str) -> Records:
    array = np.asarray(values)
    if array.shape != shape:
        raise _Breach(f"{what} of shape {array.shape}, not {shape},")
    return array


def _by_channel(values: ArrayLike, out: Records, what: str) -> Records:
    array = np.asarray(values)
    if array.shape == out.shape[:1]:
        return array[:, None]
    return array if array.ndim == 0 else _shaped(array, out.shape, what)


def _deliver_evidence(result: Evidence | ArrayLike | None, out: Records, findings: int) -> None:
    if result is None:
        return
    if not isinstance(result, Evidence):
        out["value"] = _by_channel(result, out, "evidence")
        return
    finding = _by_channel(result.finding, out, "findings")
    if finding.any() and not 0 <= finding.min() <= finding.max() < findings:
        raise _Breach(f"a finding that is not among its {findings}")
    if len(result.figures) > 4:
        raise _Breach("more than 4 figures")
    out["value"] = _by_channel(result.value, out, "evidence")
    out["finding"] = finding
    out["rule"] = _by_channel(result.rule, out, "rules")
    for index, figure in enumerate(result.figures):
        out["figures"][..., index] = _by_channel(figure, out, "a figure")


def _deliver_points(result: tuple[ArrayLike, ArrayLike], out: Records) -> None:
    out["xy"][:, 0] = _shaped(result[0], (len(out), 2), "positions")
    out["keep"] = _by_channel(result[1], out, "choices to keep").astype(bool)


def _deliver_probabilities(result: ArrayLike, out: Records) -> None:
    out[:] = _shaped(result, out.shape, "probabilities")
    if out.min() < 0 or np.abs(out.sum(axis=1) - 1).max() > 1e-3:
        raise _Breach("probabilities that are negative or do not add up to 1")
