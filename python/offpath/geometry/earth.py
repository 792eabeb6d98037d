"""From degrees to metres."""

import numpy as np

from offpath.arrays import Floats
from offpath.errors import InputError

EQUATORIAL_RADIUS, ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999014  # WGS 84, in metres


def local_metres(longitude: float, latitude: float) -> Floats:
    """East and north on the plane that touches the ellipsoid there."""
    if abs(latitude) >= 90 or abs(longitude) > 360:
        raise InputError(f"({longitude:g}, {latitude:g}) is not a longitude and a latitude.")
    squeeze = 1 - ECCENTRICITY_SQUARED * np.sin(np.radians(latitude)) ** 2
    degree = np.radians(EQUATORIAL_RADIUS)
    east = degree * np.cos(np.radians(latitude)) / squeeze**0.5
    north = degree * (1 - ECCENTRICITY_SQUARED) / squeeze**1.5
    return np.array([[east, 0, -east * longitude], [0, north, -north * latitude], [0, 0, 1]])
