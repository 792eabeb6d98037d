"""The pipeline as a JSON Schema, from which editors complete and check YAML files.

A file may give only part of what it extends, so nothing is required and any value may be null.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from offpath.components.base import Component
from offpath.components.classifier import Classifier
from offpath.components.detector import Detector
from offpath.components.preprocessor import Preprocessor
from offpath.components.scene_learner import SceneLearner
from offpath.components.selector import Selector
from offpath.components.transition_model import TransitionModel
from offpath.pipeline.schema import Pipeline
from offpath.plugins.registry import Registry

Schema: TypeAlias = dict[str, Any]

KINDS: tuple[type[Component], ...] = (
    Preprocessor,
    SceneLearner,
    TransitionModel,
    Selector,
    Detector,
    Classifier,
)
NULL = {"type": "null"}
SECTION_ROLES = {"preprocess": "preprocessor", "detectors": "detector"}


class _Generator(GenerateJsonSchema):
    def encode_default(self, dft: Any) -> Any:
        return dft.describe() if isinstance(dft, Component) else super().encode_default(dft)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}  # a parameter that only Python can give


def class_schemas(classes: Sequence[type]) -> tuple[dict[type, Schema], dict[str, Schema]]:
    """A reference for each class, and the definitions that they refer to."""
    references, shared = TypeAdapter.json_schemas(
        [(cls, "validation", TypeAdapter(cls)) for cls in classes], schema_generator=_Generator
    )
    return {cls: schema for (cls, _), schema in references.items()}, shared["$defs"]


def definition(reference: Mapping[str, Any], definitions: Mapping[str, Schema]) -> Schema:
    return definitions[reference["$ref"].rpartition("/")[2]]


def pipeline_schema(registry: Registry | None = None) -> Schema:
    """It covers every component in the registry, plugins included."""
    registry = registry or Registry()
    kinds = {kind.role: kind for kind in KINDS}
    members = {role: [entry.cls for entry in registry.entries(role)] for role in kinds}
    everything = [cls for classes in members.values() for cls in classes]
    references, definitions = class_schemas([Pipeline, *kinds.values(), *everything])
    for schema in definitions.values():
        schema.pop("required", None)
        for key, value in schema.get("properties", {}).items():
            notes = {note: value.pop(note) for note in ("description", "default") if note in value}
            arms = value.get("anyOf", [value])
            schema["properties"][key] = {**notes, "anyOf": arms if NULL in arms else [*arms, NULL]}
    for cls in everything:
        definition(references[cls], definitions)["properties"]["use"] = {"const": cls.name}
    for role, classes in members.items():
        kind = definition(references[kinds[role]], definitions)
        kind.clear()
        kind["anyOf"] = [{"enum": [cls.name for cls in classes]}, *map(references.get, classes)]

    root = definition(references[Pipeline], definitions)
    for section, role in SECTION_ROLES.items():
        renamed = {**references[kinds[role]], "type": ["object", "string"], "required": ["use"]}
        root["properties"][section]["anyOf"][0] = {
            "type": "object",
            "properties": {
                cls.name: {"anyOf": [references[cls], renamed, NULL]} for cls in members[role]
            },
            "additionalProperties": {"anyOf": [references[kinds[role]], NULL]},
        }
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        **root,
        "$defs": {name: schema for name, schema in definitions.items() if schema is not root},
    }
