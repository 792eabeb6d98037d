"""A table gives the same tracks however it was saved, or a message with its file and line."""

import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offpath import InputError, read_tracks
from offpath.errors import OffpathWarning
from offpath.io import input_file, read_table
from reference.grouping import as_dict, group

CLEAN = """track_id,t,x,y,label
007,0,1234.5,-2.25,café
7,0.5,10,0.5,walk in
007,1,1236.125,3.5,café
"""
TRACKS = {"007": [(0, 1234.5, -2.25), (1, 1236.125, 3.5)], "7": [(0.5, 10, 0.5)]}
SEMICOLONS = CLEAN.replace(",", ";")
COMMAS = SEMICOLONS.replace(".", ",")
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)

SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace("walk in", '"walk in"').replace(",", "  \t "),
    "semicolons": SEMICOLONS,
    "decimal commas": COMMAS,
    "quoted decimal commas": "\n".join(
        '"' + r.replace(";", '","') + '"' for r in COMMAS.split("\n")
    ),
    "thousands points": COMMAS.replace("123", "1.23"),
    "thousands spaces": COMMAS.replace("123", "1\xa023"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "typeset minus": CLEAN.replace("-", "\u2212"),
    "exponents": CLEAN.replace("1234.5", "+1.2345E+03"),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Lobby, week 1,,,\n,,,,\nExported by: t, x\n\n" + CLEAN,
    "excel's separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": HEADER + "\n,,,,\n  \n" + BODY + ",,,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "other names": "Object ID,Time (s),POS_X,pos y,Activity\n" + BODY,
    "pandas index": "," + HEADER + "".join(f"{n},{row}" for n, row in enumerate(ROWS)),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 1),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(COMMAS.encode()),
}


@pytest.mark.parametrize("block", [64, input_file.BLOCK_BYTES])
@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(save, monkeypatch, how, block):
    if block == 64 and how in ("title", "excel's separator line"):
        block = 128  # a real block always holds the header
    monkeypatch.setattr(input_file, "BLOCK_BYTES", block)
    tracks = read_tracks(save(SAVED[how]))
    assert as_dict(tracks) == TRACKS
    assert list(tracks.attributes["label"]) == ["café", "walk in"]


def test_windows_1252_is_read_even_if_its_first_accent_comes_late(save):
    text = HEADER + "1,0,0,0,\n" * 150_000 + BODY
    with pytest.warns(OffpathWarning, match="Windows-1252"):
        tracks = read_tracks(save(text.encode("cp1252")))
    assert list(tracks.attributes["label"]) == ["", "café", "walk in"]


def test_another_encoding_can_be_named(save):
    path = save(CLEAN.replace("café", "кафе").encode("cp1251"))
    assert read_tracks(path, encoding="cp1251").attributes["label"][0] == "кафе"


REFUSED = {
    "": r"tracks.csv: the file is empty",
    HEADER: r"tracks.csv: there are no tracks",
    "track_id,t,x\n1,2,3\n": r'tracks.csv:1: no column for y among "track_id", "t", "x"',
    "Title\n\nt,x,y\n1,2,3\n": r"tracks.csv:3: no column for a track's id",
    "id,t,x,X,y\n1,2,3,4,5\n": r':1: several columns are named "x"',
    CLEAN + "\n8,1,abc,2,\n": r'tracks.csv:6: x is "abc", not a finite number',
    CLEAN + "8,1,2,NaN,\n": r':5: y is "NaN"',
    CLEAN + "8,1,inf,2,\n": r':5: x is "inf"',
    CLEAN + "8,1,1e999,2,\n": r':5: x is "1e999"',
    CLEAN + "8,1,-1e200,2,\n": r":5: x is -1e\+200, past the limit",
    CLEAN + "1.84467E+19,1,1,2,\n": r":5: a spreadsheet has rounded this id",
    HEADER + "8,about 1,1,2,\n" + BODY: r':2: t is "about 1"',
    HEADER + ",ms,px,px,\n" + BODY: r":2: this looks like a row of units",
    CLEAN + "8,,1,2,\n": r":5: t is empty",
    CLEAN + ",1,1,2,\n": r":5: track_id is empty",
    CLEAN + '8,1,1,2,"a\r\nb"\n8,2,-,2,\n': r':7: x is "-"',
    CLEAN + "8,1,2\n": r":5: this row has 3 cells, where the table has 5",
    CLEAN + "8,1,2,5,3,5,a\n": r":5: this row has 7 cells",
    CLEAN + '8,1,2,3,"a\n8,2,2,3,a\n': r":5: a quote opens in this row and never closes",
    CLEAN + '8,1,2,3,"a\n8,2,2,3,"a\n': r":5: text follows a closing quote",
    CLEAN + "Total,1.5,2480.6,1.75,\n": r':5: "Total" looks like a row of totals',
    CLEAN + CLEAN: r":5: the header is repeated",
    BODY + CLEAN: r":1: this looks like a row of data, but the header is on line 4",
    CLEAN + "7,1,2,3,run\n": r':5: track "7" has two values of label, "walk in" and "run"',
    CLEAN + '8,1,"2,5",3,\n': r':5: x is "2,5", where the decimal mark is "."',
    'id,t,x,y\n1,0,"1,234",5\n': r':2: x is "1,234", which could be 1.234 or 1234.*--decimal-mark',
    "id;t;x;y\n1;0;998;5\n1;1;1.003;5\n": r':3: x is "1.003", which could be',
    "1,0,3,4\n1,1,3,4\n": r"cannot tell the format for certain. Give --format eth",
    "PK\x03\x04\x14\0": r"a spreadsheet or a zip archive",
    "\x89\x01\x02\x03" * 9: r"no format that offpath knows",
}


