"""Passing over code that cannot be followed. All that it could change becomes unknown."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from tfdata_playground.chain_code import calls, methods
from tfdata_playground.chain_code.effects import FETCHING, REFLECTIVE, Effects, effects, only_computes
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.tracking import Names, Tracker, is_from_outside
from tfdata_playground.chain_code.values import (
    Closure,
    Data,
    Library,
    Partial,
    Scope,
    Term,
    Unknown,
    Unread,
    Unreadable,
)

SHARED = "(shared)"
"""In a function's scope: for each name that is global or nonlocal there, the scope that holds it."""


def home_of(name: str, scope: Scope) -> Names:
    """The scope in which the name is found, or else the top one."""
    for names in scope.maps:
        if name in names.get(SHARED, ()):
            return names[SHARED][name]  # type: ignore[no-any-return]
        if name in names:
            return names
    return scope.maps[-1]


def place_for(name: str, scope: Scope) -> Names:
    """The scope in which an assignment binds it."""
    return scope.maps[0].get(SHARED, {}).get(name, scope.maps[0])  # type: ignore[no-any-return]


class Passing:
    def __init__(self, graph: Graph, tracker: Tracker, text_of: Callable[[ast.AST], str]) -> None:
        self._graph, self._tracker, self._text_of = graph, tracker, text_of

    def forget(self, node: ast.stmt | ast.expr, scope: Scope, keeps_datasets: bool = False) -> Unknown:
        """It returns what the code gives. It refuses if that may bind another Dataset or tensor to a name.

        With `keeps_datasets` it does not, and the caller looks after those.
        """
        reached, text = list(self._reached(node, scope)), self._text_of(node)
        if used := next((name for found, _ in reached for name in sorted(found.used & REFLECTIVE)), None):
            raise Unreadable(f"{used} can change anything, and would have to be run.", line=node.lineno)
        is_outside = any(self._uses_outside(found, inner) for found, inner in reached)
        unread = None if is_outside else Unread(node.lineno, text)
        values = [self._value(name, inner) for found, inner in reached for name in sorted(found.used)]
        aliases = tuple(values) if unread else ()
        may_bind = isinstance(node, ast.IfExp | ast.BoolOp) or bool(effects(node).assigned)
        if (
            unread
            and may_bind
            and not (keeps_datasets or isinstance(node, ast.FunctionDef))
            and _builds(reached, values)
        ):
            raise Unreadable(f"{text} may make a Dataset, and would have to be run.", line=node.lineno)
        if any(found.changes_anything for found, _ in reached):
            self._tracker.spoil(tuple(values), Unknown(text, text, unread))
        places = {(id(names := place_for(name, scope)), name): names for name in effects(node).assigned}
        for found, inner in reached:
            places |= {(id(names := home_of(name, inner)), name): names for name in found.shared}
            for name in sorted(found.changed - {""}):
                self._tracker.spoil(self._value(name, inner), Unknown(name, text, unread))
            for name in found.shared | found.changed - found.bound if effects(node).defines else ():
                if not isinstance(self._value(name, inner), Library | Data):
                    self._tracker.give_up(home_of(name, inner), name, Unknown(name, text, unread))
        for (_, name), names in sorted(places.items(), key=lambda place: place[0][1]):
            if not isinstance(names.get(name), Data | Term):
                self._tracker.write(names, name)
                names[name] = Unknown(name, text, unread, aliases)
            elif not (keeps_datasets and names is scope.maps[0]):
                raise Unreadable(
                    f"What becomes of {name} depends on {text}, which would have to be run.", line=node.lineno
                )
        return self._tracker.seen(Unknown(text, text, unread, aliases))  # type: ignore[no-any-return]

    def escaped(self, function: Closure) -> None:
        """It has been handed to code that is not followed."""
        scope = function.scope.new_child(dict(function.defaults))
        self._tracker.new_scope(scope.maps[0])
        self.forget(function.tree, scope)

    def _reached(self, node: ast.AST, scope: Scope) -> Iterator[tuple[Effects, Scope]]:
        """Its own effects, and those of each function that it can call."""
        waiting, known = [(node, scope)], set[Closure]()
        for tree, inner in waiting:
            yield (found := effects(tree)), inner
            self._tracker.scanned += 200 * len(found.used)
            for part in self._tracker.parts([self._value(name, inner) for name in sorted(found.used)]):
                while isinstance(part, Partial):
                    part = part.function
                if isinstance(part, Closure) and part not in known:
                    known.add(part)
                    waiting.append((part.tree, part.scope.new_child(dict(part.defaults))))

    def _uses_outside(self, found: Effects, scope: Scope) -> bool:
        for name in found.used:
            if name not in home_of(name, scope) and name not in calls.UNIMPORTED and name not in found.bound:
                return True
            for part in self._tracker.parts(self._value(name, scope)):
                if isinstance(part, Library) and not only_computes(
                    [*part.name.split("."), *found.attributes]
                ):
                    return True
                if is_from_outside(part) or (isinstance(part, Data) and self._graph.has_stand_in(part)):
                    return True
        return not FETCHING.isdisjoint(found.attributes)

    def _value(self, name: str, scope: Scope) -> Any:
        known = Library(calls.UNIMPORTED[name]) if name in calls.UNIMPORTED else None
        return home_of(name, scope).get(name, known)


def _builds(reached: list[tuple[Effects, Scope]], values: list[Any]) -> bool:
    attributes = {name for found, _ in reached for name in found.attributes}
    has_dataset = any(isinstance(each, Data) for each in values)
    return "Dataset" in attributes or (has_dataset and not attributes.isdisjoint(methods.OF_DATASETS))
