"""A small neural network on a track's features: the best single expert where labels are plenty."""

from collections.abc import Sequence

import numpy as np

from offpath import _core
from offpath.arrays import Floats
from offpath.classifiers.cuts import Cuts
from offpath.components.base import Learned

BATCH = 128
RATE, DECAY = 0.01, 0.05  # of AdamW
NOISE = 0.05  # added to the standardised features


def learn_network(
    cuts: Cuts, classes: int, units: int, steps: int, rng: np.random.Generator
) -> Learned:
    """One hidden layer of rectified units. Each layer's first row is its bias.

    It is trained here because scikit-learn's network counts epochs, not steps, and has no noise.
    """
    features = cuts.features[:, : _core.TRAIL_FEATURES.start]
    mean, spread = features.mean(0), features.std(0) + 1e-2
    inputs = np.insert((features - mean) / spread, 0, 1, axis=1)
    width = inputs.shape[1]
    noise = np.insert(NOISE * rng.standard_normal((32 * BATCH, width - 1), np.float32), 0, 0, 1)

    # Both layers, and their gradients, are views of one array, so that a step is a few calls.
    values, gradient, momentum, scale = np.zeros(
        (4, width * units + (units + 1) * classes), np.float32
    )
    (hidden, output), (by_hidden, by_output) = (
        (flat[: width * units].reshape(width, units), flat[width * units :].reshape(-1, classes))
        for flat in (values, gradient)
    )
    hidden[1:] = rng.normal(size=(width - 1, units)) / np.sqrt(width)
    batches = rng.choice(len(cuts), (steps, BATCH), p=cuts.weight / cuts.weight.sum())
    shifts, columns = rng.integers(len(noise) - BATCH, size=steps), np.arange(BATCH)
    for step, (batch, shift) in enumerate(zip(batches, shifts, strict=True), 1):
        x = inputs.take(batch, axis=0) + noise[shift : shift + BATCH]
        active = np.maximum(x @ hidden, 0)
        logits = output[1:].T @ active.T + output[:1].T  # classes by batch: faster to reduce
        error = np.exp(np.maximum(logits - logits.max(0), -30))
        error /= error.sum(0)
        error[cuts.label[batch], columns] -= 1
        by_output[0], by_output[1:] = error.sum(1), active.T @ error.T
        np.matmul(x.T, (error.T @ output[1:].T) * (active > 0), out=by_hidden)
        momentum += 0.1 * (gradient - momentum)
        scale += max(0.01, 1 / step) * (gradient * gradient - scale)
        rate = RATE * min(step / 30, 1 - step / (steps + 1))
        values -= rate * (momentum / (np.sqrt(scale) + 1e-6) + DECAY * values)

    unscaled = hidden[1:] / spread[:, None]
    return _network(np.vstack([hidden[0] - mean @ unscaled, unscaled]), output)


def average_networks(networks: Sequence[Learned]) -> Learned:
    """One wider network, whose output is the mean of theirs."""
    outputs = [network["output"] / len(networks) for network in networks]
    return _network(
        np.hstack([network["hidden"] for network in networks]),
        np.vstack([sum(output[0] for output in outputs), *(output[1:] for output in outputs)]),
    )


def _network(hidden: Floats, output: Floats) -> Learned:
    return {"kind": "network", "hidden": hidden, "output": output}
