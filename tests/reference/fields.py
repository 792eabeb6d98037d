"""Switching vector fields by enumeration: every sequence of active fields, one by one."""

from itertools import product

import numpy as np
from hmmlearn.hmm import GaussianHMM


def joint(fields, ticks):
    """The density of one track's steps together with each sequence of fields."""
    start = (ticks["xy"] - ticks["step"]).astype(float)
    velocity = fields.grid.interpolate(fields.velocity, start)
    switching = fields.grid.interpolate(fields.switching, start)
    densities = {}
    for active in product(range(len(fields)), repeat=len(ticks)):
        density = fields.initial[active[0]]
        for t in range(1, len(ticks)):
            k, dt = active[t], float(ticks["dt"][t])
            residual, variance = ticks["step"][t] - dt * velocity[t, k], dt * fields.variance[k]
            observed = dt / max(dt, ticks["gap"][t])
            density *= switching[t, active[t - 1], k] / (2 * np.pi * variance) ** observed
            density *= np.exp(-residual @ residual / (2 * variance))
        densities[active] = density
    return densities


def log_likelihood(fields, ticks):
    return np.log(sum(joint(fields, ticks).values()))


def posteriors(fields, ticks):
    chances = np.zeros((len(ticks), len(fields)))
    for active, density in joint(fields, ticks).items():
        chances[np.arange(len(ticks)), active] += density
    return chances / chances.sum(1, keepdims=True)


def as_hmm(fields, **settings):
    """The same model for hmmlearn, where fields and switching are the same everywhere."""
    hmm = GaussianHMM(len(fields), "spherical", **settings)
    hmm.transmat_, hmm.means_ = fields.switching[0], fields.velocity[0]
    hmm.startprob_, hmm.covars_ = fields.initial @ hmm.transmat_, fields.variance
    return hmm
