"""A stage's form, derived from its fields, and the way back from what was typed to a parameter."""

import math
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from tfdata_playground.stages.base import PartStage, Source, Stage

Control = Literal["switch", "choice", "number", "text"]


@dataclass(frozen=True)
class FormField:
    name: str
    help: str
    control: Control
    choices: list[str]
    optional: bool
    presets: dict[str, Any]
    rare: bool
    wide: bool


@cache
def form(stage: type[Stage]) -> list[FormField]:
    """The stage's own parameters, then those that every map or source has."""
    schemas = stage.model_json_schema()["properties"]
    fields = [_field(name, schema) for name, schema in schemas.items() if not schema["hidden"]]
    shared = PartStage.model_fields.keys() | Source.model_fields.keys()
    return sorted(fields, key=lambda field: (field.name in shared) + (field.name in shared - {"part"}))


def _field(name: str, schema: dict[str, Any]) -> FormField:
    types = {option.get("type") for option in schema.get("anyOf", [schema])}
    control: Control = "text"
    if "enum" in schema:
        control = "choice"
    elif types == {"boolean"}:
        control = "switch"
    elif types & {"integer", "number"}:
        control = "number"
    return FormField(
        name=name,
        help=schema["description"],
        control=control,
        choices=schema.get("enum", []),
        optional="null" in types,
        presets=dict(schema["presets"]),
        rare=schema["rare"],
        wide=schema["wide"] or control == "text" or len(name) > 18,
    )


def typed_value(stage: type[Stage], name: str, text: str) -> int | float | str | None:
    """What `text` means in a field. Text that means nothing is kept, for the card to explain."""
    if not any(field.name == name and field.control == "number" for field in form(stage)):
        return text
    text = text.strip()
    if text.lower() in ("", "none"):
        return None
    if text.upper().endswith("AUTOTUNE"):
        return "AUTOTUNE"
    digits = text.replace(",", "") if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", text) else text
    for convert in (int, float):
        try:
            value = convert(digits)
            return value if math.isfinite(value) else text
        except (ValueError, OverflowError):
            continue
    return text
