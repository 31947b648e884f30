"""Whether a script throws away the Dataset that a call returns, read from its source."""

import ast

from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.source.origins import Origin
from tfdata_playground.engine.source.source_text import SourceText, call_at, called_name

EFFECTS = ("save", "reduce", "cardinality", "get_single_element", "as_numpy_iterator")
"""Methods that are called for something other than the Datasets that they make on the way."""


def discarded_at(origin: Origin) -> Site | None:
    """The call whose result is dropped: the Dataset's own, or that of a function which returns it."""
    for depth, site in enumerate(origin.sites):
        if origin.method in EFFECTS or (found := call_at(site)) is None:
            return None
        source, call = found
        if depth == 0 and called_name(call) != origin.method:
            return None
        statement = source.parent(call)
        if isinstance(statement, ast.Expr) or _overwritten(source, statement):
            return site
        if not _returned(source, statement):
            return None
    return None


def assigned_name(statement: ast.AST) -> str | None:
    simple = isinstance(statement, ast.Assign) and len(statement.targets) == 1
    return getattr(statement.targets[0], "id", None) if isinstance(statement, ast.Assign) and simple else None


def _later(source: SourceText, statement: ast.AST) -> list[ast.stmt]:
    block = source.block(statement) if isinstance(statement, ast.stmt) else []
    return block[block.index(statement) + 1 :] if statement in block else []


def _overwritten(source: SourceText, statement: ast.AST) -> bool:
    """The next statement gives the same name another value, without reading it."""
    name, later = assigned_name(statement), _later(source, statement)
    if name is None or not later or assigned_name(later[0]) != name:
        return False
    return sum(isinstance(node, ast.Name) and node.id == name for node in ast.walk(later[0])) == 1


def _returned(source: SourceText, statement: ast.AST) -> bool:
    name, later = assigned_name(statement), _later(source, statement)
    returns_name = (
        bool(later) and isinstance(later[0], ast.Return) and getattr(later[0].value, "id", "") == name
    )
    return isinstance(statement, ast.Return) or returns_name
