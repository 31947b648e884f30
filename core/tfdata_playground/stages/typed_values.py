"""Values typed into a form: lists, a tuple of lists or a dict of lists."""

import ast
import math
import re
from typing import Any, Literal, get_args

from tfdata_playground import words
from tfdata_playground.codegen.expressions import parse
from tfdata_playground.codegen.layout import Layout, Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_VALUES_LENGTH

TensorType = Literal[
    "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64", "string"
]


def read_values(text: str) -> tuple[Any, Layout]:
    """Read a Python literal, or a bare list such as `3, 5, 2` or `red, green`."""
    text = text.strip()
    if not text:
        raise PlaygroundError("no values are given yet. Try 3, 5, 2.")
    if text[0] not in "[({\"'" and len(text) <= MAX_VALUES_LENGTH:
        values: Any = _bare_list(text)
    else:
        values = _literal(text)
        if isinstance(values, tuple) and not any(isinstance(item, list | tuple | dict) for item in values):
            values = list(values)
    return _structured(values if isinstance(values, list | tuple | dict) else [values])


def read_sequences(text: str) -> tuple[list[Any], int]:
    """A list whose items may differ in length, and how many axes an item has."""
    items = _literal(text)
    if not isinstance(items, list) or not items:
        raise PlaygroundError("values should be a list that is not empty, as in [[7, 8], [9]].")
    items = [_array(item, []) for item in items]
    return items, max(map(_rank, items))


def lists_in(values: Any) -> list[Any]:
    """Those of a tuple or a dict, in the order in which they are written."""
    if isinstance(values, list):
        return [values]
    return [
        each for item in (values.values() if isinstance(values, dict) else values) for each in lists_in(item)
    ]


def with_dtypes(values: Any, dtypes: list[str]) -> Any:
    if not dtypes:
        return values
    if len(dtypes) != len(lists_in(values)) or not set(dtypes) <= set(get_args(TensorType)):
        wanted = words.count(len(lists_in(values)), "type")
        raise PlaygroundError(f"dtypes should be {wanted}, from {words.listing(get_args(TensorType))}.")
    remaining = iter(dtypes)

    def typed(item: Any) -> Any:
        if isinstance(item, list):
            return call("tf.constant", item, Raw(f"tf.{next(remaining)}"))
        return (
            {key: typed(each) for key, each in item.items()}
            if isinstance(item, dict)
            else tuple(map(typed, item))
        )

    return typed(values)


def _rank(item: Any) -> int:
    return 1 + max(map(_rank, item), default=0) if isinstance(item, list) else 0


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(parse(text, MAX_VALUES_LENGTH))
    except (ValueError, TypeError):
        raise PlaygroundError(
            "values may hold only numbers, text in quotes, lists, tuples and dicts."
        ) from None


def _bare_list(text: str) -> list[Any]:
    items = [item.strip() for item in re.split(r"[,;\n]", text) if item.strip()]
    for convert in (int, float):
        try:
            return [convert(piece) for item in items for piece in item.split()]
        except ValueError:
            continue
    return [item == "True" for item in items] if set(items) <= {"True", "False"} else items


def _structured(values: Any) -> tuple[Any, Layout]:
    if isinstance(values, dict) and values:
        if not all(isinstance(key, str) for key in values):
            raise PlaygroundError("dict keys must be text in quotes.")
        entries = {key: _structured(item) for key, item in values.items()}
        return {key: e[0] for key, e in entries.items()}, {key: e[1] for key, e in entries.items()}
    if isinstance(values, tuple) and values:
        items = list(map(_structured, values))
        return tuple(item[0] for item in items), tuple(item[1] for item in items)
    leaves: list[object] = []
    array = _array(values, leaves)
    kinds = {
        "text" if isinstance(v, str) else "True or False" if isinstance(v, bool) else "numbers"
        for v in leaves
    }
    if len(kinds) != 1:
        cause = f"one list mixes {words.listing(sorted(kinds))}" if kinds else "a list is empty"
        raise PlaygroundError(f"{cause}. A tensor holds values of one type.")
    return array, Part(role="text") if kinds == {"text"} else Part()


def _array(value: object, leaves: list[object]) -> object:
    if isinstance(value, list | tuple):
        return [_array(item, leaves) for item in value]
    if not isinstance(value, str | int | float):
        raise PlaygroundError(f"{words.shorten(repr(value), 30)} cannot be part of a tensor.")
    if not isinstance(value, str) and not (
        abs(value) < 2**63 or (isinstance(value, float) and math.isfinite(value))
    ):
        raise PlaygroundError("a number is too large, or is not a number.")
    leaves.append(value)
    return value
