"""Boxes, class, confidence, clock time and company reach training and every kind of component."""

import numpy as np
import pandas as pd
import pytest

import offpath
from embedding.deployment import compile_plugin
from small import crowd

pytestmark = pytest.mark.filterwarnings("ignore::offpath.OffpathWarning")
NOON = 1_710_504_000


@pytest.fixture(scope="module")
def table():
    rows = pd.DataFrame(crowd().columns()).sort_values("t", kind="stable")
    number = rows.track_id.astype(int)
    boxes = {"left": rows.x - 1, "top": rows.y - 2 - number, "right": rows.x + 1, "bottom": rows.y}
    return rows.drop(columns=["x", "y"]).assign(
        **boxes,
        confidence=rows.t / 1000,
        timestamp=pd.to_datetime(NOON + rows.t, unit="s"),
        object_class=np.where(number % 2, "van", "bus"),
    )


def digest(context):
    """A number that every field goes into."""
    height = context["box"][:, 3] - context["box"][:, 1]
    hours = (context["clock"] - NOON) / 3600
    return height + context["confidence"] + hours + context["object_class"] / 4 + context["in_view"]


class InPython(offpath.Detector):
    name = "digest"
    needs = ("context",)

    def fit(self, data):
        return {"classes": list(data.object_classes), "mean": digest(data.paths.context).mean()}

    def advance(self, learned, state, ticks):
        return digest(ticks)


IN_C = """
#include <offpath/plugin.h>
static void* create(const offpath_host* host, offpath_sizes* sizes) {
  (void)sizes;
  return (void*)host;
}
static void advance(const void* self, const offpath_batch* batch, offpath_evidence* out) {
  (void)self;
  for (size_t i = 0; i < batch->size; ++i) {
    const offpath_context* c = &batch->contexts[i];
    out[i].value = (float)(c->bottom - c->top + c->confidence + (c->clock - 1710504000) / 3600 +
                           c->object_class / 4.0 + c->in_view);
  }
}
OFFPATH_PLUGIN({.name = "digest", .create = create, .advance = advance})
"""


@pytest.fixture(scope="module", params=["python", "native"])
def model(request, table, tmp_path_factory):
    detector = InPython
    if request.param == "native":

        class InC(InPython):
            runtime = "native"
            library = compile_plugin(tmp_path_factory.mktemp("digest"), IN_C)

        detector = InC
    pipeline = {"detectors": {"digest": {}}, "clock": {"tick": "step", "timeout": 5}}
    return offpath.fit(table, pipeline, registry=offpath.Registry(detector))


def expected(table):
    """For each row, in order of track and time."""
    rows = table.assign(number=table.track_id.astype(int)).sort_values(["number", "t"])
    spans = rows.groupby("number").t.agg(["min", "max"]).to_numpy()
    t, own = rows.t.to_numpy()[:, None], rows.number.to_numpy()[:, None]
    others = (spans[:, 0] < t) & (t <= spans[:, 1] + 5) & (np.arange(len(spans)) != own)
    return (
        2 + rows.number + rows.t / 1000 + rows.t / 3600 + rows.number % 2 / 4
    ).to_numpy() + others.sum(1)


def test_training_sees_each_points_context(model, table):
    learned = model.sections.detectors[0].learned
    assert list(learned["classes"]) == ["bus", "van"]
    assert learned["mean"] == pytest.approx(expected(table).mean())


def test_a_detector_sees_each_points_context(model, table):
    trace = model.trace(table)
    moving = trace.ticks["dt"] == 1
    later = np.delete(expected(table), offpath.read_tracks(table).offsets[:-1])
    np.testing.assert_allclose(trace.evidence[moving, 0], later, rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_context_is_the_same_live_however_frames_are_ordered_and_cut(model, table, seed):
    rng, monitor, events = np.random.default_rng(seed), model.monitor(), []
    rows = table.sample(frac=1, random_state=seed).sort_values("t", kind="stable")
    for chosen in np.split(np.arange(len(rows)), np.sort(rng.integers(len(rows), size=200))):
        lot = rows.iloc[chosen]
        boxes = lot[["left", "top", "right", "bottom"]]
        details = {"object_class": lot.object_class, "confidence": lot.confidence}
        events += monitor.update(lot.t, lot.track_id, boxes, clock=lot.timestamp, **details)
    ends = {e.track_id: e.score for e in events + monitor.flush() if e.event == "end"}
    for jobs in (1, 3):
        assert ends == {row["track_id"]: row["score"] for row in model.score(table, jobs).rows()}


def test_a_search_sees_the_tracks_that_it_leaves_out(model, table):
    found, every = model.search(table, since=100, until=110), model.score(table)
    assert 0 < len(found) < len(every)
    assert list(found["score"]) == list(
        every[np.isin(every["track_id"], found["track_id"])]["score"]
    )


def test_a_class_that_training_lacked_and_no_class_have_codes_of_their_own(model, table):
    for name, code in (("Van", 1), ("tram", -2), ("", -1)):
        assert set(model.trace(table.assign(object_class=name)).context["object_class"]) == {code}


def test_preprocessors_and_classifiers_get_it_too(table):
    class Sure(offpath.Preprocessor):
        name = "sure"
        needs = ("context",)

        def apply(self, learned, state, points):
            return points["xy"], points["confidence"] < 0.1

    class ByClass(offpath.Classifier):
        name = "by_class"
        needs = ("context",)
        state = np.dtype([("code", "i4")])

        def fit(self, data, labels, classes):
            return {}

        def start(self, learned, state, ticks):
            state["code"] = ticks["object_class"]

        def probabilities(self, learned, state):
            return np.eye(2)[state["code"]]

    pipeline = {"preprocess": {"sure": Sure()}, "classifier": ByClass()}
    model = offpath.fit(table.assign(label=table.object_class), pipeline)
    results, trace = model.score(table), model.trace(table)
    assert list(results["label"]) == list(results["object_class"]) == ["bus", "van"] * 30
    assert 90 < trace.t[trace.ticks["dt"] == 1].max() < 100


def test_convert_loses_nothing(table, tmp_path):
    first = offpath.read_tracks(table)
    offpath.io.write_table(tmp_path / "again.csv", [first.columns()])
    again = offpath.read_tracks(tmp_path / "again.csv")
    pd.testing.assert_frame_equal(pd.DataFrame(again.columns()), pd.DataFrame(first.columns()))
    assert list(first.columns())[-6:] == ["left", "top", "right", "bottom", "confidence", "clock"]
    centred = offpath.read_tracks(tmp_path / "again.csv", anchor="center")
    assert np.array_equal(centred.xy, offpath.read_tracks(table, anchor="center").xy)


def test_details_survive_batches_that_wait_on_disk(table):
    bare = table[["track_id", "t"]].assign(track_id="x" + table.track_id, x=0.0, y=0.0)
    whole = offpath.read_tracks(table, bare)
    parts = offpath.io.read_batches(table, bare, batch_rows=200)
    joined = pd.concat([pd.DataFrame(part.columns()) for part in parts], ignore_index=True)
    pd.testing.assert_frame_equal(joined, pd.DataFrame(whole.columns()))
    assert np.isnan(whole.boxes[len(table) :]).all()
