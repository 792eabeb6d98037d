"""The units of a fleet's work. Each writes one file, whole or not at all, and can be run again.

Beside each output lies a stamp: a digest of all that went into it, written last. A job whose stamp
matches is done, so a rerun does only what is missing or out of date.
"""

import glob
import hashlib
import json
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

import offpath
from offpath.errors import InputError, NoTracksError, OffpathWarning
from offpath.fleet.loading import Member
from offpath.io.files import replacing
from offpath.io.settings import InputSettings

# Warnings, and the limit on BLAS threads that makes fits repeatable, belong to a whole process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    title: str
    output: Path
    state: Literal["done", "current", "failed"]
    message: str = ""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Job:
    member: Member
    inputs: tuple[Path, ...]
    output: Path
    recipe: str
    """What the output depends on, besides the inputs."""

    @property
    def stamp(self) -> Path:
        return self.output.with_name(f".{self.output.name}.stamp")

    def digest(self) -> str:
        own, files = self.member.settings, [(p.name, p.stat()) for p in self.inputs]
        facts = [
            [offpath.__version__, self.recipe, self.member.camera, self.member.classes, own.fps],
            [(name, status.st_size, status.st_mtime_ns) for name, status in files],
        ]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def is_current(self) -> bool:
        try:
            return self.output.exists() and self.stamp.read_text() == self.digest()
        except OSError:
            return False

    def outcome(self, state: Literal["done", "current", "failed"], message: str = "") -> Outcome:
        return Outcome(self.member.title, self.output, state, message)

    def run(self, threads: int) -> Outcome:
        with _ONE_AT_A_TIME, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", OffpathWarning)
            try:
                digest = self.digest()  # first, so that a file which grows meanwhile is done again
                self.output.parent.mkdir(parents=True, exist_ok=True)
                for draft in self.output.parent.glob(
                    f".{'?' * 12}.{glob.escape(self.output.name)}"
                ):
                    draft.unlink(missing_ok=True)  # left by a worker that was killed
                self.stamp.unlink(missing_ok=True)
                outcome = self.outcome("done", self._work(threads))
                with replacing(self.stamp) as draft:
                    draft.write_text(digest)
            except Exception as error:  # one camera's trouble must not stop the others
                plain = isinstance(error, InputError | OSError)
                outcome = self.outcome("failed", str(error) if plain else repr(error))
        notes = (str(each.message) for each in caught if each.category is OffpathWarning)
        return replace(outcome, notes=list(dict.fromkeys(notes)))

    def _work(self, threads: int) -> str:
        raise NotImplementedError

    def _reading(self, settings: InputSettings) -> dict[str, Any]:
        """Arguments of `read_tracks`. A file with no column of cameras is read whole."""
        member = self.member
        chosen = replace(
            settings,
            camera=settings.camera or member.camera,
            object_class=member.classes or settings.object_class,
            fps=member.settings.fps or settings.fps,
        )
        return {"settings": chosen, "object_class": member.classes if member.shares_files else None}


class Fit(Job):
    def _work(self, threads: int) -> str:
        if self.output.exists() and any(map(self.output.samefile, self.inputs)):
            raise InputError(f'{self.output} is both "model" and in "train". Name another model.')
        own, registry = self.member.settings, offpath.Registry()
        pipeline = offpath.load_pipeline(own.pipeline, registry)
        tracks = offpath.read_tracks(self.inputs, **self._reading(pipeline.input))
        model = offpath.fit(
            tracks,
            pipeline,
            false_alarm_rate=own.false_alarm_rate,
            seed=own.seed,
            jobs=threads,
            registry=registry,
        )
        message = f"learned from {len(tracks):,} tracks"
        with suppress(FileNotFoundError, InputError):  # no earlier model, or one past use
            moved = model.with_feedback_of(offpath.load(self.output, registry))
            if moved.false_alarm_rate != model.false_alarm_rate:
                model, message = moved, f"{message}, and kept the operator's feedback"
        model.save(self.output)
        return message


class Score(Job):
    def _work(self, threads: int) -> str:
        from offpath.io import read_batches, write_table

        with suppress(FileNotFoundError), self.output.open("rb") as old:
            if (header := old.readline(1000).lower()) and b"p_value" not in header:
                raise InputError(
                    f"{self.output} is not a table of scores, so it is kept. Move it, or give "
                    '"scores" a folder of its own.'
                )
        model = offpath.load(self.member.settings.model)
        rate = model.moved_by_feedback(self.member.settings.false_alarm_rate)
        written = unusual = 0

        def batches() -> Iterator[dict[str, Any]]:
            nonlocal written, unusual
            for tracks in read_batches(self.inputs, **self._reading(model.settings.unlabelled())):
                results = model.score(tracks, threads, false_alarm_rate=rate)
                written += len(results)
                unusual += int(results["unusual"].sum())
                yield dict(results)

        try:
            write_table(self.output, batches())
        except NoTracksError as error:  # a quiet day
            warnings.warn(str(error), OffpathWarning, stacklevel=1)
            nobody = offpath.Tracks(
                np.empty(0, object), np.zeros(1, int), np.empty(0), np.empty((0, 2))
            )
            model.score(nobody).save(self.output)
        return f"{written:,} tracks, {unusual:,} unusual"
