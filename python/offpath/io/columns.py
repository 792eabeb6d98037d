"""What each column is. The core knows the usual names, so files and streams agree on them."""

from collections.abc import Iterator, Sequence

from offpath import _core
from offpath.errors import suggest
from offpath.io.origin import Origin, quoted
from offpath.io.settings import ATTRIBUTES


class Layout:
    """Which of a table's columns are read, and as what."""

    def __init__(self, names: Sequence[str], source: Origin) -> None:
        self._names, self._source = list(names), source
        mapping, geographic = dict(source.settings.columns), source.settings.geographic
        known = _core.ColumnLayout(self._names, mapping, geographic, "fps" in source.given)
        self.found = known.found
        """The table's name for each role that it has a column for."""
        self._absent = {r: n for r, n in mapping.items() if n and r not in known.mapped}
        self.problem = known.problem
        """Why rows cannot be read by these names, or "" if they can."""
        self.time, self.per_second = known.time, known.per_second
        self.position = tuple(known.position)
        self.lists_untracked = known.lists_untracked
        roles = ["track_id", self.time, *self.position, *ATTRIBUTES]
        roles += ["date"] * (self.time == "t") + ["lon"] * (self.position == ("x", "y"))
        self.names = {role: self.found[role] for role in roles if role in self.found}
        """The same, for the roles that are read."""

    def kinds(self) -> str:
        """For each column: n if it is read as numbers, t if as text, and - if not at all."""
        numeric = {self.time, *self.position, "lon"}
        kind_of = {name: "n" if role in numeric else "t" for role, name in self.names.items()}
        return "".join(kind_of.get(name, "-") for name in self._names)

    def check(self, line: int | None = None) -> None:
        for role, name in self._absent.items():
            if self.problem or f"columns.{role}" in self._source.given:
                raise self._source.error(
                    f"there is no column {quoted(name)} for {role}. {suggest(name, self._names)}",
                    line,
                )
        if self.problem:
            raise self._source.error(self.problem, line)

    def notes(self) -> Iterator[str]:
        """Choices that the user may not expect."""
        found = self.found
        for role, name in self._absent.items():
            if role in self.names:
                yield f"there is no column {quoted(name)}, so {role} is {quoted(found[role])}"
        if "fps" in self._source.given and self.time != "frame":
            yield (
                f"--fps is not used, since {quoted(found[self.time])} is a time. If it counts "
                f"frames, give --column frame={found[self.time]}."
            )
        sized = "width" in found and "height" in found
        if sized and self.position == ("x", "y") and "x" not in self._source.settings.columns:
            x, y = found["x"], found["y"]
            yield (
                f"{x} and {y} are read as a point. If they are a box's corner, give --column "
                f"left={x} --column top={y}; if its centre, center_x and center_y."
            )
