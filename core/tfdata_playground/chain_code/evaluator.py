"""Working out Python's expressions without running them, for a bounded number of steps.

An expression that is not listed here is passed over, and all that it could change becomes unknown.
"""

import ast
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tfdata_playground import words
from tfdata_playground.chain_code import calls, constants, images, methods, terms
from tfdata_playground.chain_code.effects import CHANGE_ARGUMENTS, MUTATING, has, only_computes
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.passing import Passing, home_of, place_for
from tfdata_playground.chain_code.tracking import Snapshot, Tracker, is_from_outside
from tfdata_playground.chain_code.values import (
    MOST_ORIGIN,
    MOST_VALUES,
    Array,
    Call,
    Closure,
    Data,
    Guess,
    Large,
    Library,
    Made,
    Once,
    Partial,
    Scalars,
    Scope,
    Term,
    TooMuch,
    Unknown,
    Unread,
    Unreadable,
    called,
    require_read,
)

MOST_STEPS = 3 * MOST_VALUES
SCANNED_IN_A_STEP = 500
MOST_YIELDS = 1_000
DEEPEST_CALL = 12
YIELDED = "(yielded)"
LOOKING = (
    *(
        "list",
        "tuple",
        "set",
        "dict",
        "iter",
        "next",
        "len",
        "enumerate",
        "zip",
        "sum",
        "sorted",
        "map",
        "filter",
    ),
    *("type", "isinstance", "str", "repr", "islice", "Counter"),
)
"""Given a Dataset, these give its elements or facts about it."""
Node = ast.expr | ast.stmt


