"""What each column is, going by its name."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from offpath.errors import suggest
from offpath.io.source import Source, listed, quoted
from offpath.settings import ATTRIBUTES


def _side(names: str) -> str:
    return " ".join(box + name for name in names.split() for box in ("", "bb", "bbox", "box"))


_POINT = "? pos? ?pos position? ?position ?coord ?coordinate coord? foot? ?foot world? local?"
_CENTER = "center? ?center centre? ?centre c? ?c centroid? ?centroid"

# Lower case, letters and digits only. Of two names in one table, the earlier here is taken.
USUAL_NAMES = {
    "track_id": "trackid trackerid trackingid trajid trajectoryid objectid objid pedestrianid "
    "pedid personid vehicleid agentid targetid track trajectory particle tid id",
    "t": "t timestamp time datetime ts frametime utctime epoch unixtime seconds",
    "date": "date",
    "frame": "frame frameid framenumber framenum frameno framenr frameindex frameidx",
    "x": _POINT.replace("?", "x") + " easting",
    "y": _POINT.replace("?", "y") + " northing",
    "lon": "lon longitude lng long",
    "lat": "lat latitude",
    "left": _side("left xmin minx x1 xtl"),
    "top": _side("top ymin miny y1 ytl"),
    "right": _side("right xmax maxx x2 xbr"),
    "bottom": _side("bottom ymax maxy y2 ybr"),
    "center_x": _CENTER.replace("?", "x"),
    "center_y": _CENTER.replace("?", "y"),
    "width": _side("width w"),
    "height": _side("height h"),
    "label": "label activity",
    "truth": "truth",
    "object_class": "objectclass classname class objecttype agenttype category classid cls",
    "camera": "camera cameraid cameraname cam camid sensorid sensor",
}
_ROLE_OF = {
    name: (role, rank)
    for role, names in USUAL_NAMES.items()
    for rank, name in enumerate(names.split())
}

TIMES = [("t",), ("frame",), ("date",)]
POSITIONS = [
    ("x", "y"),
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("center_x", "center_y", "width", "height"),
    ("center_x", "center_y"),
    ("lon", "lat"),
]
_UNIT = re.compile(
    r"(.+?)(?:\s*[(\[](.*)[)\]]|[ _](s|sec|secs|ms|us|ns|m|cm|mm|ft|px|deg|utc))\s*", re.IGNORECASE
)
_MISSING = {
    "track_id": "a track's id (track_id)",
    "t": "the time (t or frame)",
    "x": "x",
    "y": "y",
}


def key_of(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def unit_of(name: str) -> str:
    """The unit in a name such as `x (m)` or `time_ms`."""
    match = _UNIT.fullmatch(name[:100])
    return (match[2] or match[3] or "").strip().lower() if match else ""


@lru_cache(maxsize=1024)
def usual_role(name: str) -> tuple[str, int] | None:
    """The role that a name stands for, and its rank among that role's names."""
    match = _UNIT.fullmatch(name[:100])
    bare = match[1] if match else name
    found = (_ROLE_OF.get(key_of(form)) for form in (name, bare))
    return next(filter(None, found), None)


class Layout:
    """Which of a table's columns are read, and as what."""

    def __init__(self, names: Sequence[str], source: Source) -> None:
        self._names, self._source = names, source
        self._mapped = self._find_mapped()
        self._found = self._find_usual() | self._mapped
        found, settings = self._found, source.settings

        positions = POSITIONS[-1:] * settings.geographic + POSITIONS
        times = TIMES[1:2] * ("fps" in source.given) + TIMES
        self.time, self.position = self._choose(times), self._choose(positions)
        roles = ["track_id", *self.time, *self.position, *ATTRIBUTES]
        roles += ["date"] * (self.time == ("t",))
        roles += ["lon", "lat"] * (self.position == ("x", "y") and {"lon", "lat"} <= set(found))
        self.names = {role: found[role] for role in roles if role in found}
        """The table's name for each role that is read."""

        missing = ["track_id"] * ("track_id" not in found) + ["t"] * (not self.time)
        self.missing = missing + [x for x in "xy" if not self.position and x not in found]
        self.known = len(found)

    def has(self, role: str) -> bool:
        """Whether there is a column for a role, read or not."""
        return role in self._found

    def check(self, line: int | None = None) -> None:
        """Raises unless the columns are enough and plain to tell apart."""
        source = self._source
        for role, name in source.settings.columns.items():
            insisted = f"columns.{role}" in source.given
            if name and role not in self._mapped and (insisted or self.missing):
                raise source.error(
                    f"there is no column {quoted(name)} for {role}. {suggest(name, self._names)}",
                    line,
                )
        if self.missing:
            raise source.error(
                f"no column for {' or '.join(_MISSING[role] for role in self.missing)} among "
                f"{listed(self._names)}. Add it, or say which it is with "
                f"--column {self.missing[0]}=NAME.",
                line,
            )
        self.refuse_twins(line)

    def refuse_twins(self, line: int | None = None) -> None:
        for role, name in self.names.items():
            same = str if role in self._mapped else key_of
            if len(twins := [other for other in self._names if same(other) == same(name)]) > 1:
                raise self._source.error(
                    f"the columns {listed(twins)} could each be {role}. Rename all but one.", line
                )

    def notes(self) -> Iterable[str]:
        """Choices that the user may not expect."""
        source, found = self._source, self._found
        for role, name in source.settings.columns.items():
            if name and role not in self._mapped and role in self.names:
                yield f"there is no column {quoted(name)}, so {role} is {quoted(found[role])}"
        if "fps" in source.given and self.time != ("frame",):
            name = found[self.time[0]]
            yield (
                f"--fps is not used, since {quoted(name)} is a time. If it counts frames, give "
                f"--column frame={name}."
            )
        sized = "width" in found and "height" in found
        if sized and self.position == ("x", "y") and "x" not in self._mapped:
            x, y = found["x"], found["y"]
            yield (
                f"{x} and {y} are read as a point. If they are a box's corner, give --column "
                f"left={x} --column top={y}; if its centre, center_x and center_y."
            )

    def _find_mapped(self) -> dict[str, str]:
        mapped = {}
        for role, wanted in self._source.settings.columns.items():
            alike = [name for name in self._names if key_of(name) == key_of(wanted)]
            if wanted and alike:
                mapped[role] = wanted if wanted in alike else alike[0]
        return mapped

    def _find_usual(self) -> dict[str, str]:
        ignored = {role for role, name in self._source.settings.columns.items() if not name}
        free = (name for name in self._names if name not in self._mapped.values())
        ranked = sorted(((hit, name) for name in free if (hit := usual_role(name))), reverse=True)
        return {role: name for (role, _), name in ranked if role not in ignored}

    def _choose(self, options: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
        """The first complete set of roles, among those that the user's mapping favours most."""
        complete = [roles for roles in options if set(roles) <= set(self._found)]
        return max(complete, key=lambda roles: len(self._mapped.keys() & roles), default=())
