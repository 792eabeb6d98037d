import pytest

import offpath
from offpath.pipeline.loading import presets


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "lobby.yaml").write_bytes(text.encode(encoding))
        return offpath.load_pipeline("lobby.yaml")

    return write_and_load


@pytest.mark.parametrize("name", presets())
def test_a_presets_description_gives_the_same_pipeline(name):
    pipeline = offpath.load_pipeline(name)
    assert offpath.load_pipeline(pipeline.describe()) == pipeline


def test_mappings_merge_and_null_removes(load):
    pipeline = load(
        "extends: goal-based\ndetectors:\n  goal_filter: {particles: 32, exit_gate: null}"
    )
    detector = pipeline.detectors["goal_filter"]
    assert (detector.particles, detector.entry_gate, detector.exit_gate) == (32, 4, None)


def test_another_component_does_not_inherit_the_old_ones_settings(load):
    selector = load("extends: default\nscene: {selector: {use: aic}}").scene.selector
    assert (selector.name, selector.patience) == ("aic", 1)


def test_a_detector_can_be_used_twice_under_two_names(load):
    pipeline = load("extends: goal-based\ndetectors:\n  loose: {use: goal_filter, lost: 3}")
    assert [(name, d.lost) for name, d in pipeline.detectors.items()] == [
        ("goal_filter", False),
        ("loose", 3),
    ]


def test_extends_is_relative_to_its_file_and_errors_name_that_file(load, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/a.yaml").write_text("extends: b.yaml")
    (tmp_path / "site/b.yaml").write_text("extends: default\ntransitions: {order: 3}")
    assert load("extends: site/a.yaml").transitions.order == 3
    (tmp_path / "site/b.yaml").write_text("extends: default\ntransitions: {order: 0}")
    with pytest.raises(offpath.InputError, match=r"^site/b.yaml:2: transitions.order is 0"):
        load("extends: site/a.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_values_and_names_are_read_as_written(load, encoding):
    square = "[[0, 0], [1, 0], [1, 1]]"
    lines = ["extends: default", "alerts: {false_alarm_rate: 1e-3}", "zones:", f"  no: &z {square}"]
    text = "\r\n".join([*lines, "  007: *z", "  café: *z"])
    pipeline = load(text, encoding)
    assert pipeline.alerts.false_alarm_rate == 0.001
    assert list(pipeline.zones) == ["no", "007", "café"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "detectors:\n  goal_fliter: {}",
            r':3: no detector named "goal_fliter". Did you mean "goal_filter"\?',
        ),
        (
            "detectors:\n  goal_filter:\n    particls: 9",
            r':4: no setting named "particls" .* "particles"',
        ),
        ("scene:\n  selector:\n    use: bik", r':4: no selector named "bik". Did you mean "bic"'),
        ("scene:\n  selector: {patiense: 2}", r':3: .* in scene.selector. Did you mean "patience"'),
        ("scene: {corners: {sigam: 2}}", r':2: .* Did you mean "sigma"'),
        ("input: {fsp: 25}", r':2: no setting named "fsp" in input. Did you mean "fps"'),
        ("alert: {}", r':2: no setting named "alert". Did you mean "alerts"'),
        (
            "alerts: {false_alarm_rate: 5}",
            r":2: alerts.false_alarm_rate is 5, but should be less than 1",
        ),
        ("clock: {tick: fast}", r":2: clock.tick is 'fast', but should be a valid number.*'step'"),
        ("clock: {}\nclock: {}", r':3: "clock" is given twice'),
        ("detectors:\n  mine:", r':3: an empty value removes "mine".*"mine: \{\}"'),
        ("scene: null", r'the detector "goal_filter" needs a "scene" section'),
        ("zones: {door: [[0, 0], [1, 1]]}", r":2: zones.door .* at least 3"),
        ("scene: {use: os.path}", r':2: no scene learner named "os.path"'),
        ("a: [1\nb: 2", r":3: this is not valid YAML"),
        ("clock: !!python/name:os.getcwd", r":2: this is not valid YAML"),
        ("a: " + "[" * 100_000, r":2: .* nest"),
        ("a: " + "[" * 40 + "]" * 40, r":2: .* nested at most 32 deep"),
        ("a: &a [*a]", r":2: .* at most 200,000 values"),
        (
            "a0: &a0 [0]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(20)),
            "at most 200,000",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_gives_the_file_the_line_and_the_nearest_name(load, text, message):
    with pytest.raises(offpath.InputError, match=f"^lobby.yaml.*{message}"):
        load(f"extends: goal-based\n{text}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no settings"),
        ("extends: defualt", r'lobby.yaml:1: .* Did you mean "default"'),
        ("extends: lobby.yaml", "extends itself"),
        ("alerts: {quiet: 3}", 'Add "extends: default"'),
    ],
)
def test_a_file_that_gives_no_pipeline_says_why(load, text, message):
    with pytest.raises(offpath.InputError, match=message):
        load(text)
