"""The steps of `offpath.fit`, in order."""

import warnings
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np
import sklearn.mixture  # noqa: F401  (threadpoolctl limits only the libraries that are loaded)
from threadpoolctl import threadpool_limits

from offpath import __version__, _core
from offpath.arrays import Ints
from offpath.components.training import Training
from offpath.errors import InputError, OffpathWarning
from offpath.geometry.journeys import Journeys
from offpath.io.settings import InputSettings
from offpath.learning.calibration import HeldOut, calibrate, folds
from offpath.learning.far_out import Strays, find_far_out, find_regulars
from offpath.learning.parts import Parts, call, entry, fit_parts
from offpath.learning.places import learn_places
from offpath.learning.scales import find_blips, learn_frame, learn_linking
from offpath.learning.strays import beyond_fence, highest_scoring, loudest_channels
from offpath.learning.summary import check_forwards, summarise
from offpath.model import Model
from offpath.modelfile.binding import Components
from offpath.modelfile.compiled import CompiledModel, checked_rate, thread_count
from offpath.modelfile.document import untyped
from offpath.modelfile.progress import Advance, progress_bar
from offpath.modelfile.sections import (
    ClassifierEntry,
    EngineSettings,
    PluginUse,
    Sections,
    SetAside,
    Threshold,
)
from offpath.modelfile.trace import Trace
from offpath.pipeline.loading import PipelineLike, load_pipeline
from offpath.pipeline.schema import Pipeline
from offpath.plugins.registry import Registry
from offpath.tracks import Tracks, read_tracks

LEAST_TRACKS = 10
TRACKS_TO_COMPARE = 100  # of each fold, under its own model and the whole one
MOST_LISTED = 500  # of the tracks that were set aside
POINTS_FOR_PREPROCESSORS = 1_000_000


def fit(
    tracks: Tracks | Any,
    pipeline: PipelineLike = "default",
    *,
    false_alarm_rate: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    registry: Registry | None = None,
    progress: bool = False,
) -> Model:
    """Learns a scene from its normal tracks, or from anything that `read_tracks` takes.

    `pipeline` is a preset's name, a YAML file or a mapping. The same tracks and seed give the same
    model, however many `jobs` there are.
    """
    registry = registry or Registry()
    pipeline = load_pipeline(pipeline, registry)
    if false_alarm_rate is not None:
        if not pipeline.detectors:
            raise InputError("this pipeline has no detectors, so it takes no false-alarm rate.")
        alerts = pipeline.alerts.model_copy(
            update={"false_alarm_rate": checked_rate(false_alarm_rate)}
        )
        pipeline = pipeline.model_copy(update={"alerts": alerts})
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed is {seed}, but it must lie from 0 to {2**32 - 1}.")
    if not isinstance(tracks, Tracks):
        tracks = read_tracks(tracks, settings=pipeline.input, registry=registry)
    tracks = _brought_into_line(tracks, pipeline.input)
    moving = np.count_nonzero(tracks.t[tracks.offsets[1:] - 1] > tracks.t[tracks.offsets[:-1]])
    if moving < LEAST_TRACKS:
        raise InputError(
            f"too few tracks to learn from: {moving} with more than one point, and at least "
            f"{LEAST_TRACKS} are needed. A few hundred serve well."
        )
    # Sums in BLAS and OpenMP change with the number of threads.
    with threadpool_limits(1), progress_bar(progress) as advance:
        return _Fitting(tracks, pipeline, registry, seed, thread_count(jobs)).run(advance)


