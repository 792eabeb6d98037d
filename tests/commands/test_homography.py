"""Points that place a scene on the ground: read by their header, and checked."""

import re

import numpy as np
import pytest
import yaml

import offpath
from offpath import InputError
from offpath.cli import main
from offpath.geometry.homography import checked
from offpath.io.homography import read_homography
from small import FILTER, crowd, write_csv

TO_PIXELS = np.array([[60, 80, 60], [0, -5, 1040], [0, 0.09, 1]])
GROUND = np.array([[0, 0], [30, 0], [30, 18], [0, 18], [12, 5], [21, 12], [6, 11], [19, 2]])


def points(count=8, ground=GROUND):
    image = np.column_stack([ground, np.ones(len(ground))]) @ TO_PIXELS.T
    return np.hstack([(image[:, :2] / image[:, 2:]).round(1), ground])[:count]


def saved(tmp_path, header, rows, delimiter=","):
    lines = [header, *(delimiter.join(map(str, row)) for row in rows)]
    (tmp_path / "h.csv").write_text("\n".join(lines))
    return tmp_path / "h.csv"


@pytest.mark.parametrize(
    ("header", "order"),
    [
        ("", [0, 1, 2, 3]),
        ("Points of the lobby", [0, 1, 2, 3]),
        ("x,y,X,Y", [0, 1, 2, 3]),
        ("X,Y,x,y", [2, 3, 0, 1]),
        ("# X Y x y", [2, 3, 0, 1]),
        ("ground_x,pixel_x,ground_y,pixel_y", [2, 0, 3, 1]),
        ("x,y,u,v", [2, 3, 0, 1]),
        ("x (m),y (m),x [px],y [px]", [2, 3, 0, 1]),
        ("worldX,worldY,X,Y", [2, 3, 0, 1]),
        ("Northing,Easting,row,col", [3, 2, 1, 0]),
    ],
)
def test_columns_go_by_their_header(tmp_path, header, order):
    found = read_homography(saved(tmp_path, header, points()[:, order]))
    assert found == {"homography": points().tolist()}


@pytest.mark.parametrize("header", ["x1,y1,x2,y2", "a,b,c,d", "x,y,X,Z", "u,v,pixel_x,pixel_y"])
def test_a_header_that_could_be_read_two_ways_is_refused(tmp_path, header):
    with pytest.raises(InputError, match=r"h\.csv:1: cannot tell .* Name them pixel_x"):
        read_homography(saved(tmp_path, header, points()))


@pytest.mark.parametrize("count", [5, 6, 8])
@pytest.mark.parametrize(("row", "column", "typed"), [(2, 3, 81), (1, 0, 1360), (4, 2, 21)])
def test_a_mistyped_point_is_refused_by_name(tmp_path, count, row, column, typed):
    pairs = points(count)
    pairs[row, column] = typed
    named = [[name, *pair] for name, pair in zip("ABCDEFGH", pairs, strict=False)]
    first = ".*" if count == 5 else ""  # five points can leave several in doubt
    message = rf'h\.csv: {first}the point "{named[row][0]}" on line {row + 2} \([^)]*{typed}'
    with pytest.raises(InputError, match=message):
        read_homography(saved(tmp_path, "name,x,y,X,Y", named))
    with pytest.raises(InputError, match=rf"input\.homography: {first}point {row + 1} "):
        offpath.fit(crowd(), {**FILTER, "input": {"homography": pairs.tolist()}})


def test_a_mistyped_corner_is_not_blamed_on_the_middle_of_its_rectangle():
    pairs = points(5, np.vstack([GROUND[:4], [15, 9]]))
    pairs[2, 3] = 81
    with pytest.raises(InputError, match=r"point 3 \(.*, 81\)"):
        checked(pairs)


@pytest.mark.parametrize("ground", [GROUND[[0, 1, 3, 2]], [[0, 0], [30, 0], [3, 1.8], [0, 18]]])
def test_four_points_that_cross_or_cave_in_are_refused(ground):
    with pytest.raises(InputError, match="another order"):
        checked(np.hstack([points(4)[:, :2], ground]))


@pytest.mark.parametrize("count", [4, 5, 6, 8])
def test_unsteady_clicks_and_a_mirror_image_pass(count):
    random = np.random.default_rng(0)
    for _ in range(100):
        pairs = points(count) + random.normal(0, [4, 4, 0.05, 0.05], (count, 4))
        assert checked(pairs * [1, 1, 1, random.choice([-1, 1])]).shape == (3, 3)


def test_fit_gives_the_residual_and_takes_degrees_from_the_header(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "crowd.csv", crowd())
    (tmp_path / "small.yaml").write_text(yaml.safe_dump(FILTER))
    metres = GROUND + np.outer(np.arange(8) == 5, [0.2, 0])
    rows = np.column_stack([60 + metres[:, 1] / 111_412, 10 + metres[:, 0] / 55_800, GROUND])
    saved(tmp_path, "lat,lon,x,y", rows)
    assert main(["fit", "crowd.csv", "--homography", "h.csv", "-p", "small.yaml", "-o", "m"]) == 0
    said = capfd.readouterr().out
    assert 0.1 < float(re.search(r"at most (\S+) m on the ground, at point 6", said)[1]) < 0.2
