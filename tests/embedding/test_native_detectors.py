"""Detectors written in C, loaded from Python."""

import numpy as np
import pytest

import offpath
from embedding.deployment import CPP, compile_plugin, speeding
from offpath.errors import ModelError, PluginError
from offpath.plugins.registry import Registry

SPEEDING = (CPP / "examples/speeding.c").read_text()
ADVANCE = """
#include <math.h>
#include <string.h>
#include <offpath/plugin.h>
static void advance(const void* self, const offpath_batch* batch, offpath_evidence* out) {
  for (size_t i = 0; i < batch->size; ++i) out[i].value = *(const double*)self;
}
"""


def with_create(body, name="speeding"):
    return f"""{ADVANCE}
static double value;
static void* create(const offpath_host* host, offpath_sizes* sizes) {{ {body}; return &value; }}
OFFPATH_PLUGIN({{.name = "{name}", .create = create, .advance = advance}})
"""


def fit_with(path, tracks, learned=None):
    registry = Registry(speeding(path, learned), installed=False)
    pipeline = {"detectors": {"speeding": {}}, "alerts": {"false_alarm_rate": 0.1}}
    return offpath.fit(tracks[:40], pipeline, registry=registry), registry


def test_native_evidence_agrees_with_numpy_and_survives_saving(tmp_path, lobby_tracks):
    model, registry = fit_with(compile_plugin(tmp_path, SPEEDING), lobby_tracks)
    trace = offpath.Model.from_bytes(model.to_bytes(), registry).trace(lobby_tracks[:20], jobs=2)
    expected = np.zeros(len(trace.ticks))
    for first, last in zip(trace.offsets[:-1], trace.offsets[1:], strict=True):
        for row in range(first + 1, last - 1):
            tick = trace.ticks[row]
            gain = np.hypot(*tick["step"]) - 0.02 * tick["dt"]
            expected[row] = (gain > 0) * (expected[row - 1] + gain)
    assert expected.max() > 0.01
    np.testing.assert_allclose(trace.evidence[:, 0], expected, atol=1e-6)


def test_a_model_file_does_not_say_where_the_library_is(tmp_path, lobby_tracks):
    model, _ = fit_with(compile_plugin(tmp_path, SPEEDING), lobby_tracks)
    assert b"plugin.so" not in model.to_bytes()
    with pytest.raises(PluginError, match='needs "speeding"'):
        offpath.Model.from_bytes(model.to_bytes(), Registry(installed=False))


def test_the_host_reads_every_kind_of_entry_by_path(tmp_path, lobby_tracks):
    body = """
    int32_t any[] = {OFFPATH_ANY, 2}, three[] = {3};
    value = host->doubles(host, "zones/1/polygon", 2, any)[5] + 10 * any[0]
        + 100 * host->integers(host, "codes", 1, three, 0, 9)[2]
        + 1000 * host->number(host, "count", 0, 9) + 1e4 * host->number(host, "strict", 0, 1)
        + 1e5 * strlen(host->text(host, "zones/0/name")) + 1e6 * host->has(host, "zones/2")
    """
    learned = {
        "zones": [{"name": "door"}, {"polygon": np.arange(6.0).reshape(3, 2)}],
        "codes": np.int32([0, 0, 7]),
        "count": 2,
        "strict": True,
    }
    model, _ = fit_with(compile_plugin(tmp_path, with_create(body)), lobby_tracks, learned)
    assert model.trace(lobby_tracks[:1]).evidence[1, 0] == 412_735


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("int unrelated;", PluginError, "plugin.so is no offpath plugin"),
        (with_create("", name="other"), PluginError, 'has no detector named "speeding"'),
        (with_create("return NULL"), PluginError, '"speeding" returned NULL'),
        (with_create("value = NAN"), PluginError, 'on track .*"speeding" returned NaN'),
        (with_create("sizes->channels = 2"), ModelError, "channels"),
        (with_create("sizes->state = -1"), ModelError, "at most 16 MiB"),
        (with_create('host->refuse(host, "too few zones")'), ModelError, "too few zones"),
        (with_create('host->number(host, "top", 0, 1)'), ModelError, '"top" must be a number'),
        (
            with_create('host->floats(host, "top_speed", 1, (int32_t[]){2})'),
            ModelError,
            "extent of 2, not 1",
        ),
        (
            ADVANCE + "const offpath_plugin* offpath_plugin_entry(void) {"
            "static offpath_plugin later = {99}; return &later; }",
            PluginError,
            "version 99 .* version 1",
        ),
    ],
    ids=lambda value: "c" if isinstance(value, str) and ";" in value else None,
)
def test_a_broken_plugin_is_refused_with_the_cause(tmp_path, lobby_tracks, source, error, message):
    with pytest.raises(error, match=message):
        fit_with(compile_plugin(tmp_path, source), lobby_tracks)


def test_a_missing_library_is_named(tmp_path, lobby_tracks):
    with pytest.raises(PluginError, match=r"cannot load the plugin .*gone\.so"):
        fit_with(tmp_path / "gone.so", lobby_tracks)
