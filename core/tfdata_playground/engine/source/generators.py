"""Whether a user's generator ever ends, and whether it can start again, read from its source."""

import ast
import inspect
import io
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from tfdata_playground.engine.source.harmless import definition_at
from tfdata_playground.engine.source.reach import reach
from tfdata_playground.engine.source.source_text import called_name


def yields_for_ever(generator: Callable[..., Any]) -> bool:
    """It is, or only hands on, one generator function with a loop that nothing leaves."""
    found = reach(generator)
    functions = [function for function in found.functions if inspect.isgeneratorfunction(function)]
    return (
        bool(functions)
        and not found.names & {"islice", "takewhile"}
        and _loops_for_ever(functions[0].__code__)
    )


def can_be_used_up(generator: Callable[..., Any]) -> bool:
    """It draws on something outside itself that a new call does not start again: an iterator, a file, a queue
    or a position.
    """
    found = reach(generator)
    if found.names & {"seek", "execute"} or yields_for_ever(generator):
        return False
    if _advances(found.functions):
        return True
    takes_out = bool(found.names & {"pop", "popleft", "popitem"})
    return any(
        _runs_out(item)
        or hasattr(item, "qsize")
        or (takes_out and isinstance(item, list | deque | set | dict))
        for item in found.objects
    )


def _advances(functions: list[FunctionType]) -> bool:
    """Whether they move on something that outlasts a call, go by it, and never set it back."""
    moved, read, set_back = set[str](), set[str](), set[str]()
    for function in (each for each in functions if each.__name__ != "__init__"):
        code = function.__code__
        definition = definition_at(code.co_filename, code.co_name, code.co_firstlineno)
        own = {*code.co_varnames, *code.co_cellvars} - {"self"}
        for node in ast.walk(definition) if definition else ():
            if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Load):
                read.add(ast.unparse(node))
            for target, is_relative in _changed_by(node):
                if not own & {each.id for each in ast.walk(target) if isinstance(each, ast.Name)}:
                    (moved if is_relative else set_back).add(ast.unparse(target))
    return bool(moved & read - set_back)


def _changed_by(node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Each target, and whether its new value follows from its old one."""
    if isinstance(node, ast.AugAssign):
        yield node.target, True
    elif isinstance(node, ast.Delete):
        yield from ((each.value, True) for each in node.targets if isinstance(each, ast.Subscript))
    elif isinstance(node, ast.Assign):
        used = {ast.unparse(each) for each in ast.walk(node.value) if isinstance(each, ast.expr)}
        for target in (each for whole in node.targets for each in getattr(whole, "elts", [whole])):
            is_part = isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice)
            changed = target.value if is_part and isinstance(target, ast.Subscript) else target
            yield changed, ast.unparse(changed) in used


def _runs_out(item: Any) -> bool:
    if inspect.isgenerator(item):
        return not _loops_for_ever(item.gi_code)
    if isinstance(item, io.IOBase):
        return not item.closed and item.readable()
    is_endless = isinstance(item, itertools.count | itertools.cycle) or hasattr(item, "on_epoch_end")
    return isinstance(item, Iterator) and not is_endless


def _loops_for_ever(code: CodeType) -> bool:
    if (definition := definition_at(code.co_filename, code.co_name, code.co_firstlineno)) is None:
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
