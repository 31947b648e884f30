"""What a function of this package needs, to run as a copy in a generated file."""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

PACKAGE = __name__.partition(".")[0]


@cache
def copy_of(helper: Callable[..., Any]) -> tuple[list[str], set[str]]:
    """Its source, after that of the functions and classes that it uses, and the imports of them all."""
    source, module = inspect.getsource(helper), inspect.getmodule(helper)
    assert module is not None
    sources: list[str] = []
    imports: set[str] = set()
    for name in _outer_names(source):
        used = vars(module).get(name)
        if used is not helper and getattr(used, "__module__", "").startswith(PACKAGE):
            more_sources, more_imports = copy_of(used)
            sources += more_sources
            imports |= more_imports
        elif name in _imports(module):
            imports.add(_imports(module)[name])
    return [*sources, source], imports


def _outer_names(source: str) -> list[str]:
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return sorted({name.id for name in names} - own)


@cache
def _imports(module: ModuleType) -> dict[str, str]:
    """For each name that the module imports, a statement that imports only that."""
    statements = {}
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} import" if isinstance(node, ast.ImportFrom) else "import"
            for alias in node.names:
                statements[alias.asname or alias.name] = f"{start} {ast.unparse(alias)}"
    return statements
