"""A parse spec as a line of text: `label: int64, x: float32[8], tags: string[], age: int64 = -1`."""

import json
import math
import re
from dataclasses import dataclass

from tfdata_playground import words
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.errors import PlaygroundError

QUOTED = r'"(?:[^"\\]|\\.)*"'
TYPED = re.compile(
    rf"\s*(int64|float32|string)(?:\[([\d,\s]{{0,60}})\])?\s*(?:=\s*({QUOTED}|[\w.+-]{{1,40}})\s*)?(?:,|$)"
)
KEY = re.compile(rf"\s*(?:({QUOTED})\s*|([^,]+?)):(?={TYPED.pattern})")


@dataclass(frozen=True)
class FeatureSpec:
    key: str
    type: str
    shape: tuple[int, ...] | None = ()
    """`None` if the length varies."""
    default: int | float | str | None = None

    def __str__(self) -> str:
        key = self.key if re.fullmatch(r"[\w/.-]+", self.key) else json.dumps(self.key, ensure_ascii=False)
        shape = "" if self.shape == () else f"[{', '.join(map(str, self.shape or ()))}]"
        default = json.dumps(self.default) if isinstance(self.default, str) else self.default
        return f"{key}: {self.type}{shape}" + ("" if default is None else f" = {default}")

    def code(self, in_sequence: bool = False) -> Raw:
        dtype = Raw(f"tf.{self.type}")
        if self.shape is None:
            return call("tf.io.RaggedFeature", dtype)
        if in_sequence:
            return call("tf.io.FixedLenSequenceFeature", list(self.shape), dtype, allow_missing=True)
        default: object = self.default
        if self.shape and default is not None:
            default = Raw(f"{literal([default])} * {math.prod(self.shape)}")
        return call("tf.io.FixedLenFeature", list(self.shape), dtype, default_value=default)


DEFAULTS: dict[str, int | float | str] = {"int64": -1, "float32": math.nan, "string": ""}
"""What stands in for a missing value unless something else is asked for."""


def fixed_shape(length: int) -> tuple[int, ...]:
    """One value is read as a scalar."""
    return () if length == 1 else (length,)


def parse_specs(text: str) -> list[FeatureSpec]:
    specs, position, text = [], 0, text.rstrip()
    while position < len(text):
        key = KEY.match(text, position)
        typed = key and TYPED.match(text, key.end())
        try:
            if not (key and typed):
                raise ValueError
            name = json.loads(key[1]) if key[1] else key[2].strip()
            name.encode()
        except ValueError:
            rest = words.shorten(text[position:].strip(), 40)
            raise PlaygroundError(
                f"{rest!r} should be a key and a type, as in label: int64 or x: float32[8]."
            ) from None
        (dtype, dims, default), position = typed.groups(), typed.end()
        shape = tuple(int(size) for size in re.findall(r"\d+", dims or ""))
        varies = dims is not None and not shape
        if varies and default:
            raise PlaygroundError(f"{name} varies in length, so it takes no default: a missing one is empty.")
        specs.append(
            FeatureSpec(name, dtype, None if varies else shape, default and _default(name, dtype, default))
        )
    return specs


def _default(key: str, dtype: str, text: str) -> int | float | str:
    try:
        if dtype == "float32":
            return float(text)
        if dtype == "int64" and -(2**63) <= int(text) < 2**63:
            return int(text)
        if dtype == "string" and text[0] == '"':
            return str(json.loads(text)).encode().decode()
    except ValueError:
        pass
    wanted = {"int64": "a whole number", "float32": "a number", "string": "text in double quotes"}[dtype]
    raise PlaygroundError(f"the default of {key} should be {wanted}, but it is {words.shorten(text, 40)}.")
