"""A model's document handed to the C++ core, and tracks run through it."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from offpath import _core
from offpath.arrays import Floats, Ints, Records, offsets_of
from offpath.errors import InputError, OffpathWarning, PluginError
from offpath.geometry.paths import TICK, Paths
from offpath.modelfile.packing import to_core
from offpath.tracks import Tracks

if TYPE_CHECKING:
    from offpath.components.bridge import Running
    from offpath.plugins.registry import Registry

Document: TypeAlias = dict[str, Any]
Components: TypeAlias = "Mapping[tuple[str, str], Running]"
"""A model's plugins that are needed to run it, by role and name."""

RUNNING = (
    "input",
    "frame",
    "engine",
    "object_classes",
    "preprocessors",
    "detectors",
    "classifier",
    "places",
    "fusion",
    "alerts",
)


def thread_count(jobs: int | None) -> int:
    """`jobs`, or else the cores that this process may use."""
    if jobs is None or jobs == -1:
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    if jobs < 1:
        raise InputError(f"jobs is {jobs}, but it counts threads. Leave it out to use every core.")
    return jobs


def entries(document: Document) -> Iterator[tuple[str, Document]]:
    """The components that run, each with its role."""
    yield from (("preprocessor", entry) for entry in document["preprocessors"])
    yield from (("detector", entry) for entry in document["detectors"])
    if document.get("classifier"):
        yield "classifier", document["classifier"]


def find_components(document: Document, registry: "Registry | None") -> Components:
    """Builds a stored model's plugins again. A model of built-ins imports nothing here."""
    needed = [(role, entry) for role, entry in entries(document) if entry["runtime"] != "builtin"]
    if not needed:
        return {}
    from offpath.pipeline.documents import Document as Settings
    from offpath.pipeline.validation import validate
    from offpath.plugins.registry import Registry

    registry, components = registry or Registry(), {}
    for role, entry in needed:
        fitted_with = " ".join(filter(None, (entry["package"], entry["version"])))
        try:
            found = registry.find(role, entry["use"])
        except PluginError as error:
            raise PluginError(
                f'the model needs "{entry["use"]}" from {fitted_with}: {error}'
            ) from None
        if found.version != entry["version"]:
            message = f'"{entry["use"]}" was fitted with {fitted_with}, not {found.version}.'
            warnings.warn(message, OffpathWarning, stacklevel=2)
        settings = Settings(entry["parameters"], f'the model\'s "{entry["name"]}"')
        components[role, entry["name"]] = validate(found.cls, settings, registry)
    return components


def compile_model(
    document: Document, components: Components, file: _core.ModelFile | None = None
) -> _core.Model:
    """`file` saves packing a document that has just been read from it."""
    by_name = {(role, entry["name"]): entry for role, entry in entries(document)}

    def bind(role: str, name: str) -> object:
        from offpath.components import bridge

        if role == "library":
            return bridge.library_of(components["detector", name])
        return bridge.bind(components[role, name], by_name[role, name])

    def for_core(value: Any) -> Any:
        """What a Python component learned stays in Python, so it need not be fit to save."""
        if isinstance(value, list):
            return [for_core(item) for item in value]
        in_python = isinstance(value, Mapping) and value.get("runtime") == "python"
        return {**value, "learned": None, "parameters": None} if in_python else value

    if file is None:  # the other sections go by name alone, so that an unknown one is refused
        running = {key: for_core(document[key]) if key in RUNNING else None for key in document}
        file = to_core(running)
    return _core.Model(file, bind)


@dataclass(frozen=True, eq=False)
class Trace:
    """Every tick of some tracks. Piece i has the rows `offsets[i]:offsets[i + 1]`.

    A piece's last row is its last point, less than a tick after the row before.
    """

    track: Ints
    """Which of the tracks each piece belongs to."""
    offsets: Ints
    ticks: Records
    t: Floats
    """The time of the point that brought each tick, which is the time of any alert."""
    evidence: Floats
    """Raw, with shape (ticks, channels)."""

    @classmethod
    def record(
        cls, core: _core.Model, tracks: Tracks, jobs: int, every_point: bool = False
    ) -> "Trace":
        track, lengths, ticks, t, evidence = _core.trace(core, tracks, jobs, every_point)
        shape = len(t), len(evidence) // max(len(t), 1)
        return cls(track, offsets_of(lengths), ticks.view(TICK), t, evidence.reshape(shape))

    def paths(self) -> Paths:
        last = self.offsets[1:] - 1
        offsets = self.offsets - np.arange(len(self.offsets))
        return Paths(np.delete(self.ticks, last), offsets, self.ticks[last], self.track)
