import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offpath import read_tracks
from offpath.io import read_table, write_table

BATCH = {
    "track_id": np.array(["007", "=1+1", "-1"], object),
    "score": np.array([0.1, np.nan, -1.7e9]),
    "count": np.int32([1, 2, 3]),
    "unusual": np.array([True, False, False]),
    "reason": ['ran, "fast"', "", None],
}


def test_csv_has_plain_cells_and_no_formula(tmp_path):
    write_table(tmp_path / "a.csv", [BATCH])
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "track_id,score,count,unusual,reason",
        '007,0.1,1,true,"ran, ""fast"""',
        "'=1+1,,2,false,",
        "-1,-1700000000,3,false,",
    ]


def test_json_lines_and_parquet_are_verbatim(tmp_path):
    second = {"track_id": "=1+1", "score": None, "count": 2, "unusual": False, "reason": None}
    write_table(tmp_path / "a.jsonl", [BATCH, BATCH])
    rows = list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()))
    assert rows[1] == rows[4] == second
    write_table(tmp_path / "a.parquet", [BATCH, BATCH])
    assert json.loads(pd.read_parquet(tmp_path / "a.parquet").to_json(orient="records")) == rows


@given(st.lists(st.text("=+-@'\t\r\n\" ,;1.a€", max_size=6), min_size=1))
def test_any_text_comes_back_and_none_opens_as_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    write_table(path, [{"n": np.arange(len(texts)), "text": texts}])
    assert list(read_table(path)["text"]) == texts
    with path.open(newline="", encoding="utf-8") as file:
        for _, cell in csv.reader(file):
            assert not cell.startswith(tuple("=+-@\t\r")) or set(cell[1:]) <= set("1.") != {*cell}


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.jsonl", "a.parquet"])
def test_numbers_come_back_to_the_bit(tmp_path, name):
    random = np.random.default_rng(0)
    x = random.normal(size=2000) * 10.0 ** random.integers(-30, 30, 2000)
    write_table(tmp_path / name, [{"id": ["+a"] * 2000, "t": np.arange(2000), "x": x, "y": x}])
    tracks = read_tracks(tmp_path / name)
    assert (list(tracks.ids), tracks.xy[:, 0].tolist()) == (["+a"], x.tolist())


def test_a_failure_halfway_leaves_the_old_file(tmp_path):
    def batches():
        yield BATCH
        raise RuntimeError

    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(RuntimeError):
        write_table(path, batches())
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.csv", "old")]
