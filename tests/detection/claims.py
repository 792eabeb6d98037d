"""What each wording of the default detectors claims, held against a track's raw points.

Detectors see ticks, which are interpolated and cut corners, so every claim has some slack.
"""

import re

import numpy as np

FIGURE = re.compile(r"\{(\d)(?::(\w+))?\}")
SLACK = 1.25
norm = np.linalg.norm


def parse(findings, reason):
    """The finding that gave a reason, and the reason's figures in the order that it says them."""
    for finding in findings:
        words = map(re.escape, FIGURE.split(finding.reason)[::3])
        if found := re.fullmatch(r"([\d.]+)(?: (?!times)[\w/]+)?".join(words), reason):
            return finding, [float(figure) for figure in found.groups()]
    raise AssertionError(f"no finding says: {reason}")


def near(figure, real):
    return (real / SLACK <= figure) & (figure <= real * SLACK)


class Seen:
    """A track up to an alert, in the input's units, as rows of t, x, y."""

    def __init__(self, rows, model):
        gait = model.document["detectors"][0]["learned"]["gait"]
        self.tick, self.stride = model.frame.tick, gait["stride"] * model.frame.scale
        self.t, self.xy = rows[:, 0], rows[:, 1:]
        # The points, and eight instants in each tick between them.
        self.instants = np.union1d(self.t, np.arange(self.t[0], self.t[-1], self.tick / 8))
        self.path = norm(np.diff(self.xy, axis=0), axis=1).sum()

    def at(self, t):
        return np.stack([np.interp(t, self.t, axis) for axis in self.xy.T], axis=-1)

    def gained(self, duration):
        """The displacement over each span of that duration."""
        ends = self.instants[self.instants >= min(self.t[0] + duration, self.t[-1])]
        return norm(self.at(ends) - self.at(ends - duration), axis=1)

    def covered(self, distance, duration):
        return near(distance, self.gained(duration)).any() or (
            self.gained(duration).min() <= distance <= self.gained(duration).max()
        )

    def kept_to(self, speed):
        """Over two ticks, and from point to point: a mean over a leap and a stop is neither."""
        steps = norm(np.diff(self.xy, axis=0), axis=1) / np.maximum(np.diff(self.t), 1e-9)
        return near(speed, steps).any() and self.covered(speed * 2 * self.tick, 2 * self.tick)

    def stayed(self, radius, duration, lately=np.inf):
        """Whether it was within the radius of one spot for that long, up to `lately` ago."""
        duration /= 1.1  # it is rounded
        ends = self.instants[self.instants >= max(self.t[0] + duration, self.t[-1] - lately)]
        for end in ends[::-1]:
            xy = self.at(self.instants[(self.instants >= end - duration) & (self.instants <= end)])
            if norm(xy - (xy.min(0) + xy.max(0)) / 2, axis=1).max() <= radius * SLACK:
                return True
        return False

    def staying(self, radius, duration):
        """An alert comes with the first point after its tick."""
        return self.stayed(radius, duration, lately=self.tick + self.t[-1] - self.t[-2])

    def crept(self, distance, duration):
        """With no stop for half of the time."""
        ends = self.instants[self.instants >= self.t[0] + duration / 1.1]
        first, middle, last = (self.at(ends - duration * part) for part in (1, 0.5, 0))
        least = np.minimum(norm(middle - first, axis=1), norm(last - middle, axis=1))
        return (near(distance, norm(last - first, axis=1)) & (least > distance / 8)).any()

    def missed(self, distance, duration):
        """Whether it was once that far from where its velocity had led."""
        first, middle, last = (self.at(self.instants - duration * k) for k in (2, 1, 0))
        return distance <= SLACK * norm(last - 2 * middle + first, axis=1).max()

    def turning(self):
        steps = np.diff(self.xy, axis=0) @ [1, 1j]
        steps = steps[steps != 0]
        return np.degrees(np.abs(np.angle(steps[1:] / steps[:-1])).sum())

    def came_back(self):
        """Whether it has ever come clearly nearer to where it once was."""
        xy = self.at(self.instants[::4])
        apart = np.triu(norm(xy[:, None] - xy, axis=2))
        return np.triu(np.maximum.accumulate(apart, axis=1) - apart).max() > 0.1 * self.stride

    def went(self, distance):
        return distance <= SLACK * self.path

    def detoured(self, distance):
        return distance <= SLACK * (self.path - norm(self.xy[-1] - self.xy[0]))


# By how a wording begins. Each takes the track and the figures; the last is the usual one, if any.
CLAIMS = {
    "moved at only": lambda s, speed, usual: s.kept_to(speed) and speed < usual,
    "moved at": lambda s, speed, usual: s.kept_to(speed) and speed > usual,
    "took only": lambda s, time, way, usual=np.inf: s.covered(way, time) and time < usual,
    "took": lambda s, time, way, usual=0: s.crept(way, time) and time > usual,
    "crept": lambda s, speed, radius, time, usual: (
        s.kept_to(speed) and s.staying(radius, time) and time > usual
    ),
    "covered": lambda s, way, time, usual=0: s.covered(way, time) and way > usual,
    "braked": lambda s, speed, way, time: (
        s.kept_to(speed) and s.gained(time).min() <= SLACK * way + 1e-6 < 0.7 * speed * time
    ),
    "sped up": lambda s, speed, way, time: (
        s.kept_to(speed) and s.covered(way, time) and way > 1.5 * speed * time
    ),
    "stopped short": lambda s, time, way: (
        s.staying(max(way, s.stride), time) and s.covered(way, time)
    ),
    "moved jerkily": Seen.missed,
    "swerved": Seen.missed,
    "stood still": lambda s, time, usual: s.staying(s.stride / 6, time) and time > usual,
    "stayed within": lambda s, radius, time, usual=0: s.staying(radius, time) and time > usual,
    "went at least": lambda s, way, usual=0: s.detoured(way) and way > usual,
    "wound through": lambda s, angle, usual=0: usual < angle <= SLACK * s.turning(),
    "turned back, at least": lambda s, way, usual: (
        s.came_back() and s.detoured(way) and way > usual
    ),
    "turned back, winding": lambda s, angle, usual: (
        s.came_back() and usual < angle <= SLACK * s.turning()
    ),
    "turned back, and was": lambda s, way, time: s.came_back() and s.missed(way, time),
    "turned back and went": lambda s, way: s.came_back() and s.went(way),
    "left the route": lambda s, way: way + s.stride <= SLACK * s.path,
    "its last": lambda s, way, times=2: s.went(way) and times > 1,
    "went": Seen.went,
}


def holds(finding, figures, seen):
    claim = next(claim for words, claim in CLAIMS.items() if finding.reason.startswith(words))
    return bool(claim(seen, *figures))
