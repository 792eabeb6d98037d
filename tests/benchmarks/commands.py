"""Whole processes on the real scenes, beside a pandas and nearest-neighbour script."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measure import Figure, process, scene_folders

BASELINE = Path(__file__).with_name("neighbours.py")


def seconds(*command):
    return process(*command, repeats=3)[0]


def run():
    yield Figure("offpath --help", process("offpath", "--help", repeats=10)[0], "s", at_most=0.15)
    with tempfile.TemporaryDirectory() as scratch:
        model, plain, out = (Path(scratch, name) for name in ("model", "plain.csv", "out.csv"))
        for scene in scene_folders():
            name, train, test = scene.name, scene / "train.csv", scene / "test.csv"
            table = pd.read_csv(train)
            table[["track_id", "t", "x", "y"]].to_csv(plain, index=False)
            script = seconds(sys.executable, BASELINE, train, test, out)
            fit = seconds("offpath", "fit", plain, "-o", model)
            yield Figure(f"{name}: the script", script, "s")
            yield Figure(
                f"{name}: fit, against the script",
                fit / script,
                "x",
                at_most=10 if name == "station" else 5,
            )
            if "label" in table:
                labelled = seconds("offpath", "fit", train, "-o", model)
                yield Figure(
                    f"{name}: fit with labels, against without", labelled / fit, "x", at_most=2
                )
            score = seconds("offpath", "score", model, test, "-o", out)
            yield Figure(f"{name}: score, against the script", score / script, "x", at_most=0.5)
