"""Reading and writing tables, beside pandas and Polars, and the memory that reading takes."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.measure import Figure, best_time, process
from offpath import Tracks, fit, read_tracks
from offpath.io import write_table

PANDAS = """
import sys, pandas
table = pandas.read_csv(sys.argv[1]).sort_values(["track_id", "t"], kind="stable")
table.groupby("track_id").size()
"""
OFFPATH = "import sys, offpath; offpath.read_tracks(sys.argv[1])"


def tracker_rows(count, first=0):
    """Rows in time order: 50 people at a time, each in view for 100 frames."""
    random = np.random.default_rng(first)
    frame, slot = np.divmod(np.arange(first, first + count), 50)
    visit, age = np.divmod(frame + 2 * slot, 100)
    ids = visit * 50 + slot
    x, y = (
        np.array([20 * age, 200 * (slot % 5) + 5 * age]) + random.normal(0, 2, (2, count))
    ).round(2)
    return {"track_id": ids, "t": (frame / 25).round(2), "x": x, "y": y}


def write_rows(path, count):
    step = min(count, 1_000_000)
    write_table(path, (tracker_rows(step, first) for first in range(0, count, step)))
    return path


def with_pandas(table):
    return table.sort_values(["track_id", "t"], kind="stable").groupby("track_id").size()


def with_polars(table):
    return table.sort("track_id", "t", maintain_order=True)["track_id"].rle()


def ratio(name, ours, theirs, repeats=3, **target):
    return Figure(name, best_time(theirs, repeats) / best_time(ours, repeats), "x", **target)


def ten_million(folder):
    path = write_rows(folder / "large.csv", 10_000_000)
    seconds, memory = process(sys.executable, "-c", OFFPATH, path, repeats=2)
    their_seconds, their_memory = process(sys.executable, "-c", PANDAS, path, repeats=2)
    yield Figure(
        "10M rows, whole process: time over pandas's", seconds / their_seconds, "x", None, 1.5
    )
    yield Figure(
        "10M rows, whole process: memory over pandas's", memory / their_memory, "x", None, 1
    )
    ours = best_time(lambda: read_tracks(path), 2)
    yield Figure("10M rows: CPU time for a row", ours * 100, "ns")
    theirs = best_time(lambda: with_polars(pl.read_csv(path)), 2)
    yield Figure("10M rows: speed against Polars, by CPU time", theirs / ours, "x")
    small = write_rows(folder / "small.csv", 1_000_000)
    growth = ours / best_time(lambda: read_tracks(small), 3)
    yield Figure("10M rows: time over that of 1M", growth, "x", at_most=12)


def other_inputs(folder):
    frame = pd.DataFrame(tracker_rows(500_000))
    dated = frame.assign(t=pd.to_datetime(frame.t + 1.7e9, unit="s").dt.round("ms"))
    cases = {
        "shuffled CSV": (frame.sample(frac=1, random_state=0), "a.csv", pd.read_csv),
        "CSV with text ids and labels": (
            frame.assign(track_id="car-" + frame.track_id.astype(str), label="turning left"),
            "b.csv",
            pd.read_csv,
        ),
        "CSV with ISO dates": (
            dated.assign(t=dated.t.dt.strftime("%Y-%m-%dT%H:%M:%S.%f")),
            "c.csv",
            lambda path: pd.read_csv(path, parse_dates=["t"]),
        ),
        "JSON Lines": (frame, "d.jsonl", lambda path: pd.read_json(path, lines=True)),
        "Parquet": (frame, "e.parquet", pd.read_parquet),
    }
    for name, (table, file, read) in cases.items():
        write_table(path := folder / file, [{column: table[column] for column in table}])
        yield ratio(
            f"{name}: speed against pandas",
            lambda path=path: read_tracks(path),
            lambda path=path, read=read: with_pandas(read(path)),
        )
    yield ratio(
        "data frame: speed against pandas",
        lambda: Tracks.from_frame(frame),
        lambda: with_pandas(frame),
    )
    columns = Tracks.from_frame(frame).columns()
    yield ratio(
        "writing CSV: speed against pandas",
        lambda: write_table(folder / "out.csv", [columns]),
        lambda: frame.to_csv(folder / "out.csv", index=False),
    )


def run():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from other_inputs(folder)
        yield from ten_million(folder)
        path = write_rows(folder / "large.csv", 100_000_000)
        fit(Tracks.from_frame(tracker_rows(30_000))).save(model := folder / "scene.offpath")
        _, memory = process(
            sys.executable, "-m", "offpath", "score", model, path, "-o", folder / "a"
        )
        yield Figure("offpath score on 100M rows: peak memory", memory, "MB", at_most=2000)