class Evaluator(ABC):
    def __init__(self, graph: Graph, text_of: Callable[[ast.AST], str]) -> None:
        self.graph, self.text_of = graph, text_of
        self.names: Scope = ChainMap({"__name__": "__main__"})
        self.tracker = Tracker()
        self.passing = Passing(graph, self.tracker, text_of)
        self.passed_over: list[ast.stmt] = []
        self.used: list[str] = []
        """The top-level names that have been looked up."""
        self.turn: list[str] = []
        """The variables of the loops that are being followed, with their values, as part of a name."""
        self._steps = self._depth = 0

    @abstractmethod
    def body(self, function: ast.FunctionDef, scope: Scope) -> Any:
        """What it returns or yields."""

    @abstractmethod
    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None: ...

    def step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps + self.tracker.scanned // SCANNED_IN_A_STEP > MOST_STEPS:
            raise TooMuch("The code takes too many steps to follow.")

    def bind(self, name: str, value: Any, scope: Scope) -> None:
        names = place_for(name, scope)
        if name not in names or not (
            names[name] is value or (isinstance(value, Library) and names[name] == value)
        ):
            self.tracker.write(names, name)
        if isinstance(value, Unknown):
            value = replace(
                value, name=name, origin=value.origin or (value.name if value.name != name else "")
            )
        names[name] = value
        if names is self.names.maps[0]:
            self.graph.name(value, " ".join([name, *filter(None, self.turn)]))

    def kept(self, node: Node, value: Any) -> Any:
        """A value as it is when it is stored. What an iterator gives then depends on who reads it, and when."""
        if not isinstance(value, Once):
            return value
        mark = self.tracker.mark()
        return self.judged(self._unknown(node, self.tracker.seen(value)), mark, node)

    def spoil(self, node: Node, value: Any, *others: Any, becomes: Any = None) -> None:
        """`node` has changed it, in a way that is not followed and that depends on `others`."""
        text = self.text_of(node)
        is_outside = any(map(is_from_outside, self.tracker.parts([value, *others])))
        unread = None if is_outside else Unread(node.lineno, text)
        self.tracker.spoil(value, self.tracker.seen(Unknown(text, text, unread, (becomes,))))

    def judged(self, value: Any, since: Snapshot, node: Node) -> Any:
        if not isinstance(value, Unknown):
            return value
        if isinstance(value, Large):
            self.tracker.outside += 1
        return self.tracker.judged(value, since, Unread(node.lineno, self.text_of(node)))

    def turns(self, node: ast.expr, over: Any) -> list[Any] | Unknown:
        """What a loop over it gives."""
        if isinstance(over, Term):
            raise Unreadable("A card has no loop over a tensor.")
        if isinstance(over, Data):
            self.graph.shown.append(over)
        try:
            turns = constants.items(over)
        except constants.NOT_CONSTANT:
            mark = self.tracker.mark()
            self._note(self.tracker.seen(over))
            unknown = over if isinstance(over, Unknown) else self._unknown(node)
            return self.judged(replace(unknown, origin=unknown.hint), mark, node)  # type: ignore[no-any-return]
        self.step(len(turns) // 10)
        return turns

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.step()
        mark = self.tracker.mark()
        result = self._value(node, scope)
        self._note(result)
        return self.judged(result, mark, node)

    def _note(self, value: Any) -> None:
        """Count it if it comes from outside the code. An unknown value has been counted by then."""
        if isinstance(value, Data):
            is_outside = self.graph.has_stand_in(value)
        elif isinstance(value, Library):
            is_outside = not only_computes(value.name.split("."))
        else:
            is_outside = not isinstance(value, Unknown) and is_from_outside(value)
        if is_outside:
            self.tracker.outside += 1

    def _value(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.Constant(bytes(content)):
                return content.decode(errors="replace")
            case ast.Constant(value):
                return self._or_unknown(
                    node, lambda: value if value is Ellipsis else constants.bounded(value)
                )
            case ast.Name(name):
                return self._named(name, scope)
            case ast.Attribute(owner, name):
                return self._attribute(node, self.value(owner, scope), name)
            case ast.Call():
                return self._call(node, scope)
            case ast.Lambda():
                return self.closure(node, scope)
            case ast.Subscript(container, index):
                return self._subscript(node, self.value(container, scope), self.value(index, scope))
            case ast.Slice(lower, upper, step):
                return slice(*(bound and self.value(bound, scope) for bound in (lower, upper, step)))
            case ast.Yield(yielded) if YIELDED in scope.maps[0]:
                return scope[YIELDED].append(
                    yielded and self._yielded(self.kept(node, self.value(yielded, scope)))
                )
            case ast.YieldFrom(iterable) if YIELDED in scope.maps[0]:
                turns = self.turns(iterable, self.value(iterable, scope))
                return scope[YIELDED].extend([turns] if isinstance(turns, Unknown) else turns)
            case ast.BinOp() | ast.Compare() | ast.BoolOp() | ast.UnaryOp() | ast.IfExp():
                return self._operator(node, scope)
        try:
            return self._display(node, scope)
        except constants.NOT_CONSTANT:
            return self.passing.forget(node, scope)

    def _yielded(self, value: Any) -> Any:
        """What its reader sees depends on when that looks, if the generator goes on to change it."""
        self.tracker.hold(value)
        return value

    def _operator(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.BinOp(left, op, right):
                return self.operation(node, op, self.value(left, scope), self.value(right, scope))
            case ast.Compare(left, ops, rights) if not any(has(each, ast.Call) for each in rights[1:]):
                values = [self.value(each, scope) for each in (left, *rights)]
                tests = [
                    self.operation(node, op, a, b) for op, a, b in zip(ops, values, values[1:], strict=False)
                ]
                return self._logic(ast.And(), tests)
            case ast.BoolOp(op, operands):
                result = self._logic(op, (self.value(each, scope) for each in operands))
                if isinstance(result, Term) or truth(result) is not None:
                    return result
            case ast.UnaryOp(op, operand):
                return self._unary(node, op, self.value(operand, scope))
            case ast.IfExp(test, body, otherwise):
                condition = self.value(test, scope)
                if isinstance(condition, Term):
                    with self.tracker.later(node.lineno, list(scope.maps[0].values())):
                        return terms.chosen(condition, self.value(body, scope), self.value(otherwise, scope))
                if (holds := truth(condition)) is not None:
                    return self.value(body if holds else otherwise, scope)
        return self.passing.forget(node, scope)

    def _display(self, node: ast.expr, scope: Scope) -> Any:
        """A list, a dict or a text that is written out. It raises one of `NOT_CONSTANT` for anything else."""
        match node:
            case ast.Tuple(items) | ast.List(items):
                found = [self.kept(node, each) for each in self._listed(items, scope)]
                return tuple(found) if isinstance(node, ast.Tuple) else found
            case ast.Dict(keys, items):
                entries: dict[Any, Any] = {}
                for key, item in zip(keys, items, strict=True):
                    name, value = key and self.value(key, scope), self.kept(node, self.value(item, scope))
                    entries |= constants.function(
                        Call("dict", [value if key is None else [(name, value)]], {})
                    )
                self._weigh(entries)
                return entries
            case ast.ListComp(item, loops):
                return [self.kept(node, self.value(item, each)) for each in self._scopes(loops, scope)]
            case ast.GeneratorExp(item, loops):
                with self.tracker.later(node.lineno):
                    return Once(
                        self.kept(node, self.value(item, each)) for each in self._scopes(loops, scope)
                    )
            case ast.DictComp(key, item, loops):
                scopes = self._scopes(loops, scope)
                pairs = [[self.value(key, each), self.kept(node, self.value(item, each))] for each in scopes]
                return constants.function(Call("dict", [pairs], {}))
            case ast.JoinedStr(pieces):
                return constants.bounded("".join(self.value(piece, scope) for piece in pieces))
            case ast.FormattedValue(inner, -1, None) if isinstance(
                found := self.value(inner, scope), Scalars
            ):
                return str(found)
        raise TypeError

    def _named(self, name: str, scope: Scope) -> Any:
        self.used.append(name)
        if name in (names := home_of(name, scope)):
            return self.tracker.load(names, name)
        if name in calls.UNIMPORTED:
            return Library(calls.UNIMPORTED[name])
        self.tracker.missed(names, name)
        return Unknown(name)

    def _subscript(self, node: ast.Subscript, held: Any, key: Any) -> Any:
        if isinstance(held, Term):
            return terms.subscript(held, key)
        is_row = isinstance(held, dict) and any(isinstance(each, Term) for each in held.values())
        if is_row and isinstance(key, str) and key not in held:
            keys = words.listing(list(map(repr, held)))
            raise Unreadable(words.shorten(f"There is no key {key!r}. The keys are {keys}.", 300))
        if isinstance(held, Unknown) and getattr(node.value, "attr", "") == "shape" and key == 0:
            return calls.of_library(self.graph, Call("len", [held], {}))
        return self._or_unknown(node, lambda: constants.subscript(held, _as_index(key)), held)

    def _unknown(self, node: ast.AST, *sources: Any) -> Unknown:
        text = self.text_of(node)
        hints = [
            each.hint if isinstance(each, Unknown) else each[:100]
            for each in sources
            if isinstance(each, Unknown | str)
        ]
        return Unknown(text, " ".join([text, *hints])[:MOST_ORIGIN])

    def _or_unknown(self, node: ast.AST, work: Callable[[], Any], *sources: Any) -> Any:
        try:
            result = work()
        except constants.NOT_CONSTANT:
            return self._unknown(node, *sources)
        self._weigh(result)
        return result

    def _weigh(self, value: Any) -> None:
        """Work on a long list counts for more than one step."""
        if isinstance(value, list | tuple | dict | str | Array):
            self.step((value.values.size if isinstance(value, Array) else len(value)) // 20)

    def _attribute(self, node: ast.expr, owner: Any, name: str) -> Any:
        if isinstance(owner, Library):
            dotted = calls.usual_name(words.shorten(f"{owner.name}.{name}", 200))
            return constants.NUMBERS.get(dotted, Library(dotted))
        if isinstance(owner, Term) and name == "shape":
            return terms.formed("int32(shape({0}))", owner)
        if isinstance(owner, Data) and name == "element_spec":
            self.graph.shown.append(owner)
        if isinstance(owner, Data) and name in methods.OF_DATASETS:
            raise Unreadable(f"{name} is read only where it is called.", line=node.lineno)
        if name in MUTATING and not isinstance(owner, Made):  # the method can be called at any time
            self.spoil(node, owner)
        return self._or_unknown(node, lambda: constants.attribute(owner, name), owner)

    def _listed(self, items: Sequence[ast.expr], scope: Scope) -> list[Any]:
        """It raises TypeError if their number is not known."""
        found: list[Any] = []
        for item in items:
            if not isinstance(item, ast.Starred):
                found.append(self.value(item, scope))
            elif isinstance(turns := self.turns(item.value, self.value(item.value, scope)), list):
                found += turns
            elif turns.unread:
                raise TypeError
            else:
                found.append(turns)
        return found

    def _scopes(
        self, loops: Sequence[ast.comprehension], scope: Scope, is_first: bool = True
    ) -> Iterator[Scope]:
        """A comprehension has one scope for all of its turns."""
        if not loops:
            yield scope
            return
        with self.tracker.later(loops[0].iter.lineno) as later:
            turns = self.turns(loops[0].iter, self.value(loops[0].iter, scope))
        if isinstance(turns, Unknown) or len(turns) > MOST_YIELDS or loops[0].is_async:
            raise TypeError
        if is_first:
            scope = scope.new_child()
            self.tracker.new_scope(scope.maps[0])
        with self.tracker.unchanged(later):
            for item in turns:
                self.assign(loops[0].target, item, scope)
                if all(self._holds(test, scope) for test in loops[0].ifs):
                    yield from self._scopes(loops[1:], scope, is_first=False)

    def _holds(self, test: ast.expr, scope: Scope) -> bool:
        if (holds := truth(self.value(test, scope))) is None:
            raise TypeError
        return holds

    def operation(self, node: ast.AST, op: ast.AST, left: Any, right: Any) -> Any:
        if isinstance(op, ast.Is | ast.IsNot) and (left is None or right is None):
            unknown = isinstance(left, Unknown) or isinstance(right, Unknown)
            return self._unknown(node) if unknown else (left is right) == isinstance(op, ast.Is)
        if isinstance(left, Term) or isinstance(right, Term):
            return terms.operation(op, left, right)
        self._weigh(left)
        self._weigh(right)
        return self._or_unknown(node, lambda: constants.binary(op, left, right), left, right)

    def _logic(self, op: ast.boolop, operands: Iterable[Any]) -> Any:
        remaining = iter(operands)
        result = next(remaining)
        while isinstance(result, Term) or truth(result) == isinstance(op, ast.And):
            following = next(remaining, remaining)
            if following is remaining:
                break
            result = terms.operation(op, result, following) if isinstance(result, Term) else following
        return result

    def _unary(self, node: ast.AST, op: ast.unaryop, operand: Any) -> Any:
        if isinstance(operand, Term):
            return terms.unary(op, operand)
        if isinstance(op, ast.USub | ast.UAdd) and isinstance(operand, int | float | Array | Guess):
            return self.operation(node, ast.Mult(), operand, -1 if isinstance(op, ast.USub) else 1)
        holds = truth(operand) if isinstance(op, ast.Not) else None
        return self._unknown(node) if holds is None else not holds

    def closure(self, tree: ast.FunctionDef | ast.Lambda, scope: Scope) -> Closure:
        positional = [*tree.args.posonlyargs, *tree.args.args]
        written = [
            *zip(positional[::-1], tree.args.defaults[::-1], strict=False),
            *zip(tree.args.kwonlyargs, tree.args.kw_defaults, strict=True),
        ]
        return Closure(
            tree,
            {arg.arg: self.kept(tree, self.value(default, scope)) for arg, default in written if default},
            scope,
        )

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        is_method = isinstance(node.func, ast.Attribute)
        function = self.value(node.func.value if isinstance(node.func, ast.Attribute) else node.func, scope)
        name = getattr(node.func, "attr", None) or called(function)
        if is_method and isinstance(function, Library):
            function, is_method = self._attribute(node.func, function, name), False
            self._note(function)
        try:
            call = Call(name, self._listed(node.args, scope), self._keywords(node, scope), self.text_of(node))
        except TypeError:
            return self._unknown_arguments(node, function, scope)
        for each in (function, *call.args):
            self._weigh(each)
        self._require_read(function, call)
        if is_method and isinstance(function, list | dict) and name in MUTATING:
            self.tracker.write(function)
        line, outer_line = node.func.end_lineno or node.lineno, self.graph.line
        if not self.graph.mapping:
            self.graph.line, self.graph.turn = line, " ".join(filter(None, self.turn))
        try:
            result = calls.of_method(self.graph, function, call) if is_method else self.invoke(function, call)
            if isinstance(result, Unknown) and (is_method or not isinstance(function, Closure)):
                self.not_followed(node, function, call)
        except Unreadable as reason:
            reason.line = reason.line or line
            raise
        if self.graph.mapping:
            self.graph.line = outer_line
        self._weigh(result)
        return result

    def _keywords(self, node: ast.Call, scope: Scope) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            if not keyword.arg and not isinstance(value, dict):
                raise TypeError
            found |= {keyword.arg: value} if keyword.arg else {str(key): each for key, each in value.items()}
        return found

    def _unknown_arguments(self, node: ast.Call, function: Any, scope: Scope) -> Unknown:
        if isinstance(function, Data | Term):
            raise Unreadable(f"The arguments of {self.text_of(node)} are not known.", line=node.lineno)
        return self.passing.forget(node, scope)

    def _require_read(self, function: Any, call: Call) -> None:
        """Where a call makes a Dataset or works on its tensors."""
        given = self.tracker.parts([function, *call.args, *call.kwargs.values()])
        is_source = isinstance(function, Library) and calls.SOURCE_NAMES.fullmatch(function.name)
        on_tensors = isinstance(function, Unknown) and any(isinstance(each, Term) for each in given)
        on_data = isinstance(function, Data) and call.name not in methods.READING
        if (is_source or on_tensors or on_data) and not any(
            map(is_from_outside, given[1:] if is_source else ())
        ):
            for each in given:
                require_read(each)

    def not_followed(self, node: ast.expr, function: Any, call: Call) -> None:
        """What a call whose result is not known may have changed."""
        given = [*call.args, *call.kwargs.values()]
        is_own = (
            _may_give_dataset(function)
            if isinstance(function, Library)
            else getattr(function, "unread", None)
        )
        for each in self.tracker.parts([function, *given]):
            if isinstance(each, Data) and is_own:
                raise Unreadable(f"{call.text} may make a Dataset, and would have to be run.")
            while isinstance(each, Partial):
                each = each.function
            if isinstance(each, Closure):
                self.passing.escaped(each)
        if isinstance(function, Library):
            parts = function.name.split(".")
            is_method = parts[0] in ("list", "dict") and parts[-1] in MUTATING
            if (
                "out" in call.kwargs
                or is_method
                or (parts[0] != "tf" and not CHANGE_ARGUMENTS.isdisjoint(parts))
            ):
                self.spoil(node, given)
        elif call.name in MUTATING or isinstance(function, Partial) or getattr(function, "unread", None):
            changes_itself = call.name in MUTATING or not isinstance(function, Unknown)
            self.spoil(node, [function, *given] if changes_itself else given, *getattr(function, "args", ()))

    def invoke_later(self, function: Any, call: Call) -> Any:
        with self.tracker.later(self.graph.line, call.args) as later:
            result = self.invoke(function, call)
        self.tracker.waiting.append(later)
        return result

    def invoke(self, function: Any, call: Call) -> Any:
        self.step()
        if self._depth >= DEEPEST_CALL:
            raise TooMuch("Its functions call one another too deeply to follow.")
        self._depth += 1
        try:
            return self._invoked(function, call)
        finally:
            self._depth -= 1

    def _invoked(self, function: Any, call: Call) -> Any:
        match function:
            case Closure():
                return self._returned(function, call)
            case Partial(inner, args, kwargs):
                return self.invoke(inner, Call(called(inner), [*args, *call.args], {**kwargs, **call.kwargs}))
            case Library(name):
                return calls.of_library(self.graph, Call(name, call.args, call.kwargs, call.text))
            case Unknown():
                return calls.of_unknown(self.graph, function, call)
            case Made() if any(isinstance(each, Term) for each in call.args):
                return images.layer(self.graph, function, call)
        return calls.unknown_result(call)

    def _returned(self, function: Closure, call: Call) -> Any:
        tree = function.tree
        given = {name: self.kept(tree, value) for name, value in _parameters(function, call).items()}
        self.tracker.new_scope(given)
        self.tracker.hold(list(function.defaults.values()), everywhere=True)
        scope = function.scope.new_child(given)
        return self.value(tree.body, scope) if isinstance(tree, ast.Lambda) else self.body(tree, scope)


def _parameters(function: Closure, call: Call) -> dict[str, Any]:
    signature = function.tree.args
    names = [arg.arg for arg in (*signature.posonlyargs, *signature.args)]
    every = [*names, *(arg.arg for arg in signature.kwonlyargs)]
    given = {**function.defaults, **dict(zip(names, call.args, strict=False))}
    given |= {name: value for name, value in call.kwargs.items() if name in every}
    others = {name: value for name, value in call.kwargs.items() if name not in every}
    if (len(call.args) > len(names) and not signature.vararg) or given.keys() != set(every):
        takes = words.count(len(names), "argument")
        raise Unreadable(
            f"{function.name} takes {takes}, and gets {len(call.args)}.",
            needs_python=False,
        )
    if others and not signature.kwarg and others.keys() != {"training"}:
        raise Unreadable(f"{function.name} has no argument {min(others)}.", needs_python=False)
    rest = {signature.vararg: tuple(call.args[len(names) :]), signature.kwarg: others}
    return given | {arg.arg: value for arg, value in rest.items() if arg}


def _may_give_dataset(function: Library) -> bool:
    parts = function.name.split(".")
    return only_computes(parts) and parts[0] not in ("np", "tf") and parts[-1] not in LOOKING


def _as_index(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(
            None if isinstance(each, Library) and each.name.endswith("newaxis") else each for each in key
        )
    return key


def truth(value: Any) -> bool | None:
    """`None` if it is not known."""
    if isinstance(value, Once):
        return None
    if isinstance(value, Scalars | list | tuple | dict):
        return bool(value)
    return True if isinstance(value, Closure | Made | Data | Partial) else None
