"""What a plugin costs: a Python detector in a frame of 50 tracks, and the example packages."""

import numpy as np
from scipy.spatial import KDTree

import offpath
from benchmarks.measure import Figure, best_time
from offpath import lobby

TRACKS, FRAMES = 50, 2000
EVERY_FRAME = {"clock": {"tick": "step"}, "alerts": {"folds": 2}}


class Trivial(offpath.Detector):
    name = "trivial"

    def advance(self, learned, state, ticks):
        return ticks["step"][:, 0]


class Stateful(offpath.Detector):
    name = "stateful"
    state = np.dtype([("total", "f4")])

    def advance(self, learned, state, ticks):
        state["total"] += ticks["dt"]
        return offpath.Evidence(ticks["step"][:, 0], figures=[state["total"]])


def run():
    tracks, registry = lobby.simulate(200), offpath.Registry()
    installed = {entry.cls.name for entry in registry.entries("detector")}
    added = {"trivial": Trivial(), "stateful": Stateful()}
    if "keep_out" in installed:
        added["native keep_out"] = {"use": "keep_out", "zones": {"desk": [[4, 9], [9, 9], [9, 13]]}}
    sets = [{}, *({name: detector} for name, detector in added.items())]
    models = [offpath.fit(tracks, {**EVERY_FRAME, "detectors": {"pace": {}, **s}}) for s in sets]
    # In turn, so that a busy spell on the machine falls on all of them.
    rounds = [[best_time(watching(model), 1) for model in models] for _ in range(15)]
    alone, *others = 1e6 * np.min(rounds, axis=0) / FRAMES
    yield Figure(
        f"a frame of {TRACKS} tracks, each at a tick, with one built-in detector", alone, "us"
    )
    for name, cost in zip(added, others, strict=True):
        limit = 20 if name == "trivial" else None
        yield Figure(f"  added by a {name} detector", cost - alone, "us", at_most=limit)
    if "hausdorff" in installed:
        yield from hausdorff()


def watching(model):
    """People who stroll in circles."""
    angles = np.arange(FRAMES)[:, None] / 50 + np.arange(TRACKS)
    frames = [15, 9] + 6 * np.stack([np.cos(angles), np.sin(angles)], axis=2)
    monitor, ids = model.monitor(), np.arange(TRACKS)

    def work():
        for number, xy in enumerate(frames):
            monitor.update(number * lobby.STEP, ids, xy)

    return work


def hausdorff():
    model = offpath.fit(lobby.simulate(500), {"detectors": {"hausdorff": {}}})
    morning = lobby.simulate(200, seed=1)
    learned, paths = model.document["detectors"][0]["learned"], model.trace(morning).paths()
    moves = paths.ticks[paths.ticks["index"] > 0]
    points = np.column_stack([moves["xy"], learned["gain"] * moves["step"] / moves["dt"][:, None]])
    trees = [KDTree(reference) for reference in learned["table"][:4].T / -1024]
    firsts = paths.offsets[:-1] - np.arange(len(paths))

    def with_trees():
        """Final distances only, where the plugin gives one at every tick."""
        return [np.maximum.reduceat(tree.query(points)[0], firsts) for tree in trees]

    ours = best_time(lambda: model.score(morning, jobs=1))
    yield Figure("hausdorff, a tick against 500 references", 1e6 * ours / len(moves), "us")
    yield Figure(
        "  times as fast as SciPy's k-d trees", best_time(with_trees, 2) / ours, at_least=2
    )
