"""Evaluating a part of a script that was not run, as long as it calls only what is known to do no harm."""

import ast
import builtins
import copy
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.source_text import source_of

_GUARD = "_playground_guard"
_BUILTINS = (len, int, float, str, bool, min, max, round, range, list, tuple, dict, sorted, zip, isinstance)
Permit = Callable[[Any], bool]
"""Whether a library's function may be called."""


class Refused(BaseException):
    """Not an Exception, so that the script's own `except` lets it through."""


def evaluate(expression: ast.expr, file: str, variables: Mapping[str, Any], permit: Permit) -> Any:
    """Raises `Refused` before any other call. The script's own functions are run under the same guard."""

    def guard(function: Any) -> Any:
        if function is print:
            return lambda *_, **__: None
        if any(function is plain for plain in _BUILTINS) or permit(function):
            return function
        owner = getattr(function, "__self__", None)
        guarded = _guarded_copy(getattr(function, "__func__", function), guard)
        return guarded if owner is None else guarded.__get__(owner)

    tree = ast.Expression(_Guarding().visit(copy.deepcopy(expression)))
    return eval(compile(ast.fix_missing_locations(tree), file, "eval"), {**variables, _GUARD: guard})


def definition_of(function: Any) -> ast.FunctionDef | None:
    """Of a function in the user's files."""
    code = getattr(function, "__code__", None) if isinstance(function, FunctionType) else None
    return code and definition_at(code.co_filename, code.co_name, code.co_firstlineno)


def definition_at(file: str, name: str, first_line: int) -> ast.FunctionDef | None:
    source = source_of(file) if is_users(file) else None
    for node in ast.walk(source.tree) if source else ():
        if isinstance(node, ast.FunctionDef) and node.name == name:
            start = node.decorator_list[0] if node.decorator_list else node
            if start.lineno == first_line:
                return node
    return None


def variables_of(function: FunctionType) -> dict[str, Any]:
    """Those that it finds outside itself."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return function.__globals__ | {
        name: cell.cell_contents for name, cell in cells if "empty" not in repr(cell)[-8:]
    }


def _guarded_copy(function: Any, guard: Callable[[Any], Any]) -> Any:
    definition = copy.deepcopy(definition_of(function))
    if definition is None or any(
        isinstance(n, ast.Import | ast.ImportFrom | ast.While) for n in ast.walk(definition)
    ):
        raise Refused
    definition.body = [_Guarding().visit(statement) for statement in definition.body]
    module = compile(
        ast.fix_missing_locations(ast.Module([definition], [])), function.__code__.co_filename, "exec"
    )
    code = next(
        constant for constant in module.co_consts if getattr(constant, "co_name", "") == definition.name
    )
    variables = {"__builtins__": builtins, **variables_of(function), _GUARD: guard}
    guarded = FunctionType(code, variables, argdefs=function.__defaults__)
    guarded.__kwdefaults__ = function.__kwdefaults__
    return guarded


class _Guarding(ast.NodeTransformer):
    """Turns `f(x)` into `guard(f)(x)`. A function that is defined on the way is left for `map` to trace."""

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        node.func = ast.copy_location(ast.Call(ast.Name(_GUARD, ast.Load()), [node.func], []), node.func)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.Lambda:
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        return node
