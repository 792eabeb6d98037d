import gzip
import json
import warnings

import numpy as np
import pandas as pd
import pytest

import offpath
from offpath import InputError, read_tracks
from offpath.errors import OffpathWarning
from offpath.io import Reader, Rows, input_file
from reference.grouping import as_dict

TRACK = {"3": [(0, 12, 30), (1, 13, 31)]}
MOT = "1,3,10,20,4,10,1,-1,-1,-1\n2,3,11,21,4,10,0,-1,-1,-1\n"
CVAT = """<?xml version="1.0" encoding="utf-8"?>
<annotations><version>1.1</version><meta><task><id>9</id></task></meta>
  <track id="3" label="R&amp;D cart">
    <box frame="0" outside="0" xtl="10" ytl="20" xbr="14" ybr="30"><attribute name="a"/></box>
    <box frame="1" outside="0" xtl="11" ytl="21" xbr="15" ybr="31"/>
    <box frame="2" outside="1" xtl="11" ytl="21" xbr="15" ybr="31"/>
  </track>
</annotations>"""
CVML = """<dataset>
<frame number="0"><objectlist><object id="3"><box xc="12" yc="25" w="4" h="10"/></object>
</objectlist><grouplist><group id="0"><box xc="1" yc="1" w="1" h="1"/></group></grouplist></frame>
<frame number="1"><objectlist><object id="3"><box xc="13" yc="26" w="4" h="10"/></object>
</objectlist></frame></dataset>"""
DETECTIONS = [
    {"x_min": 10 + n, "y_min": 20 + n, "x_max": 14 + n, "y_max": 30 + n, "class_id": 0}
    | {"confidence": 0.9, "tracker_id": 3, "class_name": "person", "frame_index": n}
    for n in (0, 1)
]
RECOGNISED = {
    "mot": MOT,
    "mot with trailing commas": MOT.replace("\n", ",\r\n"),
    "mot under a title": "Sequence 4\n\n" + MOT,
    "cvat": CVAT,
    "cvat in utf-16": CVAT.replace("utf-8", "utf-16").encode("utf-16"),
    "cvml": CVML,
    "gzipped cvml": gzip.compress(CVML.encode()),
    "eth": "  0.0e+00  3.0e+00  1.2e+01 0 30 1 0 1\n  1.0e+00  3.0e+00  1.3e+01 0 31 1 0 1\n",
    "stanford drone": '3 10 20 14 30 0 0 0 0 "Biker"\n3 11 21 15 31 1 0 1 1 "Biker"\n',
    "supervision csv": pd.DataFrame(DETECTIONS).to_csv(index=False),
    "supervision json": json.dumps(DETECTIONS, indent=4),
    "json lines": "".join(json.dumps(row) + "\n\n" for row in DETECTIONS),
    "nested json": "".join(
        json.dumps(
            {"track_id": 3, "frame": n, "box": {"x1": 12 + n, "y1": 0, "x2": 12 + n, "y2": y}}
        )
        for n, y in enumerate([30, 31])
    ),
    "parquet": pd.DataFrame(DETECTIONS).to_parquet(),
}


@pytest.mark.parametrize("name", RECOGNISED)
def test_a_format_is_recognised_by_its_content(save, monkeypatch, name):
    monkeypatch.setattr(input_file, "BLOCK_BYTES", 100)
    tracks = read_tracks(save(RECOGNISED[name], "a [copy]*.dat"))
    assert as_dict(tracks) == TRACK
    assert "label" not in tracks.attributes


def test_a_trackers_label_is_the_object_class(save):
    assert read_tracks(save(CVAT)).attributes["object_class"][0] == "R&D cart"


