"""The Python behind a traced function: what it can reach, and running it with its source changed."""

import ast
import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

from tfdata_playground.changes import Rewrite
from tfdata_playground.engine.source.frames import is_converted, is_users
from tfdata_playground.engine.source.source_text import SourceText, remember, source_of
from tfdata_playground.errors import PlaygroundError

MOST_OBJECTS = 500
LONGEST_COLLECTION = 50
Node = TypeVar("Node", bound=ast.expr)


@dataclass
class Reach:
    """Found by following names, so it holds more than a call will use."""

    functions: list[FunctionType] = field(default_factory=list)
    """The user's own."""
    objects: list[Any] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    """The global names and attributes that `functions` mention."""

    def written(self, kind: type[Node]) -> list[tuple[str, SourceText, Node]]:
        """Each expression of this kind in `functions`, with its file."""
        found = []
        for function in self.functions:
            filename, codes = function.__code__.co_filename, _nested(function.__code__)
            ends = {(line, column) for code in codes for _, line, _, column in code.co_positions()}
            if source := source_of(filename):
                nodes = (node for node in ast.walk(source.tree) if isinstance(node, kind))
                found += [(filename, source, n) for n in nodes if (n.end_lineno, n.end_col_offset) in ends]
        return list(dict.fromkeys(found))


def reach(start: Callable[..., Any]) -> Reach:
    found, seen = Reach(), set[int]()
    pending: list[tuple[Any, set[str]]] = [(start, set())]
    while pending and len(seen) < MOST_OBJECTS:
        item, names = pending.pop(0)
        if id(item) not in seen or isinstance(item, ModuleType):
            seen.add(id(item))
            found.objects.append(item)
            if isinstance(item, FunctionType) and is_users(item.__code__.co_filename):
                names = {name for code in _nested(item.__code__) for name in code.co_names}
                found.functions.append(item)
                found.names |= names
            pending += [(inner, names) for inner in _held(item, names) if id(inner) not in seen]
    return found


def _held(item: Any, names: set[str]) -> list[Any]:
    """What `item` gives code that mentions `names`."""
    if isinstance(item, FunctionType):
        cells = [cell.cell_contents for cell in item.__closure__ or () if "empty" not in repr(cell)[-8:]]
        if is_converted(item.__code__.co_filename):  # a lambda inside a reader's function
            names = {name for code in _nested(item.__code__) for name in code.co_names}
        elif not is_users(item.__code__.co_filename):
            return [item.__wrapped__] if hasattr(item, "__wrapped__") else []
        used = [item.__globals__[name] for name in sorted(names & item.__globals__.keys())]
        return [*cells, *used, *(item.__defaults__ or ())]
    if inspect.ismethod(item):
        return [item.__func__, item.__self__]
    if isinstance(item, functools.partial):
        return [item.func, *item.args, *item.keywords.values()]
    if isinstance(item, ModuleType):
        own = is_users(getattr(item, "__file__", None) or "<frozen")
        return [vars(item)[name] for name in sorted(names & vars(item).keys())] if own else []
    if isinstance(item, list | tuple | dict):
        return (
            list(item.values() if isinstance(item, dict) else item) if len(item) <= LONGEST_COLLECTION else []
        )
    attributes = getattr(item, "__dict__", {})
    methods = [
        v
        for v in vars(type(item)).values()
        if isinstance(v, FunctionType) and is_users(v.__code__.co_filename)
    ]
    inner = [attributes[name] for name in ("_layers", "_python_function") if name in attributes]
    return [*methods, *inner, *(list(attributes.values()) if methods else [])]


def _nested(code: CodeType) -> list[CodeType]:
    return [
        code,
        *(inner for const in code.co_consts if isinstance(const, CodeType) for inner in _nested(const)),
    ]


@contextlib.contextmanager
def rewritten(function: Callable[..., Any], rewrites: Sequence[Rewrite]) -> Iterator[None]:
    """While this holds, `function` and its helpers have the changed code. The script is not run again."""
    with contextlib.ExitStack() as undo:
        for filename in {rewrite.file for rewrite in rewrites}:
            new_codes = _recompiled(filename, tuple(r for r in rewrites if r.file == filename))
            for helper in reach(function).functions:
                old = helper.__code__
                if old.co_filename == filename and (new := new_codes.get(_identity(old))):
                    if new.co_freevars != old.co_freevars:
                        raise PlaygroundError("the change needs a name that the function does not hold.")
                    undo.callback(setattr, helper, "__code__", old)
                    helper.__code__ = new
        yield


@functools.lru_cache(maxsize=16)
def _recompiled(filename: str, rewrites: tuple[Rewrite, ...]) -> dict[object, CodeType]:
    source = source_of(filename)
    assert source is not None
    text, name = (
        source.spliced((r.start, r.end, r.text) for r in rewrites),
        f"{filename}.{abs(hash(rewrites))}.py",
    )
    remember(name, text)
    old, new = _nested(compile(source.text, filename, "exec")), _nested(compile(text, name, "exec"))
    return dict(zip(map(_identity, old), new, strict=True))


def _identity(code: CodeType) -> object:
    return code.co_name, tuple(code.co_positions())
