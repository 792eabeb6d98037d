import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from offpath import InputError, Tracks, read_tracks
from reference.grouping import as_dict, group

COLUMNS = {"track_id": [2, 10, 2], "t": [1.0, 0.0, 0.0], "x": [1.0, 2.0, 3.0], "y": [4, 5, 6]}
TRACKS = {"2": [(0, 3, 6), (1, 1, 4)], "10": [(0, 2, 5)]}
FRAME = pd.DataFrame(COLUMNS)
TABLES = {
    "mapping": COLUMNS,
    "pandas": FRAME,
    "pandas with an index": FRAME.set_index(["track_id", "t"]),
    "pandas with float ids": FRAME.astype(float),
    "pandas of text": FRAME.astype(str),
    "pandas with nullable types": FRAME.convert_dtypes(),
    "pandas with categories": FRAME.astype({"track_id": "category"}),
    "pandas with spans": FRAME.assign(t=pd.to_timedelta(FRAME.t, "s")),
    "polars": pl.DataFrame(COLUMNS),
    "polars query": pl.LazyFrame(COLUMNS),
    "arrow": pa.table(COLUMNS),
    "array": FRAME.to_numpy(),
    "records": FRAME.to_records(index=False),
    "list of dicts": FRAME.to_dict("records"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_same_tracks(kind):
    assert list(as_dict(Tracks.from_frame(TABLES[kind])).items()) == list(TRACKS.items())


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_zones_and_gaps_mean_the_same_in_every_library(convert):
    local = pd.to_datetime(["2024-03-15 14:00:00.25"] * 3)
    zoned = local.tz_localize("Europe/Berlin")
    for times in (local, zoned):
        table = convert(FRAME.assign(t=times, label=["run", None, None]))
        tracks = read_tracks(table, time_zone="Europe/Berlin")
        assert set(tracks.t) == {zoned[0].timestamp()}
        assert list(tracks.attributes["label"]) == ["run", ""]


@pytest.mark.filterwarnings("ignore:Missing optional dependencies", "ignore:The inplace keyword")
@pytest.mark.parametrize(("crs", "geographic"), [(4326, True), (32633, False)])
def test_moving_pandas_brings_its_ids_times_and_coordinate_system(crs, geographic):
    mpd = pytest.importorskip("movingpandas")
    frame = pd.concat([FRAME, FRAME[1:2].assign(t=1.0)]).rename(columns={"track_id": "ship"})
    expected = group(frame.itertuples(index=False))
    frame = frame.assign(t=pd.to_datetime(frame.t, unit="s"), label="ferry")
    collection = mpd.TrajectoryCollection(frame, "ship", t="t", x="x", y="y", crs=crs)
    tracks = read_tracks(collection)
    assert as_dict(tracks) == expected
    assert tracks.settings.geographic == geographic
    assert list(tracks.attributes["label"]) == ["ferry", "ferry"]
    collection.trajectories[0].get_length()  # which replaces its x and y by points
    assert as_dict(read_tracks(collection.trajectories)) == expected


def test_arrays_are_grouped_and_left_as_they_were():
    random = np.random.default_rng(0)
    ids, t = random.integers(-5, 40, 500), random.integers(0, 9, 500) + 1.7e9
    xy = random.normal(5e6, 1, (500, 2))
    rows = list(zip(ids.tolist(), t.tolist(), *xy.T.tolist(), strict=True))
    tracks = Tracks.from_arrays(ids, t, xy, label=ids % 2)
    assert as_dict(tracks) == group(rows)
    assert list(tracks.attributes["label"]) == [str(int(name) % 2) for name in tracks.ids]
    assert t.tolist() == [row[1] for row in rows]
    assert len(Tracks.from_arrays([], [], [])) == 0


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FRAME.assign(x=[1, np.nan, 3]), r'row 1 \(from 0\): x is "NaN"'),
        (FRAME.assign(t=pd.to_datetime([0, 0, None])), r"row 2 \(from 0\): t is empty"),
        (FRAME.assign(track_id=[1, None, 1]), r"row 1 \(from 0\): track_id is empty"),
        (FRAME.assign(label=["a", "a", "b"]), r'track "2" has two values of label'),
        (FRAME.drop(columns="y"), r"no column for y"),
        (pd.concat([FRAME, FRAME.x], axis=1), r"several columns are named"),
        (COLUMNS | {"x": [1]}, r"differ in length"),
        (np.zeros((3, 5)), r"shape \(3, 5\)"),
        (7, r"cannot read tracks from"),
    ],
)
def test_a_bad_table_is_refused_with_its_row(table, message):
    with pytest.raises(InputError, match=message):
        read_tracks(table)


@pytest.mark.parametrize("spell", [int, str])
def test_a_long_table_of_bare_points_is_checked_as_a_short_one_is(spell):
    random = np.random.default_rng(0)
    ids = random.choice([-5, 3, 4099, 8195, 10**12], 9000)  # some are equal modulo 4096
    table = pd.DataFrame({"id": map(spell, ids), "t": np.arange(9000.0), "x": 1.5, "y": ids / 7})
    assert as_dict(read_tracks(table)) == group(table.itertuples(index=False))
    table.loc[8000, "x"] = np.inf
    with pytest.raises(InputError, match=r'row 8000 \(from 0\): x is "inf"'):
        read_tracks(table)
