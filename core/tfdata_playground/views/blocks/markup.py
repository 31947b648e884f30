"""`Markup.format` and `Markup.join` for the pictures that have hundreds of parts and are redrawn on each edit.

MarkupSafe formats in Python, field by field. These escape the values first and leave the rest to `str`, which
gives the same HTML several times as fast.
"""

from collections.abc import Iterable

from markupsafe import Markup, escape

NO_HTML = Markup("")
_SAFE_TYPES = frozenset({Markup, int, float})
"""Exactly these types: a subclass may print as anything."""


def fill(template: Markup, *values: str | float) -> Markup:
    """As `template.format(*values)`. A field with a format, such as `{:,}`, takes a Python number."""
    return Markup(_filled(template, values))  # noqa: S704 - HTML, filled with escaped values


def fill_rows(template: Markup, rows: Iterable[Iterable[str | float]], separator: str = "") -> Markup:
    """The template, filled once with each row of values."""
    return _joined([_filled(template, row) for row in rows], separator)


def join(parts: Iterable[str], separator: str = "") -> Markup:
    """As `escape(separator).join(parts)`."""
    return _joined([part if type(part) is Markup else escape(part) for part in parts], separator)


def _filled(template: Markup, values: Iterable[str | float]) -> str:
    if not isinstance(template, Markup):
        raise TypeError(f"A template must be Markup, but this is {type(template).__name__}.")
    return str.format(template, *[value if type(value) in _SAFE_TYPES else escape(value) for value in values])


def _joined(escaped: list[str], separator: str) -> Markup:
    if separator:
        separator = escape(separator)
    return Markup(str.join(separator, escaped))  # noqa: S704 - the parts and the separator are escaped
