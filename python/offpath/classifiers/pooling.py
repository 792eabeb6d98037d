"""How much to trust each expert, learned from their scores on tracks that they had not seen.

The pooled log-probability of a class is a bias plus a weighted sum of the experts' scores. Weights
and biases maximise the held-out likelihood of the true labels, which also calibrates the result.
"""

import numpy as np

from offpath.arrays import Floats, Ints

# In tracks. Few held-out tracks are in doubt, so weights learned from them alone are mostly noise.
SHRINKAGE = 1.5


def learn_pooling(
    scores: Floats,
    phases: Floats,
    labels: Ints,
    weights: Floats,
    tracks: int,
    doubt: float,
    usual: Floats,
) -> tuple[Floats, Floats]:
    """From scores of shape (cuts, experts, classes), a row for each expert and one for each class.

    Both have a column for each phase. The fewer the tracks, the nearer the experts' weights stay to
    the `usual` ones, and the biases to 0. `doubt` is the probability that is spread evenly over the
    classes. It keeps a few wrongly labelled tracks from making every answer timid.
    """
    from scipy.optimize import minimize

    count, experts, classes = scores.shape
    neutral = np.vstack([usual, np.zeros((classes, phases.shape[1]))])
    rows, shares = np.arange(count), weights / max(weights.sum(), 1e-300)
    by_class = np.ascontiguousarray(scores.transpose(1, 2, 0))  # long rows reduce faster

    def loss(flat: Floats) -> tuple[float, Floats]:
        values = flat.reshape(neutral.shape)
        trust, bias = np.split((values @ phases.T).astype(np.float32), [experts])
        logits = np.einsum("en,ecn->cn", trust, by_class) + bias
        errors = np.exp(np.maximum(logits - logits.max(0), -60))
        errors /= errors.sum(0)
        earned = (1 - doubt) * errors[labels, rows].astype(float)
        given = earned + doubt / classes
        errors[labels, rows] -= 1
        slopes = np.vstack([np.einsum("cn,ecn->en", errors, by_class), errors])
        pull = SHRINKAGE / tracks * (values - neutral)
        gradient = slopes @ (phases * (shares * earned / given)[:, None]) + 2 * pull
        return np.vdot(pull, values - neutral) - shares @ np.log(given), gradient.ravel()

    # A class that could not be held out was never the answer here, which says nothing against it.
    reach = np.where(np.bincount(labels, minlength=classes), np.inf, 0)
    limits = np.vstack([np.tile([0, np.inf], (experts, 1)), np.c_[-reach, reach]])
    bounds = np.repeat(limits, phases.shape[1], axis=0)
    best = minimize(loss, neutral.ravel(), jac=True, bounds=bounds, options={"maxiter": 50})
    found = best.x.reshape(neutral.shape).astype(np.float32)
    return found[:experts], found[experts:]
