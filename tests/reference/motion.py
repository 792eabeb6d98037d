"""The built-in detectors on one path with evenly timed points and no gaps, in plain NumPy."""

import numpy as np
from scipy.spatial.distance import cdist

from offpath.geometry.grid import Grid

norm = np.linalg.norm


def strides(xy, gait):
    """The first and last tick of each."""
    found, begin = [], 0
    for end in range(len(xy)):
        if norm(xy[end] - xy[begin]) > gait.stride:
            found.append((begin, end))
            begin = end
    return found


def halted(xy, begin, end):
    top = norm(np.diff(xy[begin : end + 1], axis=0), axis=1).max()
    return norm(xy[end] - xy[begin]) / (end - begin) < top / 2


def overdue(xy, gait, begin, usual):
    """The ticks at which the stride from `begin` is overdue, each with the best speed left."""
    for now in range(begin + 1, len(xy)):
        if norm(xy[now] - xy[begin]) > gait.stride:
            return
        best = gait.stride / (now - begin)
        if max(best, norm(xy[now] - xy[now - 1])) < usual / 2:
            yield now, best


def faded(amounts, gait, journeys):
    """At each tick, the sum of the amounts so far, each faded by its age."""
    age = np.subtract.outer(np.arange(len(amounts)), np.arange(len(amounts)))
    return np.tril(np.exp(-abs(age) * gait.speed / gait.journey / journeys)) @ amounts


def speed(xy, gait):
    return np.r_[0, 0, norm(xy[2:] - xy[:-2], axis=1) / 2 / gait.speed]


def jolt(xy, gait):
    velocity = np.diff(xy, axis=0)
    speeds = norm(velocity, axis=1)
    scale = (speeds[1:] + speeds[:-1]) / 2 + 0.3 * gait.speed
    changes = norm(np.diff(velocity, axis=0), axis=1) / scale * (speeds[:-1] >= 0.3 * gait.speed)
    memory, shown, total = 0.15 * gait.journey / gait.speed, np.zeros(len(xy)), 0
    rested = int(speeds[0] < 0.3 * gait.speed)
    for now, (before, after, change) in enumerate(
        zip(speeds, speeds[1:], changes, strict=False), 2
    ):
        rested = rested + 1 if after < 0.3 * gait.speed else 0
        held = rested < memory if rested else after < 0.75 * before
        total = total * (1 if held else np.exp(-1 / memory)) + change
        shown[now] = shown[now - 1] * np.exp(-1 / memory) if held else total
    return shown


def stay(xy, gait):
    """For paths that never make more than 16 strides in one spot."""
    begins, radius, found = [0] + [end for _, end in strides(xy, gait)], 1.5 * gait.stride, [0]
    stayed, place = 0, xy[1]
    for now in range(1, len(xy)):
        marks = np.array([begin for begin in begins if begin <= now])
        apart = norm(xy[marks] - xy[now], axis=1)
        entered = -np.inf
        if len(outside := np.flatnonzero(apart > radius)):
            pair = [outside[-1] + 1, outside[-1]]
            entered = np.interp(radius, apart[pair], marks[pair])
        stayed, away = min(stayed + 1, now - entered), xy[now] - place
        leaves = (xy[now] - xy[now - 1]) @ away * stayed > 2 * radius * norm(away)
        found.append(min(found[-1], stayed) if leaves else stayed)
        if not leaves:
            place = place + min(2 / (stayed + 1), 1) * away
    return np.array(found)


def detour(xy, gait):
    moves = np.zeros_like(xy)
    for begin, end in strides(xy, gait):
        moves[end] = xy[end] - xy[begin]
    excess = faded(norm(moves, axis=1), gait, 0.2) - norm(faded(moves, gait, 0.2), axis=1)
    return excess / (gait.stride / 4)


def sway(xy, gait):
    turns, ends = np.zeros(len(xy)), strides(xy, gait)
    velocity = np.array([(xy[b] - xy[a]) / (b - a) for a, b in ends]) @ [1, 1j]
    for (_, end), before, now in zip(ends[1:], velocity[:-1], velocity[1:], strict=True):
        briskness = min(abs(before), abs(now), gait.speed) / gait.speed
        turns[end] = abs(np.sin(np.angle(now / before))) * briskness
    return faded(turns, gait, 0.5)


