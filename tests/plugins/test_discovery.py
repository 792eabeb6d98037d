"""Finding plugins, and what happens when they are broken, missing or named alike."""

import pickle
import sys
from typing import ClassVar

import pytest

import offpath
from offpath.cli import main
from offpath.modelfile.packing import pack

SPEEDING = '''
    import numpy as np
    import offpath

    class Speeding(offpath.Detector):
        """Flags haste."""

        name = "speeding"
        gain: float = 2
        """What speed is multiplied by."""

        def advance(self, learned, state, ticks):
            return self.gain * np.hypot(*ticks["step"].T)

    @offpath.hookimpl
    def register_components(register):
        register(Speeding)
'''
WITH_SPEEDING = {"detectors": {"speeding": {"gain": 3}}}
WITHOUT = {"detectors": {"directness": {}}}


class Idle(offpath.Detector):
    name = "idle"


def test_an_installed_plugin_is_listed_with_its_origin_and_parameters(install, capsys):
    install("acme", SPEEDING, "1.2")
    assert main(["plugins"]) == 0
    assert "detector speeding acme 1.2 Flags haste." in " ".join(capsys.readouterr().out.split())
    assert main(["plugins", "speeding"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "acme 1.2, as acme.Speeding" in shown
    assert "gain number 2 What speed is multiplied by." in shown


@pytest.mark.parametrize(
    "name", sorted({entry.cls.name for entry in offpath.Registry().everything()})
)
def test_every_component_can_be_shown(name, capsys):
    assert main(["plugins", name]) == 0
    assert capsys.readouterr().out.startswith(f"{name}: ")


def test_an_unknown_name_suggests_the_nearest(capsys):
    assert main(["plugins", "markof"]) == 2
    assert 'Did you mean "markov"?' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("import os\nimport missing_library", "No module named 'missing_library' ({path}:2)"),
        ("import sys\nsys.exit(3)", "SystemExit: 3 ({path}:2)"),
        ("def f(:", "SyntaxError"),
        (SPEEDING.replace("register(Speeding)", "register(1 / 0)"), "by zero ({path}:16)"),
        (SPEEDING.replace("register_components", "register_detectors"), "The hooks are: "),
        (SPEEDING.replace("@offpath.hookimpl", ""), "marked with @offpath.hookimpl"),
        (SPEEDING.replace('name = "speeding"', ""), "have a name"),
        (SPEEDING.replace("Detector", "Selector"), '"speeding" must define select'),
        (SPEEDING.replace("gain: float", "gain: np.ndarray"), "numpy.ndarray"),
    ],
    ids=[
        "import",
        "exit",
        "syntax",
        "hook",
        "misspelt",
        "unmarked",
        "nameless",
        "abstract",
        "type",
    ],
)
def test_a_broken_plugin_is_named_and_stops_only_its_own_pipelines(install, capsys, source, why):
    why = why.format(path=install("acme", source))
    assert list(offpath.load_pipeline(WITHOUT).detectors) == ["directness"]
    with pytest.raises(offpath.InputError, match='The plugin "acme" failed to load') as refusal:
        offpath.load_pipeline(WITH_SPEEDING)
    assert why in str(refusal.value)
    assert main(["plugins"]) == 0
    assert why in capsys.readouterr().out.partition("acme failed to load")[2]


def test_two_plugins_with_one_name_are_both_named(install, capsys):
    install("acme", SPEEDING)
    install("globex", SPEEDING)
    both = r'"speeding" is offered by both (?=.*acme)(?=.*globex)'
    with pytest.raises(offpath.InputError, match=both):
        offpath.load_pipeline(WITH_SPEEDING)
    assert offpath.load_pipeline(WITHOUT).detectors
    main(["plugins"])
    assert "is offered by both" in capsys.readouterr().out


def test_a_plugin_cannot_take_a_built_in_name_unnoticed(install):
    install("acme", SPEEDING.replace('"speeding"', '"directness"'))
    with pytest.raises(offpath.InputError, match=r"both (?=.*acme)(?=.*offpath \()"):
        offpath.load_pipeline(WITHOUT)


def test_an_installed_class_may_be_registered_in_code_too(install):
    install("acme", SPEEDING)
    registry = offpath.Registry(__import__("acme").Speeding)
    assert registry.find("detector", "speeding").version == "1.0"
    registry.add(sys.modules["acme"].Speeding)
    assert registry.find("detector", "speeding").version == "1.0"


def test_defining_a_class_again_replaces_it():
    registry = offpath.Registry()
    for _ in range(2):

        @registry.add
        class Draft(offpath.Detector):
            name = "draft"

    assert registry.find("detector", "draft").cls is Draft


def test_registries_are_apart_and_can_be_sent_to_workers():
    copy = pickle.loads(pickle.dumps(offpath.Registry(Idle)))
    assert copy.find("detector", "idle").cls is Idle
    assert copy.find("detector", "flow").package == "offpath"
    with pytest.raises(offpath.PluginError, match='no detector named "idle"'):
        offpath.Registry().find("detector", "idle")


def test_a_model_records_its_plugins_and_asks_for_them(install, crowd):
    install("acme", SPEEDING, "1.2")
    model = offpath.fit(crowd, WITH_SPEEDING)
    assert model.document["plugins"] == [
        {"role": "detector", "use": "speeding", "package": "acme", "version": "1.2"}
    ]
    saved = model.to_bytes()
    assert (
        offpath.Model.from_bytes(saved).trace(crowd).evidence == model.trace(crowd).evidence
    ).all()
    with pytest.raises(offpath.PluginError, match=r'needs "speeding" from acme 1\.2'):
        offpath.Model.from_bytes(saved, offpath.Registry(installed=False))
    install("acme", SPEEDING, "2.0")
    with pytest.warns(offpath.OffpathWarning, match=r"fitted with acme 1\.2, not 2\.0"):
        offpath.Model.from_bytes(saved)


@pytest.mark.parametrize("name", ["loose", "loose.Speeding", "loose:Speeding"])
def test_neither_a_pipeline_nor_a_model_imports_by_path(name, tmp_path, monkeypatch, crowd):
    (tmp_path / "loose.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(offpath.InputError, match="no detector named"):
        offpath.load_pipeline({"detectors": {name: {}}})
    model = offpath.fit(crowd, WITHOUT)
    entry = model.document["detectors"][0] | {"use": name, "package": "loose", "runtime": "python"}
    with pytest.raises(offpath.PluginError, match="no detector named"):
        offpath.Model.from_bytes(pack({**model.document, "detectors": [entry]}))
    assert "loose" not in sys.modules


@pytest.mark.parametrize("key", ["start", "state", "name", "role", "fit", "use", "describe"])
def test_a_parameter_that_hides_part_of_the_interface_is_refused(key):
    with pytest.raises(
        offpath.PluginError, match=f'Mine declares a parameter "{key}", but Detector'
    ):
        type("Mine", (offpath.Detector,), {"__annotations__": {key: int}, key: 1})


def test_class_variables_and_inherited_parameters_may_be_declared_again():
    class Base(offpath.Detector):
        name: ClassVar[str] = "base"
        limit: int = 1

    class Derived(Base):
        limit: int = 2

    assert Derived().describe() == {"use": "base", "limit": 2}


@pytest.mark.parametrize("reason", ["{0:metres}", "{4}", "{}", "{speed}", "{0"])
def test_a_reason_that_could_not_be_worded_is_refused(reason):
    with pytest.raises(offpath.PluginError, match="A figure is"):
        offpath.Finding("odd", f"went {reason}")
