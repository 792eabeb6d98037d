"""A track's class is the vote of its rows so far."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offpath
from live.rig import rows_of


def follow(model, rows, labels, **options):
    monitor = model.monitor(**options)
    ids, t, x, y = zip(*rows, strict=True)
    return monitor.update(t, ids, np.transpose([x, y]), object_class=labels) + monitor.flush()


@given(st.lists(st.sampled_from(["", "bus", "car", "dog", "van"]), min_size=1, max_size=30))
def test_the_commonest_wins_and_of_two_the_first_in_the_alphabet(lobby_model, labels):
    monitor = lobby_model.monitor()
    for count, label in enumerate(labels, 1):
        monitor.update(count / 10, [7], [[15, 1]], object_class=[label])
        votes = Counter(filter(None, labels[:count]))
        assert monitor.live()["object_class"][0] == min(
            votes, key=lambda n: (-votes[n], n), default=""
        )


def test_flicker_costs_a_track_no_point(lobby_model, loiterer):
    rows, _ = loiterer
    labels = ["dog", "dog", *np.resize(["person"] * 4 + ["dog"], len(rows) - 2)]
    clean = follow(lobby_model, rows, ["person"] * len(rows), object_class="person")
    # A stay counts from when its track is first of a watched class, here a few points later.
    nearly = [e | {k: pytest.approx(e[k], rel=0.03) for k in ("score", "p_value")} for e in clean]
    assert follow(lobby_model, rows, labels, object_class="person") == nearly != []
    assert follow(lobby_model, rows, labels, object_class="cat") == []


def test_a_track_that_is_outvoted_is_never_mentioned(lobby_model, loiterer):
    rows, _ = loiterer
    labels = ["person"] * 2 + ["dog"] * (len(rows) - 2)
    assert follow(lobby_model, rows, labels, object_class="person") == []


def test_an_id_that_passes_to_a_watched_class_starts_there(lobby_model, loiterer):
    rows = loiterer[0][:100]
    events = follow(lobby_model, rows, ["dog"] * 40 + ["person"] * 60, object_class="person")
    assert events[-1].start_t == rows[80][1]


def test_other_classes_do_not_use_up_the_limit(lobby_model):
    monitor = lobby_model.monitor(object_class="Élève", max_tracks=2)
    monitor.update(0, range(9), np.ones((9, 2)), object_class=["dog"] * 6 + ["ÉLÈVE"] * 3)
    counters = monitor.counters
    assert (counters["live"], counters["refused"], counters["passed_over"]) == (2, 1, 6)


@pytest.mark.filterwarnings("ignore::offpath.OffpathWarning")
def test_flicker_changes_no_score_of_a_file(lobby_tracks, lobby_morning):
    model = offpath.fit(
        lobby_tracks[:60], {"detectors": {"pace": {}}, "input": {"object_class": ["person"]}}
    )
    ids, t, x, y = zip(*rows_of(lobby_morning), strict=True)
    labels = np.where(np.random.default_rng(0).random(len(t)) < 0.2, "dog", "person")
    flickering = model.score({"id": ids, "t": t, "x": x, "y": y, "class": labels})
    assert list(flickering["score"]) == list(model.score(lobby_morning)["score"])


def test_spellings_of_one_class_vote_together(lobby_model, loiterer):
    labels = ["Van", "van", " VAN ", "van", "car", "car", "car"]
    assert follow(lobby_model, loiterer[0][:7], labels)[-1].object_class == "Van"