def rarity(values, xy, learned):
    rows = Grid.read(learned).interpolate(learned["surprise"], xy)
    levels, last = np.log1p(values) / learned["level_width"], rows.shape[1] - 1
    within = [np.interp(at, np.arange(last + 1), row) for at, row in zip(levels, rows, strict=True)]
    surprise = within + learned["slope"] * np.maximum(levels - last, 0)
    rare_here = np.clip(surprise / learned["rare"] - 1, 0, 1)
    return surprise + learned["steep"] * np.maximum(levels - learned["fence"], 0) * rare_here


def flow(xy, gait, learned):
    """Shape (ticks, 4): route, field, fast and slow."""
    legs = learned["legs"].astype(float).transpose(0, 3, 1, 2)
    legs = legs.reshape(-1, *legs.shape[2:])
    whitening = np.zeros((*legs.shape[:2], 4, 4))
    whitening[..., *np.tril_indices(4)] = legs[..., 4:14]
    belief = shares = learned["shares"].astype(float)
    evidence, means = np.zeros((len(xy), 4)), np.zeros(3)

    def fit(seen, belief):
        """Each leg's density, and the usual log speed and its sharpness under the belief."""
        squared = (np.einsum("rlab,rlb->rla", whitening, seen - legs[..., :4]) ** 2).sum(-1)
        density = legs[..., 14] * (1 + np.minimum(squared, 1e4) / 12) ** -8
        weights = (belief[:, None] * density).ravel()
        return density, *np.average(legs[..., 15:].reshape(-1, 2), 0, weights)

    for begin, end in strides(xy, gait):
        length = norm(xy[end] - xy[begin])
        heading = (xy[end] - xy[begin]) / length
        density, usual, sharpness = fit(np.r_[(xy[end] + xy[begin]) / 2, heading], belief)
        surprises = -np.log(np.array([belief, shares]) @ density.sum(1)) - learned["usual_surprise"]
        haste = (np.log(length / (end - begin)) - usual) * sharpness
        fresh = 1 - np.exp(-min(length / gait.journey, 0.25) / np.array([0.3, 0.3, 0.1]))
        fresh[2] *= not halted(xy, begin, end)
        means += fresh * (np.r_[surprises, haste] - means)
        evidence[end:] = np.maximum([*means, -means[2]], 0)
        belief = belief * np.sqrt(density.sum(1))
        belief = 0.99 * belief / belief.sum() + 0.01 * shares
        first, _ = next(overdue(xy, gait, end, np.exp(usual)), (None, None))
        if first is None:
            continue
        for angle in np.arange(16) * np.pi / 8:
            density, *there = fit(np.r_[xy[first], np.cos(angle), np.sin(angle)], shares)
            if -np.log(shares @ density.sum(1)) - learned["usual_surprise"] < 4:
                usual, sharpness = min([usual, sharpness], there)
        for now, best in overdue(xy, gait, end, np.exp(usual)):
            if now < first:
                continue
            change = (np.log(best) - usual) * sharpness - means[2]
            delay = -means[2] - (1 - np.exp(-min(length / gait.journey, 0.25) / 0.1)) * change
            evidence[now, 3] = max(evidence[now, 3], delay)
    return evidence


def exemplars(xy, gait, learned):
    begins, ends = np.array(strides(xy, gait)).T
    middles = (xy[begins] + xy[ends]) / 2 / gait.journey
    lengths = norm(xy[ends] - xy[begins], axis=1)
    along = (np.cumsum(lengths) - lengths / 2) / gait.journey
    evidence, mean = np.zeros(len(xy)), 0

    def compare(points, speed):
        """The evidence after this window."""
        window = np.r_[
            points[0], 0.15 * np.log(speed / gait.speed), -np.diff(points, axis=0).ravel()
        ]
        apart = cdist([window], learned["windows"][:, : len(window)])[0]
        strangeness = apart.min() / learned["spacing"][apart.argmin(), len(points) - 2]
        return mean + 0.4 * (strangeness - mean)

    for i, end in enumerate(ends):
        back = along[i] - np.array([0, 0.12, 0.3, 0.6, 0.9])
        points = np.column_stack([np.interp(back[back >= along[0]], along, m) for m in middles.T])
        if len(points) > 1 and not halted(xy, begins[i], end):
            mean = compare(points, lengths[i] / (end - begins[i]))
        evidence[end:] = mean
    return evidence
