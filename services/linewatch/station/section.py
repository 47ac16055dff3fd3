"""What every part of a station file has in common."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from linewatch.errors import suggestion

Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]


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
            hints = (f"unknown key '{k}'. {suggestion(str(k), cls.model_fields)}" for k in unknown)
            raise ValueError(" ".join(hints))
        return keys
