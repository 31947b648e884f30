"""Whether a user's generator ever ends, read from its source."""

import ast
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from tfdata_playground.engine.source.harmless import definition_of
from tfdata_playground.engine.source.reach import reach
from tfdata_playground.engine.source.source_text import called_name


def yields_for_ever(generator: Callable[..., Any]) -> bool:
    """It is, or only hands on, one generator function with a loop that nothing leaves."""
    found = reach(generator)
    functions = [function for function in found.functions if inspect.isgeneratorfunction(function)]
    definition = definition_of(functions[0]) if functions else None
    if definition is None or found.names & {"islice", "takewhile"}:
        return False
    if any(isinstance(node, ast.Return | ast.Raise) for node in ast.walk(definition)):
        return False
    return any(_is_endless(statement) and not any(_breaks(statement)) for statement in definition.body)


def _is_endless(loop: ast.stmt) -> bool:
    if isinstance(loop, ast.While):
        return isinstance(loop.test, ast.Constant) and bool(loop.test.value)
    return (
        isinstance(loop, ast.For)
        and isinstance(loop.iter, ast.Call)
        and called_name(loop.iter) in ("count", "cycle")
    )


def _breaks(node: ast.AST) -> Iterator[ast.Break]:
    """Those that leave this loop, and not one within it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Break):
            yield child
        elif not isinstance(child, ast.For | ast.While):
            yield from _breaks(child)