@pytest.mark.parametrize(
    ("name", "text"),
    [("mot", "1,3,10,20,4,10\n2,3,11,21,4,10\n"), ("eth", "0.0\t3.0\t12\t30\n1.0\t3.0\t13\t31\n")],
)
def test_an_uncertain_format_is_asked_for_and_then_remembered(save, name, text):
    path = save(text, "a.txt")
    with pytest.raises(InputError, match=f"Give --format {name}"):
        read_tracks(path)
    tracks = read_tracks(path, format=name)
    assert as_dict(tracks) == as_dict(read_tracks(path, settings=tracks.settings)) == TRACK
    plain = read_tracks(save("track_id,t,x,y\n1,2,3,4\n"), settings=tracks.settings)
    assert as_dict(plain) == {"1": [(2, 3, 4)]}


def test_mot_ground_truth_has_classes_rows_to_ignore_and_a_frame_rate(save):
    save("[Sequence]\nname=a\nframeRate=25\n", "a/seqinfo.ini")
    path = save("1,3,10,20,4,10,1,1,1\n26,3,11,21,4,10,1,1,0.5\n1,4,1,1,1,1,0,7,1\n", "a/gt/gt.txt")
    with pytest.warns(OffpathWarning, match="left out 1 row that the ground truth marks"):
        tracks = read_tracks(path)
    assert as_dict(tracks) == TRACK
    assert (tracks.settings.fps, tracks.attributes["object_class"][0]) == (25, "pedestrian")


@pytest.mark.parametrize(
    "text",
    [
        MOT + "2,-1,5,5,5,5,0.3,-1,-1,-1\n",
        RECOGNISED["supervision csv"] + "1,1,2,2,0,0.3,,person,1\n",
        json.dumps([*DETECTIONS, DETECTIONS[0] | {"tracker_id": ""}]),
    ],
)
def test_untracked_detections_are_left_out_and_counted(save, text):
    with pytest.warns(OffpathWarning, match="left out 1 row of untracked detections"):
        assert as_dict(read_tracks(save(text))) == TRACK


