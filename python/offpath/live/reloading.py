"""A model file that may be replaced while it is in use."""

from functools import lru_cache
from pathlib import Path

from offpath.errors import InputError
from offpath.live.troubles import Troubles, log
from offpath.model import Model, load
from offpath.modelfile.packing import pack


class WatchedModel:
    def __init__(self, path: Path, troubles: Troubles, awaited: bool) -> None:
        """An `awaited` file need not exist yet."""
        self.path, self._troubles = path, troubles
        self.reloads = 0
        self._tried = self._seen = self._signature()
        self.model = None if awaited and not self._seen else load(path)
        if self.model is None:
            log.info("%s does not exist yet, so its tracks are only recorded.", path)

    def refresh(self) -> bool:
        """Whether there is a new model. It is read once two calls have seen the same file."""
        before, self._seen = self._seen, self._signature()
        if self._seen != before or self._seen == self._tried:
            return False
        self._tried = self._seen
        try:
            self.model = load(self.path)
        except Exception as error:  # a plugin's own code may run, and fail in any way
            why = error if isinstance(error, InputError) else f"{self.path}: {error}"
            going_on = "The model before it goes on." if self.model else "Recording goes on."
            self._troubles.report("bad_models", f"{str(why).rstrip('.')}. {going_on}")
            return False
        self.reloads += 1
        log.info("loaded %s.", self.path)
        return True

    def _signature(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=1)  # every lane of a model asks in turn
def differ_only_in_threshold(one: Model, other: Model) -> bool:
    def the_rest(model: Model) -> bytes:
        rates = {"false_alarm_rate": None, "fitted_rate": None}
        return pack({**model.document, "alerts": {**(model.document["alerts"] or {}), **rates}})

    return the_rest(one) == the_rest(other)
