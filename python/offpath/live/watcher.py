"""Handing each row to the lane of its camera and class, and each event to its sinks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from offpath.live.batch import Batch
from offpath.live.lane import Lane
from offpath.live.plan import Scene, file_name
from offpath.live.recording import Recorder, Tape
from offpath.live.reloading import WatchedModel
from offpath.live.troubles import Troubles, log
from offpath.model import Model

MOST_CAMERAS = 1_000  # that appear in a stream without being listed
MOST_MENTIONS = 20
LANE_COUNTERS = "points", "tracks", "live", "alerts", "faults", "late", "refused", "recorded"
TROUBLES = (
    *("malformed", "oversized", "overrun", "unrecorded"),
    *("undelivered", "sink_failures", "bad_models"),
)


class Watcher:
    def __init__(
        self, scenes: Sequence[Scene], emit: Callable[[bytes], None], troubles: Troubles
    ) -> None:
        """`emit` takes JSON Lines. Raises if a model cannot be used or a recording written."""
        self._emit, self._troubles = emit, troubles
        self._models: dict[Path | None, WatchedModel] = {}
        self._recorder = Recorder(troubles)
        self._by_camera: dict[str | None, list[Scene]] = {}
        self._lanes: dict[str, dict[str, Lane]] = {}
        self._passed_over = 0
        self._mentioned: set[str] = set()
        for scene in scenes:
            if scene.model and scene.model not in self._models:
                self._models[scene.model] = WatchedModel(scene.model, troubles, bool(scene.record))
        self.scenes = [self._with_camera(scene) for scene in scenes]
        for scene in self.scenes:
            self._by_camera.setdefault(scene.camera, []).append(scene)
            if scene.record:
                Recorder.check(scene.record)

    def model_of(self, scene: Scene) -> Model | None:
        return self._models[scene.model].model if scene.model else None

    def _with_camera(self, scene: Scene) -> Scene:
        """A model that was fitted on one camera among several keeps to that camera."""
        model = self.model_of(scene)
        return replace(scene, camera=scene.camera or (model.settings.camera if model else None))

    def take(self, batch: Batch, now: float) -> None:
        """`now` is in seconds, on a clock that only runs forwards."""
        if not batch.camera and len(self._by_camera) == 1:
            batch.camera = next(iter(self._by_camera)) or ""
        scenes = self._scenes_of(batch.camera)
        left = len(batch.ids)
        for scene in scenes:
            own = self._rows_of(scene, batch)
            left -= len(own.ids)
            lane = self._lanes.get(batch.camera, {}).get(scene.group)
            if lane is None and own.ids:
                lane = self._open(scene, batch)
            if lane and (lines := lane.take(own, now)):
                self._emit(lines)
        if left:
            self._passed_over += left
            self._mention(batch, scenes)

    def _scenes_of(self, camera: str) -> list[Scene]:
        has_room = camera in self._lanes or len(self._lanes) < MOST_CAMERAS
        return self._by_camera.get(camera) or self._by_camera.get(None, []) * has_room

    def _classes_of(self, scene: Scene) -> set[str]:
        """Empty for all. Rows with no class go to a camera's only scene."""
        model = self.model_of(scene)
        wanted = scene.classes or (model.settings.object_class if model else ())
        return {name.casefold() for name in wanted} | (
            {""} if wanted and not scene.group else set()
        )

    def _rows_of(self, scene: Scene, batch: Batch) -> Batch:
        if not (wanted := self._classes_of(scene)):
            return batch
        classes = batch.classes or [""] * len(batch.ids)
        mine = {name for name in set(classes) if name.casefold() in wanted}
        return batch.only([row for row, name in enumerate(classes) if name in mine])

    def _mention(self, batch: Batch, scenes: list[Scene]) -> None:
        """Says once what is passed over, since a misspelt name would look like a quiet scene."""
        if len(self._mentioned) >= MOST_MENTIONS:
            return
        if scenes:
            wanted = set().union(*map(self._classes_of, scenes))
            others = sorted(
                name for name in set(batch.classes or [""]) if name.casefold() not in wanted
            )
            news = [f"whose class is {name!r}" if name else "with no class" for name in others]
        elif None in self._by_camera:
            news = [f"of cameras past the limit of {MOST_CAMERAS:,}"]
        else:
            news = [f"of the camera {batch.camera!r}" if batch.camera else "that name no camera"]
        for rows in [rows for rows in news if rows not in self._mentioned][:MOST_MENTIONS]:
            self._mentioned.add(rows)
            log.info("passing over rows %s.", rows)

    def _open(self, scene: Scene, batch: Batch) -> Lane:
        camera, model, target = batch.camera, self.model_of(scene), scene.record
        if scene.camera is None and model and len(self._lanes) == 1:
            log.warning(
                "the stream has several cameras, and each is judged by this one model. Choose its "
                "own with --camera, or give each a model in a fleet file."
            )
        if scene.camera is None and target and target.suffix != ".csv":
            target /= file_name(camera)
        tape = Tape(self._recorder, target) if target else None
        lane = Lane(scene, camera, model, tape, batch.signals_ends, self._troubles)
        self._lanes.setdefault(camera, {})[scene.group] = lane
        return lane

    def _each_lane(self) -> list[Lane]:
        return [lane for lanes in self._lanes.values() for lane in lanes.values()]

    def wait(self, now: float) -> None:
        """What time alone brings: timeouts, and models that have been replaced."""
        replaced = {path: each.model for path, each in self._models.items() if each.refresh()}
        for lane in self._each_lane():
            model = replaced.get(lane.scene.model)
            if lines := (lane.use(model) if model else b"") + lane.wait(now):
                self._emit(lines)
        self.save()

    def save(self) -> None:
        self._recorder.flush()

    def flush(self) -> None:
        """Ends every track."""
        self.save()
        for lane in self._each_lane():
            if lines := lane.flush():
                self._emit(lines)

    def counters(self) -> dict[str, Any]:
        total: Counter[str] = Counter()
        scenes: dict[str, dict[str, Any]] = {}
        for lane in self._each_lane():
            total.update(own := lane.counters())
            scenes[lane.title] = {name: own[name] for name in LANE_COUNTERS}
            scenes[lane.title]["false_alarm_rate"] = lane.false_alarm_rate
        troubles = self._troubles.counts()
        return {
            **{name: total[name] for name in LANE_COUNTERS},
            **{name: troubles[name] for name in TROUBLES},
            "passed_over": self._passed_over,
            "reloads": sum(each.reloads for each in self._models.values()),
            "scenes": scenes,
        }
