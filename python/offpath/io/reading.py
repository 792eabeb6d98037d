"""From files, folders and tables in memory to tracks."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from offpath.arrays import Ints, Texts, offsets_of
from offpath.errors import InputError, NoTracksError, suggest
from offpath.io.choosing import Formats, rereadable, rows_of
from offpath.io.grouping import BATCH_ROWS, RowStore, natural_order
from offpath.io.input_file import InputFile
from offpath.io.intake import Intake, Roster, several_cameras
from offpath.io.origin import Origin, quoted
from offpath.io.settings import ATTRIBUTES, InputSettings
from offpath.tracks import Tracks

if TYPE_CHECKING:
    from offpath.plugins.registry import Registry


def read_tracks(
    source: Any,
    *more: Any,
    settings: InputSettings | None = None,
    registry: "Registry | None" = None,
    **overrides: Any,
) -> Tracks:
    """Reads files, folders, `-` for standard input, tables in memory, or lists of these.

    `settings` are a pipeline's or a model's. `overrides` are fields of `InputSettings` for this
    reading, such as `format="mot"`, `fps=25` or `columns={"x": "pos_east"}`. Tracks come in the
    natural order of their ids, source by source. If two sources share an id, every id gets its
    source's name in front, as in `monday.csv:7`.
    """
    (tracks,) = read_batches(
        source, *more, settings=settings, registry=registry, batch_rows=None, **overrides
    )
    return tracks


def read_batches(
    source: Any,
    *more: Any,
    settings: InputSettings | None = None,
    registry: "Registry | None" = None,
    batch_rows: int | None = BATCH_ROWS,
    **overrides: Any,
) -> Iterator[Tracks]:
    """As `read_tracks`, in batches of whole tracks that have about `batch_rows` rows together.

    All input is read and checked before the first batch comes.
    """
    settings, given = _merged(settings or InputSettings(), overrides)
    with closing(RowStore(batch_rows)) as store:
        rosters: list[Roster] = []
        first_track = 0
        for intake in _intakes([source, *more], settings, given, Formats(registry)):
            rosters.append(intake.run(store, first_track))
            first_track += len(rosters[-1].ids)
        filled = _with_tracks(rosters)
        settings = _common_settings(filled)
        anchored = any(roster.anchored for roster in filled)
        ids, attributes = _ids(rosters), _attributes(rosters)
        lengths = np.concatenate([roster.lengths for roster in rosters])
        for chosen, offsets, t, xy in store.batches(_order(rosters), lengths):
            known = {name: values[chosen] for name, values in attributes.items()}
            tracks = Tracks(ids[chosen], offsets, t, xy, known, settings, anchored)
            _check_times(tracks, filled)
            yield tracks


def _merged(
    settings: InputSettings, overrides: Mapping[str, Any]
) -> tuple[InputSettings, set[str]]:
    names = [field.name for field in fields(InputSettings)]
    for name in overrides.keys() - names:
        raise InputError(f'there is no input setting "{name}". {suggest(name, names)}')
    given = {name: value for name, value in overrides.items() if value is not None}
    mapped = given.pop("columns", {})
    settings = replace(settings, **given, columns={**settings.columns, **mapped})
    if settings.time_zone:
        from offpath.io.dates import require_time_zone

        require_time_zone(settings.time_zone)
    return settings, {*given, *(f"columns.{role}" for role in mapped)}


def _intakes(
    sources: list[Any], settings: InputSettings, given: set[str], formats: Formats
) -> Iterator[Intake]:
    every = [source for each in sources for source in _unpacked(each)]
    seen: set[Path] = set()
    for number, each in enumerate(every, 1):
        if not isinstance(each, str | os.PathLike):
            from offpath.io.memory import rows_in

            table = Origin(f"table {number}" if len(every) > 1 else "the table", settings, given)
            yield Intake(table, [rows_in(each, table)].copy)
            continue
        inside = os.path.isdir(each)  # noqa: PTH112 (a Path would take "" as this folder)
        for path in formats.files_in(Origin(str(each), settings)) if inside else [Path(each)]:
            name = "standard input" if str(path) == "-" else str(path)
            if path.resolve() in seen:
                Origin(name, settings).note("is given twice, and read once")
                continue
            seen.add(path.resolve())
            with ExitStack() as cleanup:
                file = InputFile(rereadable(path, cleanup), settings, given, name)
                yield Intake(file, partial(rows_of, formats.reader_for(file), file))


def _unpacked(source: Any) -> list[Any]:
    """The members of a collection of sources, such as a glob. A list of rows is one table."""
    if not isinstance(source, list | tuple | set | Iterator):
        return [source]
    members = sorted(source) if isinstance(source, set) else list(source)
    first = members[0] if members else None
    if isinstance(first, Mapping) and any(map(np.isscalar, first.values())):
        names = dict.fromkeys(name for row in members for name in row)
        return [{name: [row.get(name) for row in members] for name in names}]
    return members


def _with_tracks(rosters: list[Roster]) -> list[Roster]:
    """A file with no tracks is an error on its own, and a quiet hour among others."""
    if not rosters:
        raise InputError("there is nothing to read: the list of files is empty")
    filled = [roster for roster in rosters if roster.lengths.any()]
    for roster in rosters:
        if not roster.lengths.any():
            problem = f"there are no tracks{' of ' * bool(roster.lacks)}{roster.lacks}"
            if not filled:
                raise NoTracksError(roster.source.error(problem))
            roster.source.note(problem)
    return filled


def _common_settings(rosters: list[Roster]) -> InputSettings:
    def kind(settings: InputSettings) -> tuple[str, str]:
        degrees = "longitude and latitude" if settings.geographic else "x and y"
        return f"times in {settings.time_unit}", degrees

    first = rosters[0]
    for other in rosters[1:]:
        pairs = [*zip(kind(first.settings), kind(other.settings), strict=True)]
        if all(units := (first.settings.distance_unit, other.settings.distance_unit)):
            pairs.append((f"positions in {units[0]}", f"positions in {units[1]}"))
        for one, another in pairs:
            if one != another:
                raise other.source.error(
                    f"has {another}, but {first.source.name} has {one}. Read them separately"
                    + (", or give --fps." if "times in frames" in (one, another) else ".")
                )
    return first.settings


def _ids(rosters: list[Roster]) -> Texts:
    ids = np.concatenate([roster.ids for roster in rosters])
    if len(rosters) == 1:
        return ids
    used = ids[np.concatenate([roster.lengths > 0 for roster in rosters])]
    if len(set(used)) == len(used):
        return ids
    names = [Path(roster.source.name).absolute() for roster in rosters]
    common = os.path.commonpath([name.parent for name in names])
    prefixes = [os.fsencode(name.relative_to(common)).decode(errors="replace") for name in names]
    return np.concatenate([f"{p}:" + r.ids for p, r in zip(prefixes, rosters, strict=True)])


def _attributes(rosters: list[Roster]) -> dict[str, Texts]:
    attributes = {
        name: np.concatenate(
            [
                roster.attributes.get(name, np.full(len(roster.ids), "", object))
                for roster in rosters
            ]
        )
        for name in ATTRIBUTES
        if any(name in roster.attributes for roster in rosters)
    }
    if len(rosters) > 1 and "camera" in attributes:
        cameras: set[str] = set()
        for roster in rosters:
            cameras |= set(roster.attributes.get("camera", ())) - {""}
            if len(cameras) > 1:
                raise roster.source.error(several_cameras(sorted(cameras)))
    return attributes


def _order(rosters: list[Roster]) -> Ints:
    firsts = offsets_of(np.array([len(roster.ids) for roster in rosters]))
    parts = []
    for first, roster in zip(firsts, rosters, strict=False):
        used = np.flatnonzero(roster.lengths)
        parts.append(first + used[natural_order(roster.ids[used])])
    return np.concatenate(parts)


def _check_times(tracks: Tracks, rosters: list[Roster]) -> None:
    """Refuses times that only whole tracks show to be something other than seconds."""
    source = rosters[0].source
    starts, ends = tracks.t[tracks.offsets[:-1]], tracks.t[tracks.offsets[1:] - 1]
    if any(roster.undated for roster in rosters):
        if (wrapped := (starts < 3600) & (ends > 23 * 3600) & (ends <= 24 * 3600)).any():
            raise source.error(
                f"track {quoted(tracks.ids[wrapped.argmax()])} may run past midnight, but its "
                "times have no date. Add a column of dates."
            )
    elif tracks.settings.time_unit == "s" and starts.min() > 36_526 and ends.max() < 73_051:
        steps = np.diff(tracks.offsets).sum() - len(tracks)
        if 0 < (ends - starts).sum() < steps / 2000:  # as seconds, over 2,000 points a second
            raise source.error(
                f"times such as {starts[0]:.5f} look like a spreadsheet's day numbers. Format the "
                "column as dates with seconds and save it again, or give --time-unit days."
            )
