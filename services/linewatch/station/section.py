"""What the sections of every settings file have in common, and how their faults are worded."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from linewatch.errors import LinewatchError, suggestion

Model = TypeVar("Model", bound=BaseModel)
# Products and quotients of such numbers are finite too.
Number = Annotated[float, Field(ge=-1e12, le=1e12)]
Positive = Annotated[float, Field(ge=1e-9, le=1e12)]
Share = Annotated[float, Field(ge=0, le=1)]
_FAULTS_SHOWN = 10


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, keys: Any) -> Any:
        if keys is None:  # a heading with nothing under it
            return {}
        if isinstance(keys, dict) and (unknown := [k for k in keys if k not in cls.model_fields]):
            names = (str(key)[:60] for key in unknown[:3])
            hints = (f"unknown key '{k}'. {suggestion(k, cls.model_fields)}" for k in names)
            raise ValueError(" ".join(hints))
        return keys


def validated(
    model: type[Model], keys: object, title: str, *, has_secrets: bool = False, context: Any = None
) -> Model:
    """The error lists the faults under `title`. If the file `has_secrets`, it quotes no value."""
    try:
        return model.model_validate(keys, context=context)
    except ValidationError as error:
        # A list whose only entry is faulty is also called too short.
        faults = [f for f in error.errors() if not (f["type"] == "too_short" and f["input"])]
        faults = faults or error.errors()
        lines = [fault_sentence(f, quoting=not has_secrets) for f in faults[:_FAULTS_SHOWN]]
        if more := len(faults) - len(lines):
            lines.append(f"and {more:,} more")
        raise LinewatchError("\n  ".join([f"{title}:", *lines])) from None


def fault_sentence(fault: ErrorDetails, *, quoting: bool = True) -> str:
    message = (
        fault["msg"].removeprefix("Value error, ").replace("valid tuple", "list, as in [a, b]")
    )
    if fault["type"] == "union_tag_invalid":
        tag, known = fault["ctx"]["tag"], fault["ctx"]["expected_tags"].replace("'", "").split(", ")
        message = f"unknown step '{tag:.60}'. {suggestion(tag[:60], known)}"
    elif fault["type"] in {"union_tag_not_found", "model_attributes_type"}:
        message = "write a step as '- step: clahe'"
    elif fault["type"] == "too_long":
        message = f"it has more than the limit of {fault['ctx']['max_length']:,} entries"
    elif fault["type"] == "model_type":
        message = "write keys and values under it"
    elif quoting and isinstance(fault["input"], str | int | float):
        message += f", not {fault['input']!r:.60}"
    key = ".".join(str(part)[:60] for part in fault["loc"])
    return f"{key}: {message:.500}" if key else message[:500]
