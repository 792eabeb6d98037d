"""How much to trust each expert, learned from their scores on tracks that they had not seen.

The pooled log-probability of a class is a weighted sum of the experts' scores. The weights
maximise the held-out likelihood of the true labels, which also calibrates the probabilities.
"""

import numpy as np

from offpath.arrays import Floats, Ints

SHRINKAGE = 0.5  # in tracks: pulls the weights towards equal ones where there are few


def learn_weights(
    scores: Floats, phases: Floats, labels: Ints, weights: Floats, tracks: int, doubt: float
) -> Floats:
    """From scores of shape (cuts, experts, classes), weights of shape (experts, phases).

    `doubt` is the probability that is spread evenly over the classes. It keeps a few wrongly
    labelled tracks from making every answer timid.
    """
    from scipy.optimize import minimize

    count, experts, classes = scores.shape
    equal = np.full((experts, phases.shape[1]), 2 / experts)
    rows, shares = np.arange(count), weights / max(weights.sum(), 1e-300)
    by_class = np.ascontiguousarray(scores.transpose(1, 2, 0))  # long rows reduce faster
    true_scores = scores[rows, :, labels].T

    def loss(flat: Floats) -> tuple[float, Floats]:
        trust = flat.reshape(equal.shape)
        logits = np.einsum("en,ecn->cn", (trust @ phases.T).astype(np.float32), by_class)
        chances = np.exp(np.maximum(logits - logits.max(0), -60))
        chances /= chances.sum(0)
        earned = (1 - doubt) * chances[labels, rows].astype(float)
        given = earned + doubt / classes
        excess = np.einsum("cn,ecn->en", chances, by_class) - true_scores
        pull = SHRINKAGE / tracks * (trust - equal)
        gradient = (excess * (shares * earned / given)) @ phases + 2 * pull
        return np.vdot(pull, trust - equal) - shares @ np.log(given), gradient.ravel()

    best = minimize(
        loss, equal.ravel(), jac=True, bounds=[(0, None)] * equal.size, options={"maxiter": 30}
    )
    trust: Floats = best.x.reshape(equal.shape).astype(np.float32)
    return trust
