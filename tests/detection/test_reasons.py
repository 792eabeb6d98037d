"""Every reason that the default detectors give is true of the points up to its alert."""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest

import offpath
import plaza
import small
from detection import claims
from plaza import EAST, NORTH, OPEN, SOUTH, WEST

DETECTORS = "flow", "exemplars", "pace", "dwell", "directness"
RATES = 0.02, 0.3, 0.9


def scripted(*legs, start=WEST):
    """Rows of t, x, y from legs of seconds and a velocity."""
    steps = np.concatenate([np.tile(velocity, (round(5 * time), 1)) / 5 for time, velocity in legs])
    xy = start + np.cumsum(steps, axis=0) + np.random.default_rng(0).normal(0, 0.01, steps.shape)
    return np.column_stack([np.arange(len(xy)) / 5, xy])


WALK, STAND = (1.4, 0), (0, 0)
WAYS = {
    "stands": scripted((30, WALK), (60, STAND), (12, WALK)),
    "paces": scripted((30, WALK), *[(4, (0, 0.3)), (4, (0, -0.3))] * 10, (12, WALK)),
    "creeps": scripted((25, WALK), (100, (0.2, 0))),
    "brakes": scripted((30, WALK), (3, STAND), (12, WALK)),
    "bolts": scripted((28, WALK), (5, (4, 0))),
    "picks up": scripted((60, (0.55, 0)), (10, (1.7, 0))),
    "leaps": scripted((26, WALK), (4, STAND), (0.2, (20, 0)), (12, WALK)),
    "limps": scripted(*[(2, (2.2, 0)), (2, (1.2, 0))] * 8),
    "swerves": scripted((28, WALK), (4, (0.7, 1.2)), (4, (0.7, -1.2)), (10, WALK)),
    "goes back": scripted((28, WALK), (15, (-0.8, 1.1))),
    "circles": scripted(
        (28, WALK), *[(1, (1.4 * np.cos(a), 1.4 * np.sin(a))) for a in np.arange(40) / 4]
    ),
    "turns off": scripted((28, WALK), (15, (0.7, -1.2))),
    "is never on a route": scripted((20, (1.3, 0.5)), start=(2, 2)),
}


@cache
def alone(detector):
    """Together, the loudest detector would hide what the others say."""
    pipeline = {"input": {"distance_unit": "m"}, "detectors": {detector: {}}}
    return offpath.fit(plaza.simulate(300, seed=3), pipeline)


def alerts(model, walks, rate=0.02):
    """Each alert, with the rows that had come by then."""
    tracks = plaza.as_tracks(walks)
    rows = dict(zip(tracks.ids, plaza.walks_of(tracks), strict=True))
    events = small.watch(model, tracks, false_alarm_rate=rate)
    return [
        (e, rows[e.track_id][rows[e.track_id][:, 0] <= e.t]) for e in events if e.event == "alert"
    ]


def said(detector, way):
    return [(alert.kind, alert.reason) for alert, _ in alerts(alone(detector), [WAYS[way]], 0.2)]


def retuned(model, section, **constants):
    document = deepcopy(model.document)
    document["detectors"][0]["learned"][section].update(constants)
    return offpath.Model(document, {})


@cache
def checked(detector):
    """The wording of each alert, its reason, and whether that is true."""
    model, found = alone(detector), []
    walks = [*WAYS.values(), *plaza.walks_of(plaza.simulate(60, 3, seed=4))]
    runs = [(model, rate) for rate in RATES]
    runs.append((retuned(model, "gait", contrast=1000), 0.3))  # so that nothing is compared
    if detector == "directness":  # a detour hides the turning that comes with it
        runs += [(retuned(model, "tuning", detour_unit=1000), rate) for rate in (0.002, 0.02, 0.2)]
    for tuned, rate in runs:
        for alert, rows in alerts(tuned, walks, rate):
            finding, figures = claims.parse(model.sections.detectors[0].findings, alert.reason)
            true = claims.holds(finding, figures, claims.Seen(rows, model))
            found.append((finding.reason, f"{alert.track_id} at {rate}: {alert.reason}", true))
    return found


