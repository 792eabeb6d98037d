"""What every part of a pipeline has in common."""

from typing import Any, ClassVar, Self, TypeAlias

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationInfo,
    model_validator,
)

Learned: TypeAlias = dict[str, Any]
"""What a component keeps in the model: NumPy arrays and JSON values, nested as it likes."""


class Component(BaseModel):
    """A named, immutable set of parameters, with the methods of its kind.

    A parameter is an annotated class attribute with a docstring under it. That one declaration
    gives the constructor's argument, the YAML key, its validation and its help. A parameter whose
    type is a kind, such as `Selector`, takes `{use: NAME, ...}`.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    name: ClassVar[str]
    """What `use:` calls it."""
    role: ClassVar[str]
    """Its kind, set by the interface that it derives from."""

    @model_validator(mode="wrap")
    @classmethod
    def _choose_by_name(
        cls, given: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Any:
        if hasattr(cls, "name") or not info.context or isinstance(given, Component):
            return handler(given)
        return info.context["build"](cls, given)

    def describe(self) -> dict[str, Any]:
        """The mapping that builds this component again."""
        nested = {key: value.describe() for key, value in self if isinstance(value, Component)}
        return {"use": self.name, **self.model_dump(mode="json", exclude=set(nested)), **nested}
