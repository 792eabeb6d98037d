import numpy as np
import pytest
from scipy.spatial.distance import directed_hausdorff

import offpath
from offpath import lobby, testing
from offpath.arrays import owners


@pytest.fixture(scope="module")
def model():
    return offpath.fit(lobby.simulate(200), {"detectors": {"hausdorff": {"neighbours": 3}}})


@pytest.fixture(scope="module")
def morning():
    return lobby.simulate(40, 2, seed=1)


@pytest.mark.parametrize("parameters", [{}, {"references": 1, "neighbours": 5}])
def test_it_keeps_the_contract(parameters):
    testing.check(offpath.Registry().find("detector", "hausdorff").cls(**parameters))


def test_point_by_point_it_gives_the_distance_of_the_whole_track_so_far(model, morning):
    learned = model.document["detectors"][0]["learned"]
    references = learned["table"][:4].T / -2 / 512
    trace = model.trace(morning[morning.attributes["truth"] == "wandering"][:1])
    ticks = trace.ticks[1:-1]
    points = np.column_stack([ticks["xy"], learned["gain"] * ticks["step"] / ticks["dt"][:, None]])
    for count in range(1, len(points), 7):
        distances = sorted(directed_hausdorff(points[:count], other)[0] for other in references)
        assert trace.evidence[count, 0] == pytest.approx(np.mean(distances[:3]), abs=1 / 512)


def test_it_finds_unseen_routes_directions_and_speeds(model, morning):
    aucs = model.evaluate(morning).detection.auc_by_kind
    assert (
        min(aucs[kind] for kind in ("going behind the desk", "going the wrong way", "running"))
        > 0.95
    )


def test_fragments_of_normal_tracks_are_normal(model, morning):
    columns = morning[morning.attributes["truth"] == "normal"].columns()
    fragments = {
        **columns,
        "track_id": np.unique(columns["track_id"], return_inverse=True)[1] * 1000
        + columns["t"] // 5,
    }
    assert model.score(offpath.Tracks.from_frame(fragments))["unusual"].mean() < 0.03


def test_live_and_batch_scores_agree_to_the_bit(model, morning):
    monitor, order = model.monitor(), np.argsort(morning.t, kind="stable")
    ids = morning.ids[owners(morning.offsets)]
    events = monitor.update(morning.t[order], ids[order], morning.xy[order]) + monitor.flush()
    live = {event.track_id: event.score for event in events if event.event == "end"}
    assert live == dict(zip(morning.ids, model.score(morning)["score"], strict=True))
