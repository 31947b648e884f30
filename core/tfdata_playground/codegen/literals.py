"""Values as Python source. This is the only way that a user's text enters generated code."""

import math


class Raw(str):
    """Source text written by this package, to be emitted as it is."""


def literal(value: object) -> str:
    if isinstance(value, Raw):
        return str(value)
    if isinstance(value, str):
        text = repr(value)
        return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in value else text
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if value is None or isinstance(value, bool | int | float):
        return repr(value)
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    raise TypeError(f"cannot write a {type(value).__name__} as source")


def call(function: str, *args: object, **kwargs: object) -> Raw:
    """A call with literal arguments. Keywords that are `None` are left out."""
    keywords = [f"{name}={literal(value)}" for name, value in kwargs.items() if value is not None]
    return Raw(f"{function}({', '.join([*map(literal, args), *keywords])})")
