"""Which way up the scene is drawn, and stills."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from offpath import InputError

HEIGHTS = np.linspace(10, 40, 60)
MARKS = {"first": [[0, 10], [1, 10], [0, 11]], "last": [[90, 40], [91, 40], [90, 41]]}


@pytest.fixture(scope="module")
def model(fit_aisles):
    return fit_aisles(HEIGHTS, zones=MARKS)


def marks(contents):
    """Where the points (0, 10) and (90, 40) are drawn, as shares of the picture."""
    scene = contents["scene"]
    at = {area["name"]: area["outline"][:2] for area in scene["areas"]}
    return np.array([at["first"], at["last"]]) / (scene["width"], scene["height"])


def still_of(contents):
    return Image.open(io.BytesIO(base64.b64decode(contents["scene"]["still"].split(",")[1])))


@pytest.mark.parametrize(
    ("sections", "first_is_higher"),
    [
        ({}, True),
        ({"y_axis": "up"}, False),
        # Far is at the top of the camera's image, whichever way the ground's y was made to run.
        ({"input": {"homography": [[1, 0, 0], [0, -1, 60], [0, 0.002, 1]]}}, True),
        ({"input": {"homography": [[1, 0, 0], [0, 1, -500], [0, 0.002, 1]]}}, True),
        (
            {
                "input": {
                    "homography": [[1e-5, 0, 13], [0, 1e-5, 52], [0, 0, 1]],
                    "geographic": True,
                }
            },
            False,
        ),
    ],
)
def test_the_scene_is_never_mirrored(shown, fit_aisles, sections, first_is_higher):
    first, last = marks(shown(fit_aisles(HEIGHTS, zones=MARKS, **sections)))
    assert first[0] < last[0]
    assert (first[1] < last[1]) == first_is_higher


def test_a_floor_plan_is_placed_by_its_extent(shown, model, tmp_path):
    Image.new("RGBA", (4000, 1000)).save(tmp_path / "plan.png")
    contents = shown(model, image=tmp_path / "plan.png", image_extent=(-10, 50, 190, 0))
    np.testing.assert_allclose(marks(contents), [[0.05, 0.8], [0.5, 0.2]], atol=1e-3)
    assert still_of(contents).size == (1920, 480)
    assert still_of(contents).getpixel((0, 0)) == (255, 255, 255)


def test_a_photograph_is_turned_upright_and_loses_its_notes(shown, model, tmp_path):
    notes = Image.Exif()
    notes[0x0112], notes[0x010E] = 6, "the vault's camera"  # orientation and description
    Image.new("RGB", (50, 100)).save(tmp_path / "still.jpg", exif=notes, comment="the vault")
    still = still_of(shown(model, image=tmp_path / "still.jpg"))
    assert still.size == (100, 50)
    assert not still.getexif()
    assert "comment" not in still.info


def test_a_sixteen_bit_still_keeps_its_shades(shown, model, tmp_path):
    levels = np.tile(np.linspace(7000, 9000, 100).astype(np.uint16), (50, 1))
    Image.fromarray(levels).save(tmp_path / "thermal.png")
    still = still_of(shown(model, image=tmp_path / "thermal.png"))
    assert still.getpixel((50, 25))[0] == pytest.approx(128, abs=5)


@pytest.mark.parametrize("size", [(50, 25), (1920, 1080)])
def test_a_still_in_other_units_asks_for_its_extent(write, model, tmp_path, size):
    Image.new("RGB", size).save(tmp_path / "still.png")
    with pytest.raises(InputError, match=f"is {size[0]} by {size[1]} pixels.*--image-extent"):
        write(model, image=tmp_path / "still.png")


def test_an_empty_extent_and_a_cut_off_or_vast_still_are_refused(write, model, tmp_path):
    Image.effect_noise((100, 50), 50).save(still := tmp_path / "still.png")
    with pytest.raises(InputError, match="enclose an area"):
        write(model, image=still, image_extent=(0, 0, 0, 50))
    with pytest.raises(InputError, match="no image"):
        write(model, image_extent=(0, 0, 100, 50))
    still.write_bytes(still.read_bytes()[:1000])
    with pytest.raises(InputError, match="cannot read the image"):
        write(model, image=still)
    Image.new("1", (9000, 8000)).save(still)
    with pytest.raises(InputError, match="over 64,000,000 pixels"):
        write(model, image=still)
