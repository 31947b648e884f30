"""What code that is not followed could change, told from its text."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
MUTATING = frozenset(
    {
        "append",
        "extend",
        "insert",
        "pop",
        "popitem",
        "remove",
        "clear",
        "sort",
        "reverse",
        "update",
        "setdefault",
    }
    | {
        "fill",
        "put",
        "resize",
        "partition",
        "flat",
        "shuffle",
        "__setitem__",
        "__delitem__",
        "__iadd__",
        "__imul__",
    }
)
"""The methods by which a list, a dict or an array changes."""
CHANGE_ARGUMENTS = frozenset(
    {
        "heapq",
        "bisect",
        "operator",
        "getattr",
        "shuffle",
        "copyto",
        "put",
        "putmask",
        "place",
        "fill_diagonal",
        "at",
    }
)
"""The modules and functions of Python and NumPy that change what they are given."""
REFLECTIVE = frozenset({"exec", "eval", "globals", "locals", "vars", "setattr", "delattr", "__import__"})
BUILT_IN = frozenset(name for name in dir(builtins) if not name.startswith("_")) | REFLECTIVE
COMPUTING = (
    (BUILT_IN - {"open", "input"})
    | {
        "np",
        "tf",
        "math",
        "itertools",
        "functools",
        "operator",
        "collections",
        "statistics",
        "copy",
        "string",
    }
    | {"heapq", "bisect", "contextlib", "dataclasses", "types", "typing", "enum", "fractions", "re"}
)
"""The modules and functions that work only on what they are given."""
FETCHING = frozenset(
    {"random", "io", "load", "loadtxt", "genfromtxt", "fromfile", "memmap", "keras", "distribute", "config"}
)
"""Their parts that do not."""


def only_computes(dotted: Iterable[str]) -> bool:
    root, *rest = dotted
    return root in COMPUTING and FETCHING.isdisjoint(rest)


@dataclass
class Effects:
    assigned: set[str] = field(default_factory=set)
    """In the scope that the code stands in."""
    shared: set[str] = field(default_factory=set)
    """Declared global or nonlocal."""
    used: set[str] = field(default_factory=set)
    bound: set[str] = field(default_factory=set)
    """Anywhere in it, other than by an operator such as `+=`."""
    changed: set[str] = field(default_factory=set)
    """The names whose values may change in place."""
    attributes: set[str] = field(default_factory=set)
    defines: bool = False
    """Whether it has a function, which may be called at any later time."""

    @property
    def changes_anything(self) -> bool:
        """Whether what it changes may be another name for any value that it can reach."""
        by_library = not CHANGE_ARGUMENTS.isdisjoint(self.used | self.attributes)
        return by_library or not self.changed.isdisjoint(self.bound | {""})


@lru_cache(256)
def effects(tree: ast.AST) -> Effects:
    found = Effects(assigned={name for node in own_nodes(tree) for name in _bound_by(node)})
    added_to = {id(node.target) for node in ast.walk(tree) if isinstance(node, ast.AugAssign)}
    for node in ast.walk(tree):
        found.bound.update(() if id(node) in added_to else _bound_by(node))
        found.defines |= isinstance(node, Function)
        match node:
            case ast.Global(names) | ast.Nonlocal(names):
                found.shared.update(names)
            case ast.Name(name):
                found.used.add(name)
            case ast.AugAssign(target):
                found.changed.add(_root(target))
            case ast.Subscript(owner, _, ast.Store() | ast.Del()) | ast.Attribute(
                owner, _, ast.Store() | ast.Del()
            ):
                found.changed.add(_root(owner))
            case ast.Attribute(owner, name):
                found.attributes.add(name)
                found.changed.update([_root(owner)] if name in MUTATING else [])
            case ast.keyword("out"):
                found.changed.add("")
    return found


def own_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """It and all in it, but for the insides of its functions and classes, and the variables of its comprehensions."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]
        elif not isinstance(node, Function | ast.ClassDef):
            waiting += ast.iter_child_nodes(node)


@lru_cache(256)
def has(tree: ast.AST, *kinds: type[ast.AST]) -> bool:
    return any(isinstance(node, kinds) for node in own_nodes(tree))


def yields(function: ast.FunctionDef) -> bool:
    return any(has(statement, ast.Yield, ast.YieldFrom) for statement in function.body)


def leaves_loop(statement: ast.AST) -> bool:
    """Whether it has a `break` or a `continue` of the loop that it stands in."""
    if isinstance(statement, ast.For | ast.While):
        return any(map(leaves_loop, statement.orelse))
    inner = (node for node in ast.iter_child_nodes(statement) if not isinstance(node, ast.expr))
    return isinstance(statement, ast.Break | ast.Continue) or any(map(leaves_loop, inner))


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
            return [name]
        case ast.alias(name, other):
            return [other or name.partition(".")[0]]
        case ast.MatchMapping(rest=str(name)):
            return [name]
    given = getattr(node, "name", None)  # of a function, a class, an exception or a pattern
    return [given] if isinstance(given, str) else []


def _root(node: ast.expr) -> str:
    """The name that it starts with. Empty if it starts with a call or the like."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