LINE = '{"id": 1, "t": 0, "x": 1, "y": 2}\n'
BOMB = '<?xml version="1.0"?>\n<!DOCTYPE annotations [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>'
REFUSED = [
    (MOT + "3,3,11,abc,4,10,0,-1,-1,-1\n", r':3: top is "abc"'),
    (MOT + "3,3,11\n", r":3: this row has 3 cells"),
    (CVAT.replace('xtl="11"', 'xtl="?"', 1), r':5: left is "\?"'),
    (CVAT[:-20], r"the XML is broken"),
    ("<annotations><image id='0'/></annotations>", r"CVAT for images"),
    (BOMB + "<annotations>&b;</annotations>", r':2: declares the XML entity "a"'),
    ('<!DOCTYPE dataset [<!ENTITY e SYSTEM "a.txt">]>' + CVML, r"Entities are not expanded"),
    ("<annotations>" + "<a>" * 100, r"nested past the limit of 64"),
    ('<annotations><a b="' + "c" * 6_000_000, r"longer than the limit of 4 MB"),
    ("<html><body/></html>", r"no format that offpath knows"),
    (LINE + "\n" + LINE.replace("2", "null"), r":3: y is empty"),
    (LINE + LINE.replace("2", "NaN"), r':2: y is "NaN"'),
    (LINE + LINE.replace("2", "true"), r':2: y is "true"'),
    (LINE + LINE[:20], r":2: this object is not valid JSON"),
    (LINE + LINE.replace("1", r'"\ud800"', 1), r":2: a text has half"),
    (LINE + "oops\n", r':2: found "oops"'),
    ("[" + LINE + "," + LINE, r"not closed"),
    ('{"a": ' + "[" * 100_000, r"nested too deeply"),
    ('{"a": "' + "b" * 6_000_000, r"larger than the limit of 4 MB"),
    ("x_min,y_min,x_max,y_max,class_id,confidence,tracker_id\n1,1,2,2,0,1,3\n", r"the time"),
    (RECOGNISED["parquet"][:-30], r"cannot be read as Parquet"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=range(len(REFUSED)))
def test_a_broken_or_oversized_file_is_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_tracks(save(text))


@pytest.mark.parametrize(
    "odd", [{}, {"id": 2.0}, {"id": "café"}, {"x": "1.5"}, {"label": 'a"b'}, {"more": [1]}]
)
def test_json_lines_read_the_same_with_and_without_the_shortcut(save, monkeypatch, odd):
    monkeypatch.setattr(input_file, "BLOCK_BYTES", 300)
    rows = [
        {"id": n % 5 - 1, "t": n, "x": n * 1e21, "y": -n / 7, "label": None, "ok": True}
        for n in range(40)
    ]
    rows[25] |= odd
    lines = read_tracks(save("".join(json.dumps(row) + "\n" for row in rows)))
    array = read_tracks(save(json.dumps(rows)))
    assert as_dict(lines) == as_dict(array)
    assert list(lines.attributes["label"]) == list(array.attributes["label"])


def test_parquet_keeps_long_ids_zones_and_odd_names(save):
    times = pd.to_datetime(["2024-03-15 14:00:00.25"]).tz_localize("Europe/Berlin")
    frame = pd.DataFrame({"id": np.uint64([2**63 + 1]), "time": times, 'x"; --': 1.5, "y": 2})
    tracks = read_tracks(save(frame.to_parquet()), columns={"x": 'x"; --'})
    assert as_dict(tracks) == {str(2**63 + 1): [(times[0].timestamp(), 1.5, 2)]}


class Trk(Reader):
    """Lines such as `3@0: 12 30`."""

    name = "trk"
    suffixes = (".trk",)

    def recognises(self, file):
        return file.head[0] == "TRK"

    def read(self, file):
        for number, line in file.lines():
            if number > 1:
                track, t, x, y = line.replace("@", " ").replace(":", "").split()
                yield Rows({"track_id": [track], "t": [t], "x": [x], "y": [y]}, lines=[number])


def test_a_plugin_reader_gets_what_built_in_ones_get(save):
    registry = offpath.Registry(Trk)
    path = save(gzip.compress(b"TRK\n3@1: 13 31\n3@0: 12 30\n"), "folder/a.trk.gz")
    assert as_dict(read_tracks(path.parent, registry=registry)) == TRACK
    with pytest.raises(InputError, match=r'a.trk:2: x is "\?"'):
        read_tracks(save("TRK\n3@1: ? 31\n", "a.trk"), format="trk", registry=registry)


def test_a_plugin_reader_that_fails_is_named(save):
    with pytest.raises(InputError, match=r'a.trk: the reader "trk" failed: ValueError'):
        read_tracks(save("TRK\nnonsense\n", "a.trk"), registry=offpath.Registry(Trk))


@pytest.mark.parametrize(
    ("name", "tracks", "rows"),
    [
        ("pets09-s2l1-mot.txt", 19, 4650),
        ("pets09-s2l1-cvml.xml", 19, 4650),
        ("pets09-s2l2-mot.txt", 43, 10_292),
        ("caviar-shop-front.xml", 3, 438),
        ("eth-obsmat.txt", 360, 8908),
        ("stanford-drone.txt", 35, 10_505),
    ],
)
def test_real_samples_give_their_known_counts(formats, name, tracks, rows):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*marked as lost")
        found = read_tracks(formats / name)
    assert (len(found), len(found.t)) == (tracks, rows)


def test_the_two_pets_files_give_the_same_tracks(formats):
    mot, cvml = (read_tracks(formats / f"pets09-s2l1-{end}") for end in ("mot.txt", "cvml.xml"))
    assert list(mot.ids) == list(cvml.ids)
    np.testing.assert_array_equal(mot.t, cvml.t)
    np.testing.assert_allclose(mot.xy, cvml.xy, atol=0.51)  # the MOT file's corners are rounded