class _Fitting:
    def __init__(
        self, tracks: Tracks, pipeline: Pipeline, registry: Registry, seed: int, jobs: int
    ) -> None:
        self.pipeline, self.registry, self.seed, self.jobs = pipeline, registry, seed, jobs
        self.recording, real = tracks, ~find_blips(tracks)
        if pipeline.classifier and "label" in tracks.attributes:
            real |= tracks.attributes["label"] != ""
        self.tracks = tracks if real.all() else tracks[real]
        self.frame = learn_frame(self.tracks, pipeline)
        scene_xy = self.frame.to_scene(self.tracks.xy)
        self.journey = max(Journeys.of(scene_xy, self.tracks.offsets).length, 1e-3)
        classes = tuple(sorted(set(self.tracks.attributes.get("object_class", ())) - {""}))
        linking = learn_linking(self.frame, self.journey, self.tracks)
        self.base = Sections(
            __version__, tracks.settings, self.frame, EngineSettings(), classes, linking
        )
        self.components: Components = {
            **{("preprocessor", name): step for name, step in pipeline.preprocess.items()},
            **{("detector", name): detector for name, detector in pipeline.detectors.items()},
            **({("classifier", "classifier"): pipeline.classifier} if pipeline.classifier else {}),
        }
        needs = [need for each in pipeline.components() for need in getattr(each, "needs", ())]
        if "context" in needs or pipeline.alerts.set_aside:
            swept = replace(tracks, surroundings=None).swept(self._compile(self.base))
            self.tracks = swept if real.all() else swept[real]

    def run(self, advance: Advance) -> Model:
        pipeline = self.pipeline
        labels = self._labels()
        advance("Learning the scene", 0)
        sample = self.tracks[:: 1 + len(self.tracks.t) // POINTS_FOR_PREPROCESSORS]
        for name, step in pipeline.preprocess.items():
            learned = call(step, dict, step.fit, self._training(sample, every_point=True))
            steps = *self.base.preprocessors, entry(name, step, learned, self.registry)
            self.base = replace(self.base, preprocessors=steps)
        data = self._training(self.tracks)
        strays = find_far_out(data) if pipeline.alerts.set_aside and pipeline.detectors else {}
        parts = fit_parts(pipeline, _without(data, strays), self.registry)

        fusion = alerts = check = None
        if pipeline.detectors:
            parts, held_out = self._vet(parts, strays, advance)
            fusion, scores = calibrate(held_out, pipeline.alerts.power)
            check = check_forwards(held_out, self.tracks, pipeline.alerts, data.rng())
            rate = pipeline.alerts.false_alarm_rate
            alerts = Threshold(rate, rate, pipeline.alerts.quiet)
            if len(scores) + 1 < 1 / rate:
                message = (
                    f"{len(scores)} tracks are too few to measure a false-alarm rate of {rate:g}, "
                    f"so the threshold is extrapolated. {1 / rate:,.0f} or more would measure it."
                )
                warnings.warn(message, OffpathWarning, stacklevel=3)

        advance("Learning activities", 0.8)
        regions = parts.data.regions
        places = learn_places(data.paths, regions, self.frame, pipeline.zones) if regions else None
        origins = (self.registry.origin(type(component)) for component in pipeline.components())
        plugins = {
            PluginUse(o.cls.role, o.cls.name, o.package, o.version)
            for o in origins
            if o.package != "offpath"
        }
        sections = replace(
            self.base,
            detectors=parts.detectors,
            classifier=self._classifier(replace(parts.data, paths=data.paths), labels),
            fusion=fusion,
            alerts=alerts,
            zones={name: np.array(polygon) for name, polygon in pipeline.zones.items()},
            places=places,
            pipeline=pipeline.describe(),
            plugins=tuple(sorted(plugins)),
        )
        summary = summarise(
            self.tracks, parts, places, labels, check, self._set_aside(sections, data, strays)
        )
        blips = len(self.recording) - len(self.tracks)
        summary = replace(
            summary, tracks=len(self.recording), points=len(self.recording.t), blips=blips
        )
        return Model(untyped(replace(sections, training=summary)), self.components)

    def _set_aside(self, sections: Sections, data: Training, strays: Strays) -> SetAside | None:
        if not strays:
            return None
        numbers = np.array(list(strays))
        columns, *_ = _core.score(self._compile(sections), self.tracks[numbers], 0, self.jobs)
        alerting = numbers[columns["unusual"]]
        if data.paths.context is not None:
            objects = np.zeros(len(self.tracks), int)
            objects[data.paths.track] = data.paths.context["object"][data.paths.offsets[1:] - 1]
            alerting = np.unique(objects[alerting])
        ids, measures = self.tracks.ids[numbers[:MOST_LISTED]], list(strays.values())[:MOST_LISTED]
        return SetAside(len(strays), tuple(ids), tuple(measures), len(alerting))

    def _compile(self, sections: Sections) -> _core.Model:
        return CompiledModel(untyped(sections), self.components).core

    def _training(self, tracks: Tracks, every_point: bool = False) -> Training:
        trace = Trace.record(self._compile(self.base), tracks, self.jobs, every_point)
        return Training(
            trace.paths(), self.frame, self.seed, self.jobs, self.journey, self.base.object_classes
        )

    def _vet(self, parts: Parts, strays: Strays, advance: Advance) -> tuple[Parts, HeldOut]:
        """Adds to `strays`. Returns detectors fitted without them, and the others' peaks."""
        alerts = self.pipeline.alerts
        held_out = self._hold_out(
            parts.data, parts, lambda done: advance("Calibrating", 0.3 + done / 4)
        )
        if not (alerts.set_aside or alerts.contamination):
            return parts, held_out
        everyone = held_out
        if len(unseen := np.setdiff1d(parts.data.paths.track, held_out.track)):
            # Among so many tracks, being learned from hardly lowers a track's own evidence.
            everyone = HeldOut.join([held_out, self._peaks(parts, unseen)])
        stated = max(alerts.contamination - len(strays) / len(self.tracks), 0)
        suspects = highest_scoring(everyone, stated, alerts.power)
        fenced = suspects[:0]
        if alerts.set_aside:
            fenced = beyond_fence(everyone)
            fenced = fenced[~np.isin(fenced, find_regulars(parts.data))]
        suspects = suspects[~np.isin(suspects, fenced)]
        more = np.concatenate([fenced, suspects])
        if not len(more):
            return parts, held_out

        channels = [name for detector in parts.detectors for name in detector.channels]
        strays |= zip(
            more.tolist(), (channels[c] for c in loudest_channels(everyone, more)), strict=True
        )
        data = _without(parts.data, strays)
        parts = replace(
            parts, detectors=fit_parts(self.pipeline, data, self.registry, parts).detectors
        )
        held_out = self._hold_out(data, parts, lambda done: advance("Calibrating", 0.55 + done / 4))
        if not len(suspects):
            return parts, held_out
        # The stated share is chosen anew: some that the strays vouched for stand out only now.
        everyone = HeldOut.join([held_out, self._peaks(parts, suspects)])
        share = len(suspects) / (len(self.tracks) - len(strays) + len(suspects))
        return parts, everyone.without(highest_scoring(everyone, share, alerts.power))

    def _hold_out(self, data: Training, whole: Parts, advance: Callable[[float], None]) -> HeldOut:
        alerts, tracks = self.pipeline.alerts, np.unique(data.paths.track)
        starts = self.tracks.t[self.tracks.offsets[tracks]]
        splits = list(folds(starts, alerts.folds, alerts.false_alarm_rate, self.seed))
        scored = []
        for number, held in enumerate(tracks[split] for split in splits):
            advance(number / len(splits))
            rest = replace(data, paths=data.paths[~np.isin(data.paths.track, held)])
            unseen = self._peaks(fit_parts(self.pipeline, rest, self.registry, whole), held)
            scored.append(unseen.raised_to(self._peaks(whole, held[:TRACKS_TO_COMPARE])))
        return HeldOut.join(scored)

    def _peaks(self, parts: Parts, chosen: Ints) -> HeldOut:
        core = self._compile(replace(self.base, detectors=parts.detectors))
        owner, highest = _core.peaks(core, self.tracks[chosen], self.jobs)
        scales = [
            scale
            for each in parts.detectors
            for scale in self.pipeline.detectors[each.name].scales or [0.0] * len(each.channels)
        ]
        return HeldOut(chosen[owner], highest.reshape(len(owner), -1), np.array(scales))

    def _labels(self) -> list[str]:
        """The classes to learn, if any."""
        classifier = self.pipeline.classifier
        classes = sorted(set(self.tracks.attributes.get("label", ())) - {""})
        if classifier is None or len(classes) > 1:
            return classes
        found = f'only the label "{classes[0]}"' if classes else "no labels"
        if classifier.required or not self.pipeline.detectors:
            raise InputError(
                f"the tracks have {found}, and this pipeline needs a label column with two or more."
            )
        if classes:
            warnings.warn(
                f"The tracks have {found}, so no classifier was learned.",
                OffpathWarning,
                stacklevel=4,
            )
        return []

    def _classifier(self, data: Training, classes: list[str]) -> ClassifierEntry | None:
        if not (classes and (classifier := self.pipeline.classifier)):
            return None
        codes = {name: code for code, name in enumerate(classes)}
        labels = np.array([codes.get(label, -1) for label in self.tracks.attributes["label"]])[
            data.paths.track
        ]
        labelled = replace(data, paths=data.paths[labels >= 0], itineraries=None)
        learned = call(classifier, dict, classifier.fit, labelled, labels[labels >= 0], classes)
        common = entry("classifier", classifier, learned, self.registry)
        return ClassifierEntry(**vars(common), classes=tuple(classes))


def _without(data: Training, strays: Strays) -> Training:
    kept = ~np.isin(data.paths.track, list(strays))
    return data if kept.all() else replace(data, paths=data.paths[kept], itineraries=None)


def _brought_into_line(tracks: Tracks, asked: InputSettings) -> Tracks:
    """With the settings that the model will keep: `asked` fills in what reading left unset."""
    read_with, default = tracks.settings, InputSettings()
    unset = (
        f.name for f in fields(default) if getattr(read_with, f.name) == getattr(default, f.name)
    )
    settings = replace(read_with, **{name: getattr(asked, name) for name in unset})
    tracks = tracks.under(settings)
    if tracks.settings != read_with:  # frame numbers have become seconds, or the reverse
        settings = replace(settings, fps=tracks.settings.fps, time_unit=tracks.settings.time_unit)
    return replace(tracks, settings=settings)