@pytest.mark.parametrize(("text", "message"), REFUSED.items(), ids=range(len(REFUSED)))
def test_bad_input_is_refused_with_its_place(save, text, message):
    with pytest.raises(InputError, match=message):
        read_tracks(save(text))


def test_a_missing_or_cut_file_is_refused(save, tmp_path):
    with pytest.raises(InputError, match=r"absent.csv: cannot be read: No such file"):
        read_tracks(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="cut short"):
        read_tracks(save(gzip.compress(CLEAN.encode())[:-12]))


@pytest.mark.parametrize(
    "row", [b"1" * 6_000_000, b'"' + b"a\n" * 3_000_000], ids=["line", "quote"]
)
def test_an_endless_row_is_refused(save, row):
    with pytest.raises(InputError, match=r"limit of 4 MB|never closes"):
        read_tracks(save(gzip.compress(CLEAN.encode() + row, 1)))


@pytest.mark.parametrize(("mark", "x"), [(".", 1234), (",", 1.234)])
def test_the_decimal_mark_settles_an_open_number(save, mark, x):
    path = save('id,t,x,y\n1,0,"1,234",5\n')
    assert read_tracks(path, decimal_mark=mark).xy[0, 0] == x


@pytest.mark.parametrize("last", ["2,5", "2.5"])
def test_a_decimal_mark_that_first_appears_late_is_found(save, last):
    tracks = read_tracks(save("id;t;x;y\n" + "1;0;1;1\n" * 10_000 + f"1;1;{last};1\n"))
    assert tracks.xy[-1, 0] == 2.5


def test_ids_are_text_in_natural_order(save):
    ids = ["007", "7", "7.0", "10", "1e3", "18446744073709551615", "NA", "car2", "car10", "-1"]
    tracks = read_tracks(save("id,t,x,y\n" + "".join(f"{name},0,0,0\n" for name in ids)))
    assert list(tracks.ids) == [*["-1", "1e3", "007", "7", "7.0", "10"], *ids[5:9]]


def test_a_label_on_one_row_serves_the_track_and_a_flickering_class_is_outvoted(save):
    rows = "1,0,0,0,,dog\n1,1,0,0,run,person\n1,2,0,0,,person\n2,0,0,0,,\n2,1,0,0,,\n2,2,0,0,,car\n"
    found = read_tracks(save("id,t,x,y,label,class\n" + rows)).attributes
    assert list(found["label"]) == ["run", ""]
    assert list(found["object_class"]) == ["person", "car"]


finite = st.floats(-1e99, 1e99)
names = st.text('a7 ,;"\né€\t', min_size=1, max_size=9).filter(lambda text: text == text.strip())


@given(
    st.lists(st.tuples(names, st.integers(0, 3), finite, finite), min_size=1, max_size=30),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_the_csv_module_writes_is_read_exactly(tmp_path_factory, rows, delimiter, end):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(
        [("id", "t", "x", "y"), *rows]
    )
    path = tmp_path_factory.getbasetemp() / "drawn.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(input_file, "BLOCK_BYTES", 16)
        assert as_dict(read_tracks(path, encoding="utf-8", decimal_mark=".")) == group(rows)


def test_short_decimals_are_rounded_as_python_rounds_them(save):
    random = np.random.default_rng(0)
    values = random.normal(size=5000) * 10.0 ** random.integers(-3, 11, 5000)
    texts = [f"{v:.{d}f}" for v, d in zip(values, random.integers(0, 12, 5000), strict=True)]
    tracks = read_tracks(save("id,t,x,y\n" + "".join(f"1,0,{text},0\n" for text in texts)))
    assert tracks.xy[:, 0].tolist() == list(map(float, texts))


def test_a_small_table_of_text_is_read_as_saved(save):
    path = save(
        "Verdicts; week 1\r\n\r\nTrack ID;Verdict\r\n007;right\r\n'=A1;\r\n".encode("utf-16")
    )
    table = read_table(path, required=["track_id", "verdict"])
    assert {name: list(cells) for name, cells in table.items()} == {
        "track_id": ["007", "=A1"],
        "verdict": ["right", ""],
    }
    with pytest.raises(InputError, match='no "score" column'):
        read_table(path, required=["track_id", "score"])
