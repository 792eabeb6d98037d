"""Ids that are one object are judged as one, and those of two objects are not."""

import numpy as np
import pytest

import plaza
import small
from detection.incidents import (
    ARRIVED,
    LEAVING,
    passers_by,
    person_of,
    recording,
    stands_mostly_unseen,
    stands_under_new_ids,
)
from plaza import EAST, WEST

LOITERERS = stands_under_new_ids, stands_mostly_unseen


def alerts(events):
    return [event for event in events if event.event == "alert"]


def objects(model, tracks):
    """What each track is taken to be by its end."""
    paths = model.trace(tracks).paths()
    return paths.context["object"][paths.offsets[1:] - 1]


def in_file(behind, seed):
    """Two people on one way, with the second `behind` seconds after the first."""
    rng = np.random.default_rng(seed)
    rows = plaza.walk([WEST, EAST], {}, 1.4, rng)
    other = rows + rng.normal(0, [0, 0.05, 0.05], rows.shape)
    return recording([[rows], [other]], apart=behind(rows[-1, 0]))


@pytest.fixture(scope="module")
def busy():
    """Both loiterers, and people who walk past them."""
    rng, people = np.random.default_rng(0), passers_by(90, seed=3)
    people[0], people[70] = (loiterer(rng) for loiterer in LOITERERS)
    return recording(people)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("loiterer", LOITERERS)
def test_a_loiterer_under_many_ids_gives_one_alert_while_standing(model, loiterer, seed):
    tracks = recording([loiterer(np.random.default_rng(seed))])
    assert len(tracks) > 10
    (alert,) = alerts(small.watch(model, tracks))
    assert alert.kind == "loitering"
    assert ARRIVED / 3 < alert.t < LEAVING / 2
    named = tracks[tracks.ids == alert.track_id]
    assert named.t[0] <= alert.t <= named.t[-1]


def test_a_loiterer_among_passers_by_gives_one_alert(model, busy):
    blamed = [person_of(alert.track_id) for alert in alerts(small.watch(model, busy))]
    assert blamed.count(0) == blamed.count(70) == 1
    assert len(blamed) <= 2 + 4


def test_every_id_of_the_tracker_ends_once(model, busy):
    ended = [event.track_id for event in small.watch(model, busy) if event.event == "end"]
    assert sorted(ended) == sorted(busy.ids)


@pytest.mark.parametrize("seed", range(3))
def test_a_walker_whose_id_changes_is_one_object(model, seed):
    rows = plaza.walk([WEST, EAST], {}, 1.4, np.random.default_rng(seed))
    tracks = recording([[rows[:60], rows[65:120], rows[125:]]])
    assert len(set(objects(model, tracks))) == 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "behind",
    [lambda _: 1, lambda _: 5, lambda lasted: lasted + 1],
    ids=["on their heels", "a few steps behind", "as the first leaves"],
)
def test_two_people_on_one_way_are_not_linked(model, behind, seed):
    tracks = in_file(behind, seed)
    assert len(set(objects(model, tracks))) == 2
    assert not alerts(small.watch(model, tracks))
    assert not model.score(tracks)["unusual"].any()


def test_score_and_a_monitor_agree(model, busy):
    events, results = small.watch(model, busy), model.score(busy)
    ends = {e.track_id: (e.score, e.unusual) for e in events if e.event == "end"}
    assert ends == {row["track_id"]: (row["score"], row["unusual"]) for row in results.rows()}

    # Every id of a loiterer is unusual, and the first of them raises the alert.
    flagged = results[results["unusual"]]
    flagged = flagged[np.argsort(-flagged["alert_t"])]
    scored = {person_of(r["track_id"]): (r["track_id"], r["alert_t"]) for r in flagged.rows()}
    raised = {person_of(e.track_id): (e.track_id, e.t) for e in reversed(alerts(events))}
    assert scored == raised
    assert {0, 70} <= set(raised)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_a_frames_rows_does_not_matter(model, busy, seed):
    def said(events):
        return sorted((e.track_id, e.event, e.t, e.score, e.reason) for e in events)

    t, ids, xy = small.rows(busy)
    order = np.lexsort([np.random.default_rng(seed).random(len(t)), t])
    assert (ids[order] != ids).mean() > 0.5
    monitor = model.monitor()
    shuffled = monitor.update(t[order], ids[order], xy[order]) + monitor.flush()
    assert said(shuffled) == said(small.watch(model, busy))
