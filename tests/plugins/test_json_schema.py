"""The schema that editors use must agree with what offpath itself accepts."""

import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

import offpath
from offpath import lobby
from offpath.cli import main
from offpath.pipeline.json_schema import pipeline_schema
from offpath.pipeline.loading import PRESETS


class Haste(offpath.Detector):
    name = "haste"
    limit: int = 1
    """How fast is too fast."""


REGISTRY = offpath.Registry(Haste)


@pytest.fixture(scope="module")
def editor():
    return Draft202012Validator(pipeline_schema(REGISTRY))


def test_the_command_prints_a_valid_schema(capsys):
    assert main(["plugins", "--schema"]) == 0
    Draft202012Validator.check_schema(json.loads(capsys.readouterr().out))


def test_a_plugins_parameters_come_with_their_help(editor):
    limit = editor.schema["$defs"]["Haste"]["properties"]["limit"]
    assert (limit["description"], limit["default"]) == ("How fast is too fast.", 1)


@pytest.mark.parametrize(
    "text",
    [
        *map(Path.read_text, sorted(PRESETS.glob("*.yaml"))),
        lobby.PIPELINE,
        "detectors: {haste: {limit: 3}}",
        "detectors: {second: {use: haste, limit: 3}, third: haste}",
        "detectors: {flow: {use: haste, limit: 3}}",
        "{extends: default, detectors: {flow: null}, scene: {selector: {patience: 2}}}",
        "{extends: default, scene: gmm_regions, transitions: {order: null}}",
    ],
    ids=lambda text: text[:30],
)
def test_what_loads_is_valid(editor, text):
    pipeline = offpath.load_pipeline(yaml.safe_load(text), REGISTRY)
    editor.validate(yaml.safe_load(text))
    editor.validate(pipeline.describe())


@pytest.mark.parametrize(
    "text",
    [
        "detector: {}",
        "detectors: {haste: {limt: 3}}",
        "detectors: {haste: {limit: high}}",
        "detectors: {haste: {particles: 3}}",
        "detectors: {second: {use: markov}}",
        "transitions: {use: markov, order: 0}",
        "scene: {selector: {use: flow}}",
    ],
)
def test_what_is_refused_is_invalid(editor, text):
    given = {"extends": "default", **yaml.safe_load(text)}
    with pytest.raises(offpath.InputError):
        offpath.load_pipeline(given, REGISTRY)
    assert not editor.is_valid(given)
