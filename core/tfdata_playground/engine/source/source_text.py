"""A user's Python file as text and as a tree: finding its calls, and splicing it."""

import ast
import io
import itertools
import linecache
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, cast

from tfdata_playground.engine.plain.failures import Site, Spot

Splice = tuple[int, int, str]
"""Replace the characters from the first offset to the second."""
_remembered: dict[str, tuple[int, None, list[str], str]] = {}
_updatecache = linecache.updatecache


def remember(filename: str, text: str) -> None:
    """From now on this is the file's text for tracebacks, AutoGraph and `SourceText`, whatever is on disk."""
    linecache.cache[filename] = _remembered[filename] = (len(text), None, list(io.StringIO(text)), filename)
    linecache.updatecache = _read_again


def _read_again(filename: str, module_globals: Any = None) -> list[str]:
    """AutoGraph has each file read again, which would give it a notebook's JSON."""
    if filename not in _remembered:
        return _updatecache(filename, module_globals)
    linecache.cache[filename] = _remembered[filename]
    return _remembered[filename][2]


def source_of(filename: str) -> "SourceText | None":
    return _parsed("".join(linecache.getlines(filename)))


@lru_cache(maxsize=16)
def _parsed(text: str) -> "SourceText | None":
    try:
        return SourceText(text) if text else None
    except (SyntaxError, ValueError):
        return None


class SourceText:
    def __init__(self, text: str) -> None:
        self.text, self.tree, self._lines = text, ast.parse(text), list(io.StringIO(text))
        self._starts = [0, *itertools.accumulate(map(len, self._lines))]
        self._parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        calls = (node for node in ast.walk(self.tree) if isinstance(node, ast.Call))
        self.calls_by_end = {(call.end_lineno, call.end_col_offset): call for call in calls}

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents[node]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(parent for parent in self.ancestors(node) if isinstance(parent, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement and its siblings."""
        fields = ast.iter_fields(self.parent(statement))
        return next(value for _, value in fields if isinstance(value, list) and statement in value)

    def start(self, node: ast.expr | ast.stmt | ast.keyword) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: ast.expr | ast.stmt | ast.keyword) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def of(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        return self.text[self.start(node) : self.end(node)]

    def before(self, offset: int) -> str:
        """What stands on the same line before `offset`."""
        return self.text[self.text.rfind("\n", 0, offset) + 1 : offset]

    def with_argument(self, call: ast.Call, name: str, value: str, position: int | None = None) -> Splice:
        """Give the call this argument. `position` is where it stands if it is passed without its name."""
        if (given := argument_node(call, name, position)) is not None:
            return self.start(given), self.end(given), value
        closing = self.end(call) - 1
        if not (arguments := [*call.args, *call.keywords]):
            return closing, closing, f"{name}={value}"
        last = max(map(self.end, arguments))  # type: ignore[arg-type]
        while (rest := self.text[last:closing]).lstrip().startswith(")"):  # the last one is in brackets
            last += rest.index(")") + 1
        return last, last, f", {name}={value}"

    def spliced(self, splices: Iterable[Splice]) -> str:
        text = self.text
        for start, end, new in sorted(dict.fromkeys(splices), key=lambda splice: splice[:2])[::-1]:
            text = text[:start] + new + text[end:]
        return text

    def _offset(self, line: int, column: int) -> int:
        """Python counts columns in bytes."""
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())


def call_at(site: Site | None) -> tuple[SourceText, ast.Call] | None:
    source = source_of(site.file) if site else None
    call = source.calls_by_end.get(site.end) if site and source else None
    return (source, call) if source and call else None


def argument_node(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def called_name(call: ast.Call) -> str:
    """`shuffle` for `ds.shuffle(8)`."""
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")


def spot_of(file: str, line: int) -> Spot:
    return Spot.of(file, line, "".join(linecache.getlines(file)))


def loop_around(site: Site | None) -> ast.For | ast.While | None:
    """The innermost loop of its own function that makes this call in each round."""
    if (found := call_at(site)) is None:
        return None
    source, inner = found[0], cast(ast.AST, found[1])
    for node in source.ancestors(inner):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            return None
        if isinstance(node, ast.For | ast.While) and inner in node.body:
            return node
        inner = node
    return None
