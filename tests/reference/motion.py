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
    return faded(np.r_[0, 0, norm(np.diff(velocity, axis=0), axis=1) / scale], gait, 0.15)


def stay(xy, gait):
    """For paths that never make more than 16 strides in one spot."""
    begins, radius, found = [0] + [end for _, end in strides(xy, gait)], 1.5 * gait.stride, [0]
    for now in range(1, len(xy)):
        marks = np.array([begin for begin in begins if begin <= now])
        apart = norm(xy[marks] - xy[now], axis=1)
        entered = -np.inf
        if len(outside := np.flatnonzero(apart > radius)):
            pair = [outside[-1] + 1, outside[-1]]
            entered = np.interp(radius, apart[pair], marks[pair])
        found.append(min(found[-1] + 1, now - entered))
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
    return within + learned["slope"] * np.maximum(levels - last, 0)


def flow(xy, gait, learned):
    """Shape (ticks, 4): route, field, fast and slow."""
    legs = learned["legs"].astype(float).transpose(0, 3, 1, 2)
    legs = legs.reshape(-1, *legs.shape[2:])
    whitening = np.zeros((*legs.shape[:2], 4, 4))
    whitening[..., *np.tril_indices(4)] = legs[..., 4:14]
    belief = shares = learned["shares"].astype(float)
    evidence, means = np.zeros((len(xy), 4)), np.zeros(3)
    for begin, end in strides(xy, gait):
        length = norm(xy[end] - xy[begin])
        seen = np.r_[(xy[end] + xy[begin]) / 2, (xy[end] - xy[begin]) / length]
        squared = (np.einsum("rlab,rlb->rla", whitening, seen - legs[..., :4]) ** 2).sum(-1)
        density = legs[..., 14] * (1 + np.minimum(squared, 1e4) / 12) ** -8
        usual, sharpness = np.average(
            legs[..., 15:].reshape(-1, 2), 0, (belief[:, None] * density).ravel()
        )
        surprises = -np.log(np.array([belief, shares]) @ density.sum(1)) - learned["usual_surprise"]
        haste = (np.log(length / (end - begin)) - usual) * sharpness
        fresh = 1 - np.exp(-min(length / gait.journey, 0.25) / np.array([0.3, 0.3, 0.1]))
        means += fresh * (np.r_[surprises, haste] - means)
        evidence[end:] = np.maximum([*means, -means[2]], 0)
        belief = belief * np.sqrt(density.sum(1))
        belief = 0.99 * belief / belief.sum() + 0.01 * shares
    return evidence


def exemplars(xy, gait, learned):
    begins, ends = np.array(strides(xy, gait)).T
    middles = (xy[begins] + xy[ends]) / 2 / gait.journey
    lengths = norm(xy[ends] - xy[begins], axis=1)
    along = (np.cumsum(lengths) - lengths / 2) / gait.journey
    evidence, mean = np.zeros(len(xy)), 0
    for i, end in enumerate(ends):
        back = along[i] - np.array([0, 0.12, 0.3, 0.6, 0.9])
        points = np.column_stack([np.interp(back[back >= along[0]], along, m) for m in middles.T])
        if len(points) > 1:
            pace = 0.15 * np.log(lengths[i] / (end - begins[i]) / gait.speed)
            window = np.r_[points[0], pace, -np.diff(points, axis=0).ravel()]
            apart = cdist([window], learned["windows"][:, : len(window)])[0]
            mean += 0.4 * (apart.min() / learned["spacing"][apart.argmin(), len(points) - 2] - mean)
            evidence[end:] = mean
    return evidence
