"""Paths retold as regions: from an entry, by way of turning regions, to an exit."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from offpath.arrays import Floats, Ints
from offpath.geometry.landmarks import Landmarks
from offpath.geometry.paths import Paths
from offpath.geometry.regions import Regions, Role


@dataclass(frozen=True, eq=False)
class Itineraries:
    """A visit is a landmark with its region. A leg runs from one visit to the next."""

    paths: Paths
    regions: Regions
    visited: Ints
    """The region of each visit."""
    xy: Floats
    """Where each visit was."""
    leg: Ints
    """For each tick, the visit that it last set out from."""

    @classmethod
    def follow(cls, paths: Paths, landmarks: Landmarks, regions: Regions) -> "Itineraries":
        visited = np.full(len(landmarks.roles), -1)
        for role in (Role.ENTRY, Role.TURN, Role.EXIT):
            if len(regions.of(role)):
                visited[landmarks.roles == role] = regions.likeliest(landmarks.points(role), role)
        kept = np.flatnonzero(visited >= 0)
        kept = kept[np.diff(visited[kept], prepend=-1) != 0]  # two turns in a region are one visit
        leg = np.searchsorted(landmarks.row[kept], np.arange(len(paths.ticks)) - 0.5) - 1
        leg[paths.offsets[:-1]] = np.flatnonzero(landmarks.roles[kept] == Role.ENTRY)
        return cls(paths, regions, visited[kept], landmarks.xy[kept], leg)

    @cached_property
    def sequences(self) -> list[tuple[int, ...]]:
        """The regions of each path, in order."""
        cuts = np.flatnonzero(self.regions.roles[self.visited] == Role.ENTRY).tolist()
        visited = self.visited.tolist()
        return [tuple(visited[a:b]) for a, b in pairwise([*cuts, len(visited)])]

    @cached_property
    def speeds(self) -> dict[tuple[int, int], Floats]:
        """The sorted speeds seen between each pair of regions, in scene units a tick."""
        moved = self.paths.ticks["dt"] > 0
        ticks, leg = self.paths.ticks[moved], self.leg[moved]
        speeds = np.hypot(*ticks["step"].T) / ticks["dt"]
        pairs = self.visited[leg] * len(self.regions) + self.visited[leg + 1]
        order = np.argsort(pairs, kind="stable")
        keys, firsts = np.unique(pairs[order], return_index=True)
        groups = np.split(speeds[order], firsts)[1:]
        return {
            divmod(int(k), len(self.regions)): np.sort(g) for k, g in zip(keys, groups, strict=True)
        }
