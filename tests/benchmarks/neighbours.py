"""The script that a user could write instead: pandas, and nearest neighbours on whole tracks.

    python neighbours.py train.csv test.csv scores.csv

A track is 16 evenly spaced points, and the logs of its duration, length and reach with two of their
differences, which count double. Its score is the distance to its two nearest training tracks.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors


def features(path):
    table = pd.read_csv(path).sort_values("track_id", kind="stable")
    ids, firsts = np.unique(table["track_id"], return_index=True)
    rows = []
    for points in np.split(table[["t", "x", "y"]].to_numpy(), firsts[1:]):
        known, wanted = np.arange(len(points)), np.linspace(0, len(points) - 1, 16)
        span, steps = points[-1] - points[0], np.diff(points[:, 1:], axis=0)
        sizes = np.log(0.05 + np.array([span[0], np.hypot(*steps.T).sum(), np.hypot(*span[1:])]))
        shape = [np.interp(wanted, known, axis) for axis in points[:, 1:].T]
        rows.append(np.concatenate([*shape, sizes, sizes[1] - sizes[::2]]))
    return ids, np.array(rows)


def scores(train_path, test_path):
    (_, train), (ids, test) = features(train_path), features(test_path)
    spread = train.std(axis=0)
    weights = np.repeat([1, 2], [32, 5]) / np.where(spread > 1e-9, spread, 1)
    distances, _ = NearestNeighbors(n_neighbors=2).fit(train * weights).kneighbors(test * weights)
    return pd.DataFrame({"track_id": ids, "score": distances.sum(axis=1)})


if __name__ == "__main__":
    scores(*sys.argv[1:3]).to_csv(sys.argv[3], index=False)
