"""Frames that are stamped more coarsely than they come."""

from dataclasses import replace

import numpy as np
import pytest

import offpath
from offpath import lobby
from small import watch


def stamped(tracks, resolution):
    return replace(tracks, t=np.floor(tracks.t / resolution + 1e-6) * resolution)


@pytest.fixture(scope="module")
def people():
    return lobby.simulate(300, 6, seed=5)


@pytest.mark.parametrize("resolution", [1, 0.5])
def test_coarse_stamps_give_the_alerts_of_fine_ones(lobby_model, people, resolution):
    normal = people.attributes["truth"] == "normal"
    fine, coarse = (lobby_model.score(t)["unusual"] for t in (people, stamped(people, resolution)))
    assert coarse[normal].sum() <= fine[normal].sum() + 3
    assert coarse[~normal].sum() >= fine[~normal].sum() - 1 > 15


def test_every_row_is_used_at_nearly_its_own_time(lobby_tracks, people):
    model = offpath.fit(lobby_tracks, {"detectors": {"pace": {}}, "clock": {"tick": "step"}})
    fine, coarse = model.trace(people), model.trace(stamped(people, 1))
    ages = [trace.ticks["age"][trace.offsets[1:] - 1] for trace in (fine, coarse)]
    assert np.quantile(np.abs(ages[0] - ages[1]), 0.9) < 1.5  # steps


def test_a_model_is_learned_from_coarse_stamps_at_the_real_step(lobby_tracks, lobby_model):
    model = offpath.fit(stamped(lobby_tracks, 1), {"detectors": {"pace": {}}})
    assert model.frame.step == pytest.approx(lobby_model.frame.step, rel=0.15)


def test_watch_agrees_with_score(lobby_model, lobby_morning):
    tracks = stamped(lobby_morning, 1)
    ends = {e.track_id: e.score for e in watch(lobby_model, tracks) if e.event == "end"}
    assert ends == {row["track_id"]: row["score"] for row in lobby_model.score(tracks).rows()}


def test_rows_that_come_twice_change_nothing_and_are_counted(lobby_model, lobby_morning):
    t, xy = lobby_morning.t.repeat(2), lobby_morning.xy.repeat(2, axis=0)
    twice = replace(lobby_morning, offsets=2 * lobby_morning.offsets, t=t, xy=xy)
    with pytest.warns(offpath.OffpathWarning, match=f"left out {len(t) // 2:,} of {len(t):,} rows"):
        assert list(lobby_model.score(twice)["score"]) == list(
            lobby_model.score(lobby_morning)["score"]
        )
