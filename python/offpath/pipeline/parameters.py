"""A component's parameters in words, for `offpath plugins NAME`."""

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pydantic import BaseModel

from offpath.pipeline.json_schema import Schema, class_schemas, definition

TYPES = {"boolean": "true or false", "string": "text", "object": "mapping", "array": "list"}
BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


class Parameter(NamedTuple):
    name: str
    type: str
    default: str
    meaning: str


def parameters(cls: type) -> list[Parameter]:
    """Those of a group of settings are listed as `group.name`."""
    if not (issubclass(cls, BaseModel) or dataclasses.is_dataclass(cls)):
        return []
    references, definitions = class_schemas([cls])
    return list(_walk(definition(references[cls], definitions), definitions, ""))


def _walk(owner: Schema, definitions: Mapping[str, Schema], prefix: str) -> Iterator[Parameter]:
    for key, schema in owner["properties"].items():
        group = definition(schema, definitions) if "$ref" in schema else {}
        if group.get("properties") and prefix.count(".") < 3:
            yield from _walk(group, definitions, f"{prefix}{key}.")
            continue
        if "default" in schema:
            default = json.dumps(schema["default"], ensure_ascii=False).replace('"', "")
        else:
            default = "required" if key in owner.get("required", ()) else ""
        meaning = " ".join(schema.get("description", "").split())
        yield Parameter(prefix + key, _type(schema, definitions), default, meaning)


def _type(schema: Schema, definitions: Mapping[str, Schema]) -> str:
    if "$ref" in schema:
        named = definition(schema, definitions)
        if "properties" in named:
            return re.sub(r"\B([A-Z])", r" \1", named["title"]).lower()
        schema = named
    if "anyOf" in schema:
        arms = (arm for arm in schema["anyOf"] if arm.get("type") != "null")
        return " or ".join(_type(arm, definitions) for arm in arms)
    if "enum" in schema or "const" in schema:
        return " or ".join(map(str, schema.get("enum") or [schema["const"]]))
    name = schema.get("type", "anything")
    bounds = ", ".join(f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema)
    return f"{TYPES.get(name, name)} {bounds}".strip()