@pytest.mark.parametrize("detector", DETECTORS)
def test_every_reason_is_true_of_the_points(detector):
    assert [reason for _, reason, true in checked(detector) if not true] == []


@pytest.mark.parametrize("detector", DETECTORS)
def test_every_finding_is_among_those_checked(detector):
    wordings = {finding.reason for finding in alone(detector).sections.detectors[0].findings}
    assert wordings - {wording for wording, _, _ in checked(detector)} == set()


@pytest.mark.parametrize(
    ("way", "reason"),
    [
        ("paces", "stood still for 60 s where few stay more than 5 s"),
        ("stands", "stood still for 60 s where few stay more than 5 s"),
        ("leaps", "moved at 2.9 m/s where few go faster than 1.9 m/s"),
        ("limps", "moved at 1.2 m/s where few go faster than 1.3 m/s"),
        ("stands", "crept at 0.5 m/s, staying within 6 m for 60 s where few stay more than 5 s"),
    ],
)
def test_the_check_refuses_what_is_untrue_or_comes_late(way, reason):
    findings = [f for name in ("pace", "dwell") for f in alone(name).sections.detectors[0].findings]
    assert not claims.holds(*claims.parse(findings, reason), claims.Seen(WAYS[way], alone("pace")))


@pytest.mark.parametrize(
    ("detector", "way", "kind", "words"),
    [
        ("dwell", "paces", "loitering", "stayed within"),
        ("exemplars", "picks up", "too_slow", "only"),
        ("pace", "brakes", "sudden_stop", "braked from 1.4 m/s"),
        ("pace", "stands", "loitering", "stopped short"),
        ("flow", "turns off", "off_route", "left the route"),
        ("flow", "is never on a route", "off_route", "along none of the usual routes"),
    ],
)
def test_the_words_fit_the_way(detector, way, kind, words):
    found, reason = said(detector, way)[0]
    assert found == kind
    assert words in reason


def test_only_who_stands_is_said_to_stand():
    reasons = alone("dwell").score(
        plaza.as_tracks([WAYS[w] for w in ("stands", "paces", "creeps")])
    )
    assert [reason.split()[0] for reason in reasons["reason"]] == ["stood", "stayed", "crept"]


@pytest.mark.parametrize("detector", ["flow", "pace", "dwell"])
def test_a_stop_alerts_while_it_lasts_or_not_at_all(detector):
    stops, model = range(2, 80, 2), alone(detector)
    walks = [scripted((30, WALK), (stop, STAND), (12, WALK)) for stop in stops]
    raised = [
        (a, rows) for a, rows in alerts(model, walks, 0.2) if a.kind in ("loitering", "too_slow")
    ]
    assert len(raised) > len(stops) / 2
    for alert, rows in raised:
        assert rows[-1, 0] - rows[0, 0] <= 30 + stops[int(alert.track_id)] + model.frame.tick


def test_a_wait_counts_for_less_where_others_wait():
    rng, slow = np.random.default_rng(0), 3

    def peak(place):
        walks = [plaza.walk([WEST, place, EAST], {1: (50, 50)}, 1.4, rng) for _ in range(20)]
        trace = alone("flow").trace(plaza.as_tracks(walks))
        return np.quantile(np.maximum.reduceat(trace.evidence[:, slow], trace.offsets[:-1]), 0.75)

    assert peak(plaza.KERB) < peak(OPEN) / 2


def test_a_broad_region_names_only_what_is_near_it():
    rng = np.random.default_rng(0)
    walks = [plaza.walk([NORTH, SOUTH], {}, 1.4, rng) for _ in range(150)]
    found_late = rng.normal((30, 20), 9, (150, 2))
    walks += [plaza.walk([start, EAST], {}, 1.4, rng) for start in found_late]
    pipeline = {"scene": {"use": "gmm_regions", "max_regions": 2}, "detectors": {"pace": {}}}
    model = offpath.fit(plaza.as_tracks(walks), pipeline)
    probes = [plaza.walk([start, OPEN], {}, 1.4, rng) for start in [(30, 20), (8, 20)]]
    near, far = model.score(plaza.as_tracks(probes))["from"]
    assert "entrance" in near
    assert not far
