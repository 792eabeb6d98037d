"""Labels on the real scenes: of whole tracks, of tracks in progress, and how well calibrated."""

import numpy as np

import offpath
from benchmarks.measure import Figure, scene_folders
from classification.simulated import at_any_moment, calibration_error, live_probabilities, part_of


def run():
    for pipeline in ("default", "vector-fields"):
        answers = {}
        for folder in scene_folders():
            train = offpath.read_tracks(folder / "train.csv")
            if "label" not in train.attributes:
                continue
            test = offpath.read_tracks(folder / "test.csv")
            test = test[test.attributes["truth"] == "normal"]
            for form, (confidence, right) in judge(offpath.fit(train, pipeline), test).items():
                answers.setdefault(form, []).append((confidence, right))
                yield Figure(f"{pipeline}, {folder.name}, {form}", 100 * right.mean(), "% right")
        for form, scenes in answers.items():
            accuracy = np.mean([right.mean() for _, right in scenes])
            error = calibration_error(*map(np.concatenate, zip(*scenes, strict=True)))
            yield Figure(f"{pipeline}, mean, {form}", 100 * accuracy, "% right")
            yield Figure(f"{pipeline}, calibration error, {form}", 100 * error, "points")


def judge(model, tracks):
    """For each form of the tracks, the probability of each label said and whether it was right."""
    labels, answers = tracks.attributes["label"], {}
    in_progress = {
        "after a quarter": part_of(tracks, 0, 0.25),
        "after a half": part_of(tracks, 0, 0.5),
        "at any moment": at_any_moment(tracks, 2000, np.random.default_rng(0)),
    }
    for form, seen in in_progress.items():
        live = live_probabilities(model, seen)
        right = np.array(model.classes)[live.argmax(1)] == seen.attributes["label"]
        answers[form] = live.max(1), right
    for form, shares in {"middle half alone": (0.25, 0.75), "whole": (0, 1)}.items():
        results = model.score(part_of(tracks, *shares))
        answers[form] = results["label_probability"], results["label"] == labels
    return answers
