"""Whether the share of normal tracks that alert is the share that was asked for."""

import numpy as np

from offpath.arrays import Floats
from offpath.modelfile.sections import RateCheck

RATES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)


def check_rates(p_values: Floats, calibrated_on: int, own_rate: float) -> RateCheck:
    """How many of these tracks alert at each rate, and the counts that chance alone could give.

    A threshold is itself an estimate, the k-th highest of `calibrated_on` scores, so the share
    above it has a beta distribution and the count a beta-binomial one. `least` and `most` hold
    at least 95% of that.
    """
    from scipy.stats import betabinom

    rates = np.unique([*RATES, own_rate])
    rank = rates[:, None] * (calibrated_on + 1)
    chances = betabinom.pmf(
        np.arange(len(p_values) + 1), len(p_values), rank, calibrated_on + 1 - rank
    )
    at_most = np.cumsum(chances, axis=1)
    return RateCheck(
        calibrated_on=calibrated_on,
        tracks=len(p_values),
        rates=tuple(rates.tolist()),
        flagged=tuple(np.searchsorted(np.sort(p_values), rates, side="right").tolist()),
        least=tuple(np.argmax(at_most >= 0.025, axis=1).tolist()),
        most=tuple(np.argmax(at_most >= 0.975, axis=1).tolist()),
    )
