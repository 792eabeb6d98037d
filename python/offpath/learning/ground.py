"""The one 3x3 matrix that takes the input's coordinates to the ground."""

import numpy as np

from offpath.arrays import Floats
from offpath.errors import InputError
from offpath.io.settings import InputSettings

EQUATORIAL_RADIUS, ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999014  # WGS 84, in metres


def ground_matrix(settings: InputSettings, xy: Floats) -> Floats:
    """Scaled so that w is 1 in the middle of the points `xy`."""
    middle = np.append(np.median(xy, axis=0), 1)
    matrix = np.eye(3) if settings.homography is None else _homography(settings.homography)
    if not np.isfinite(matrix).all() or np.linalg.det(matrix) == 0 or matrix[2] @ middle == 0:
        raise InputError("input.homography cannot be inverted. Check its numbers.")
    matrix = matrix / (matrix[2] @ middle)
    if (beyond := np.mean(xy @ matrix[2, :2] + matrix[2, 2] <= 0)) > 0.01:
        raise InputError(
            f"input.homography puts {beyond:.0%} of the points beyond the horizon. It "
            "must take the "
            "tracks' own coordinates to the ground."
        )
    to_metres = _local_metres(*(matrix @ middle)[:2]) if settings.geographic else np.eye(3)
    whole: Floats = to_metres @ matrix
    return whole


def _homography(rows: tuple[tuple[float, ...], ...]) -> Floats:
    widths = {len(row) for row in rows}
    if widths == {3} and len(rows) == 3:
        return np.array(rows, float)
    if widths != {4} or len(rows) < 4:
        raise InputError("input.homography is a 3x3 matrix, or four or more rows of [x, y, X, Y].")
    # The direct linear transform, on points centred and scaled to keep it well conditioned.
    pairs = np.array(rows, float)
    (source, to_source), (target, to_target) = _normalised(pairs[:, :2]), _normalised(pairs[:, 2:])
    zeros = np.zeros_like(source)
    equations = np.block(
        [[source, zeros, -target[:, :1] * source], [zeros, source, -target[:, 1:2] * source]]
    )
    _, strengths, directions = np.linalg.svd(equations)
    solution = directions[-1].reshape(3, 3)
    if strengths[7] < 1e-6 * strengths[0] or np.linalg.cond(solution) > 1e6:
        raise InputError("input.homography needs four points of which no three lie on one line.")
    return np.linalg.solve(to_target, solution @ to_source)


def _normalised(xy: Floats) -> tuple[Floats, Floats]:
    centre = xy.mean(axis=0)
    gain = 1 / (np.sqrt(np.mean((xy - centre) ** 2)) or 1)
    matrix = np.array([[gain, 0, -gain * centre[0]], [0, gain, -gain * centre[1]], [0, 0, 1]])
    return np.column_stack([gain * (xy - centre), np.ones(len(xy))]), matrix


def _local_metres(longitude: float, latitude: float) -> Floats:
    """East and north on the plane that touches the ellipsoid there."""
    if abs(latitude) >= 90 or abs(longitude) > 360:
        raise InputError(f"({longitude:g}, {latitude:g}) is not a longitude and a latitude.")
    squeeze = 1 - ECCENTRICITY_SQUARED * np.sin(np.radians(latitude)) ** 2
    degree = np.radians(EQUATORIAL_RADIUS)
    east = degree * np.cos(np.radians(latitude)) / squeeze**0.5
    north = degree * (1 - ECCENTRICITY_SQUARED) / squeeze**1.5
    return np.array([[east, 0, -east * longitude], [0, north, -north * latitude], [0, 0, 1]])
