"""What labels cost: in fitting, in scoring, and as the tracks grow tenfold."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import offpath
from benchmarks.measure import Figure, best_time, process, scene_folders
from classification.simulated import mall

ALONE = {name: {"classifier": {"use": name}} for name in ("ensemble", "vector_fields")}


def run():
    with tempfile.TemporaryDirectory() as scratch:
        for folder in scene_folders():
            table = pd.read_csv(folder / "train.csv", dtype=str)
            if "label" in table:
                yield from on_scene(folder, table, Path(scratch))
    everyone = mall(100_000 // 3, np.random.default_rng(0))
    for name, pipeline in ALONE.items():
        small, large = (
            best_time(partial(offpath.fit, tracks, pipeline, jobs=1), 1)
            for tracks in (everyone[::10], everyone)
        )
        yield Figure(f"{name}, fit on 100,000 tracks", large, "s")
        yield Figure(f"{name}, against 10,000 tracks", large / small, "x", at_most=12)


def on_scene(folder, table, scratch):
    table.drop(columns="label").to_csv(scratch / "plain.csv", index=False)
    labelled, plain = (
        process("offpath", "fit", path, "-o", scratch / "scene.offpath", repeats=2)[0]
        for path in (folder / "train.csv", scratch / "plain.csv")
    )
    yield Figure(f"{folder.name}, offpath fit with labels", labelled, "s")
    yield Figure(f"{folder.name}, against no labels", labelled / plain, "x", at_most=3)
    tracks = offpath.read_tracks(folder / "train.csv")
    for name, pipeline in ALONE.items():
        time = best_time(partial(offpath.fit(tracks, pipeline).score, tracks, jobs=1))
        yield Figure(f"{folder.name}, scoring a track by {name}", 1e6 * time / len(tracks), "us")
