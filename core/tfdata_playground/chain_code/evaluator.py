"""Following Python's statements and expressions without running them, for a bounded number of steps."""

import ast
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tfdata_playground import words
from tfdata_playground.chain_code import calls, constants, images, terms
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.values import (
    MOST_ORIGIN,
    MOST_VALUES,
    Array,
    Call,
    Closure,
    Data,
    Guess,
    Library,
    Made,
    Partial,
    Scalars,
    Scope,
    Term,
    TooMuch,
    Unknown,
    Unreadable,
    called,
)

MOST_STEPS = 3 * MOST_VALUES
MOST_TURNS, MOST_YIELDS = 64, 1_000
"""A longer loop is followed once, with its variable unknown."""
DEEPEST_CALL = 12
YIELDED = "(yielded)"


@dataclass(frozen=True)
class Jump:
    """Out of a block: by `return`, `break` or `continue`."""

    by: type[ast.stmt]
    value: Any = None


class Evaluator:
    def __init__(self, graph: Graph, text_of: Callable[[ast.AST], str]) -> None:
        self.graph, self.text_of = graph, text_of
        self.names: Scope = ChainMap({"__name__": "__main__"})
        self.passed_over: list[ast.stmt] = []
        self.used: list[str] = []
        """The top-level names that have been looked up."""
        self.turn: list[str] = []
        """The variables of the loops that are being followed, with their values, as part of a name."""
        self._steps = self._depth = 0

    def block(self, statements: Sequence[ast.stmt], scope: Scope) -> Jump | None:
        for number, statement in enumerate(statements):
            self._step()
            if isinstance(statement, ast.If):
                test = self.value(statement.test, scope)
                if isinstance(test, Term):
                    return self._either(test, statement, statements[number + 1 :], scope)
                jump = self._branch(test, statement, scope)
            else:
                jump = self._statement(statement, scope)
            if jump:
                return jump
        return None

    def _step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps > MOST_STEPS:
            raise TooMuch("The code takes too many steps to follow.")

    def _statement(self, statement: ast.stmt, scope: Scope) -> Jump | None:
        match statement:
            case ast.Assign(targets, expression):
                value = self.value(expression, scope)
                for target in targets:
                    self.assign(target, value, scope)
            case ast.AnnAssign(target, _, annotated):
                if annotated:
                    self.assign(target, self.value(annotated, scope), scope)
            case ast.AugAssign(target, op, expression):
                operands = self.value(target, scope), self.value(expression, scope)
                self.assign(target, self._operation(statement, op, *operands), scope)
            case ast.Expr(expression):
                self._discarded(statement, self.value(expression, scope))
            case ast.Return(returned):
                return Jump(ast.Return, returned and self.value(returned, scope))
            case ast.Break() | ast.Continue():
                return Jump(type(statement))
            case ast.FunctionDef(name):
                scope[name] = self._closure(statement, scope)
            case ast.Import() | ast.ImportFrom():
                self._import(statement, scope)
            case ast.For():
                return self._loop(statement, scope)
            case ast.With(items, body):
                for item in items:
                    opened = self.value(item.context_expr, scope)
                    if item.optional_vars:
                        self.assign(item.optional_vars, opened, scope)
                return self.block(body, scope)
            case ast.Try(body, _, otherwise, last):
                return self.block([*body, *otherwise, *last], scope)
            case ast.Pass() | ast.Global():
                pass
            case _:
                self._pass_over(statement, scope)
        return None

    def _discarded(self, statement: ast.Expr, value: Any) -> None:
        if isinstance(value, Data) and isinstance(statement.value, ast.Call):
            self.graph.remark("The result is not kept, so the Dataset that it is called on stays as it was.")
        if isinstance(value, Data):
            self.graph.shown.append(value)
        elif isinstance(value, Unknown) and isinstance(statement.value, ast.Call):
            self.passed_over += [statement] * (
                getattr(statement.value.func, "id", "") not in ("list", "next", "len")
            )

    def _pass_over(self, statement: ast.stmt, scope: Scope) -> None:
        changed = _changed_names(statement)
        self._step(len(changed))
        if held := [
            name
            for name in changed
            if isinstance(scope.get(name), Term) or (changed[name] and isinstance(scope.get(name), Data))
        ]:
            line = self.text_of(statement)
            raise Unreadable(
                f"What becomes of {held[0]} depends on {line}, which would have to be run.",
                line=statement.lineno,
            )
        self.passed_over.append(statement)
        self._forget(statement, scope)

    def _forget(self, statement: ast.stmt, scope: Scope) -> None:
        for name, assigned in _changed_names(statement).items():
            held = scope.get(name)
            if (assigned and not isinstance(held, Data | Term)) or (
                isinstance(held, list | dict) and name != YIELDED
            ):
                scope[name] = Unknown(name, self.text_of(statement))
        if YIELDED in scope.maps[0] and _yields(statement):
            scope[YIELDED].append(Unknown(YIELDED, self.text_of(statement)))

    def _branch(self, test: Any, statement: ast.If, scope: Scope) -> Jump | None:
        truth = _truth(test)
        if truth is None:
            if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
                raise Unreadable(
                    f"What is returned depends on {self.text_of(statement.test)}, which is not known.",
                    line=statement.lineno,
                )
            self._pass_over(statement, scope)
            return None
        return self.block(statement.body if truth else statement.orelse, scope)

    def _either(self, test: Term, statement: ast.If, rest: Sequence[ast.stmt], scope: Scope) -> Jump:
        """Both ways are followed to the function's end."""
        ends = [self.block([*way, *rest], scope.copy()) for way in (statement.body, statement.orelse)]
        if not all(end and end.by is ast.Return for end in ends):
            raise Unreadable("Each way through an if on a tensor has to end in a return.")
        return Jump(ast.Return, terms.chosen(test, *(end and end.value for end in ends)))

    def _import(self, statement: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in statement.names:
            if isinstance(statement, ast.ImportFrom):
                name, dotted = alias.asname or alias.name, f"{statement.module}.{alias.name}"
            else:
                name = alias.asname or alias.name.partition(".")[0]
                dotted = alias.name if alias.asname else name
            dotted = calls.usual_name(dotted)
            known = dotted.partition(".")[0] in (*calls.UNIMPORTED.values(), "tqdm") or isinstance(
                statement, ast.Import
            )
            scope[name] = Library(dotted) if known else Unknown(name)

    def _turns(self, iterable: ast.expr, scope: Scope) -> list[Any] | Unknown:
        over = self.value(iterable, scope)
        if isinstance(over, Term):
            raise Unreadable("A card has no loop over a tensor.")
        if isinstance(over, Data):
            self.graph.shown.append(over)
        try:
            turns = constants.items(over)
        except constants.NOT_CONSTANT:
            return Unknown(
                self.text_of(iterable), over.hint if isinstance(over, Unknown) else self.text_of(iterable)
            )
        self._step(len(turns) // 10)
        return turns

    def _loop(self, loop: ast.For, scope: Scope) -> Jump | None:
        turns = self._turns(loop.iter, scope)
        if isinstance(turns, Unknown) or len(turns) > (MOST_YIELDS if YIELDED in scope else MOST_TURNS):
            before = {name: scope.get(name) for name in _changed_names(loop)}
            self.assign(
                loop.target, turns if isinstance(turns, Unknown) else Unknown("", self.text_of(loop)), scope
            )
            jump = self.block(loop.body, scope)
            if held := [
                name
                for name, old in before.items()
                if isinstance(old, Data | Term) and scope[name] is not old
            ]:
                raise Unreadable(
                    f"What becomes of {held[0]} depends on a loop that would have to be run.",
                    line=loop.lineno,
                )
            self._forget(loop, scope)
            return jump if jump and jump.by is ast.Return else None
        for item in turns:
            self.assign(loop.target, item, scope)
            first = item[0] if isinstance(item, tuple) and item else item
            named = isinstance(loop.target, ast.Name) and not isinstance(first, str)
            self.turn.append(
                f"{self.text_of(loop.target) * named} {first}" if isinstance(first, Scalars) else ""
            )
            try:
                jump = self.block(loop.body, scope)
            finally:
                self.turn.pop()
            if jump and jump.by is not ast.Continue:
                return jump if jump.by is ast.Return else None
        return self.block(loop.orelse, scope)

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        self._step()
        match target:
            case ast.Name(name):
                scope[name] = (
                    Unknown(name, value.origin or value.name) if isinstance(value, Unknown) else value
                )
                if scope.maps[0] is self.names.maps[0]:
                    self.graph.name(value, " ".join([name, *self.turn]))
            case ast.Tuple(targets) | ast.List(targets):
                for inner, item in zip(targets, self._unpacked(value, targets), strict=True):
                    self.assign(inner.value if isinstance(inner, ast.Starred) else inner, item, scope)
            case ast.Subscript(container, index):
                held, key = self.value(container, scope), self.value(index, scope)
                if isinstance(held, dict) and isinstance(key, Scalars):
                    held[key] = value
                    self.graph.name({key: value}, "")
                elif isinstance(held, list) and isinstance(key, int) and -len(held) <= key < len(held):
                    held[key] = value
                elif isinstance(container, ast.Name):
                    scope[container.id] = Unknown(container.id, getattr(held, "origin", self.text_of(target)))
            case ast.Attribute():
                root, *path = self.text_of(target).split(".")
                if isinstance(options := scope.get(root), Made):
                    options.kwargs[".".join(path)] = value

    def _unpacked(self, value: Any, targets: Sequence[ast.expr]) -> list[Any]:
        star = next((n for n, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
        if isinstance(value, Term) and star is None:
            return [terms.subscript(value, number) for number in range(len(targets))]
        try:
            found = constants.items(value)
        except constants.NOT_CONSTANT:
            return [value if isinstance(value, Unknown) else Unknown(called(value), "unpacked")] * len(
                targets
            )
        if star is not None and len(found) >= len(targets) - 1:
            end = len(found) - (len(targets) - star - 1)
            found = [*found[:star], found[star:end], *found[end:]]
        if len(found) != len(targets):
            raise Unreadable(
                f"{words.count(len(found), 'value')} cannot be unpacked into {len(targets)} names.",
                needs_python=False,
            )
        return found

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self._step()
        match node:
            case ast.Constant(bytes(content)):
                return content.decode(errors="replace")
            case ast.Constant(value):
                return self._or_unknown(
                    node, lambda: value if value is Ellipsis else constants.bounded(value)
                )
            case ast.Name(name):
                self.used.append(name)
                if name in scope:
                    return scope[name]
                return Library(calls.UNIMPORTED[name]) if name in calls.UNIMPORTED else Unknown(name)
            case ast.Attribute(owner, name):
                return self._attribute(node, self.value(owner, scope), name)
            case ast.Call():
                return self._call(node, scope)
            case ast.Lambda():
                return self._closure(node, scope)
            case ast.Tuple(items):
                return tuple(self._listed(items, scope))
            case ast.List(items):
                return self._listed(items, scope)
            case ast.Dict():
                return self._dict(node, scope)
            case ast.Subscript(container, index):
                held, key = self.value(container, scope), self.value(index, scope)
                if isinstance(held, Term):
                    return terms.subscript(held, key)
                if (
                    isinstance(held, dict)
                    and isinstance(key, str)
                    and key not in held
                    and any(isinstance(v, Term) for v in held.values())
                ):
                    raise Unreadable(
                        words.shorten(
                            f"There is no key {key!r}. The keys are {words.listing(list(map(repr, held)))}.",
                            300,
                        )
                    )
                if (
                    isinstance(held, Unknown)
                    and node.value.__class__ is ast.Attribute
                    and getattr(node.value, "attr", "") == "shape"
                    and key == 0
                ):
                    return calls.of_library(self.graph, Call("len", [held], {}))
                return self._or_unknown(node, lambda: constants.subscript(held, _as_index(key)), held)
            case ast.Slice(lower, upper, step):
                return slice(*(bound and self.value(bound, scope) for bound in (lower, upper, step)))
            case ast.BinOp(left, op, right):
                return self._operation(node, op, self.value(left, scope), self.value(right, scope))
            case ast.Compare(left, ops, rights):
                values = [self.value(each, scope) for each in (left, *rights)]
                tests = [
                    self._operation(node, op, a, b) for op, a, b in zip(ops, values, values[1:], strict=False)
                ]
                return self._logic(node, ast.And(), tests)
            case ast.BoolOp(op, operands):
                return self._logic(node, op, (self.value(each, scope) for each in operands))
            case ast.UnaryOp(op, operand):
                return self._unary(node, op, self.value(operand, scope))
            case ast.IfExp(test, body, otherwise):
                condition = self.value(test, scope)
                if isinstance(condition, Term):
                    return terms.chosen(condition, self.value(body, scope), self.value(otherwise, scope))
                if (truth := _truth(condition)) is not None:
                    return self.value(body if truth else otherwise, scope)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self._or_unknown(
                    node, lambda: [self.value(item, each) for each in self._scopes(loops, scope)]
                )
            case ast.DictComp(key, item, loops):
                pairs = (
                    [self.value(key, each), self.value(item, each)] for each in self._scopes(loops, scope)
                )
                return self._or_unknown(node, lambda: constants.function(Call("dict", [list(pairs)], {})))
            case ast.JoinedStr(pieces):
                found = [
                    self.value(piece.value if isinstance(piece, ast.FormattedValue) else piece, scope)
                    for piece in pieces
                ]
                if all(isinstance(each, Scalars) for each in found) and not any(
                    getattr(p, "format_spec", None) for p in pieces
                ):
                    return self._or_unknown(node, lambda: constants.bounded("".join(map(str, found))))
            case ast.Yield(yielded) if YIELDED in scope:
                scope[YIELDED].append(yielded and self.value(yielded, scope))
                return None
            case ast.YieldFrom(iterable) if YIELDED in scope:
                turns = self._turns(iterable, scope)
                scope[YIELDED].extend([turns] if isinstance(turns, Unknown) else turns)
                return None
        return self._unknown(node)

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
            self._step((value.values.size if isinstance(value, Array) else len(value)) // 20)

    def _attribute(self, node: ast.expr, owner: Any, name: str) -> Any:
        if isinstance(owner, Library):
            return Library(calls.usual_name(words.shorten(f"{owner.name}.{name}", 200)))
        if isinstance(owner, Term) and name == "shape":
            return terms.formed("int32(shape({0}))", owner)
        if isinstance(owner, Data) and name == "element_spec":
            self.graph.shown.append(owner)
        return self._or_unknown(node, lambda: constants.attribute(owner, name), owner)

    def _listed(self, items: Sequence[ast.expr], scope: Scope) -> list[Any]:
        found: list[Any] = []
        for item in items:
            if isinstance(item, ast.Starred):
                turns = self._turns(item.value, scope)
                found += [turns] if isinstance(turns, Unknown) else turns
            else:
                found.append(self.value(item, scope))
        return found

    def _dict(self, node: ast.Dict, scope: Scope) -> Any:
        found: dict[Any, Any] = {}
        for key, item in zip(node.keys, node.values, strict=True):
            name, value = key and self.value(key, scope), self.value(item, scope)
            if key is None and isinstance(value, dict):
                found |= value
            elif key is None or not isinstance(name, Scalars):
                return self._unknown(node)
            else:
                found[name] = value
        self._weigh(found)
        return found

    def _scopes(self, loops: Sequence[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        if not loops:
            yield scope
            return
        turns = self._turns(loops[0].iter, scope)
        if isinstance(turns, Unknown) or len(turns) > MOST_YIELDS:
            raise TypeError
        for item in turns:
            inner = scope.new_child()
            self.assign(loops[0].target, item, inner)
            tests = [_truth(self.value(test, inner)) for test in loops[0].ifs]
            if None in tests:
                raise TypeError
            if all(tests):
                yield from self._scopes(loops[1:], inner)

    def _operation(self, node: ast.AST, op: ast.AST, left: Any, right: Any) -> Any:
        if isinstance(op, ast.Is | ast.IsNot) and (left is None or right is None):
            unknown = isinstance(left, Unknown) or isinstance(right, Unknown)
            return self._unknown(node) if unknown else (left is right) == isinstance(op, ast.Is)
        if isinstance(left, Term) or isinstance(right, Term):
            return terms.operation(op, left, right)
        self._weigh(left)
        self._weigh(right)
        return self._or_unknown(node, lambda: constants.binary(op, left, right), left, right)

    def _logic(self, node: ast.AST, op: ast.boolop, operands: Iterable[Any]) -> Any:
        remaining = iter(operands)
        result = next(remaining)
        while isinstance(result, Term) or _truth(result) == isinstance(op, ast.And):
            following = next(remaining, remaining)
            if following is remaining:
                break
            result = terms.operation(op, result, following) if isinstance(result, Term) else following
        return result

    def _unary(self, node: ast.AST, op: ast.unaryop, operand: Any) -> Any:
        if isinstance(op, ast.UAdd):
            return operand
        if isinstance(operand, Term):
            return terms.formed("(-{0})" if isinstance(op, ast.USub) else "(not {0})", operand)
        if isinstance(op, ast.USub) and isinstance(operand, int | float | Array | Guess):
            return self._operation(node, ast.Mult(), operand, -1)
        truth = _truth(operand) if isinstance(op, ast.Not) else None
        return self._unknown(node) if truth is None else not truth

    def _closure(self, tree: ast.FunctionDef | ast.Lambda, scope: Scope) -> Closure:
        positional = [*tree.args.posonlyargs, *tree.args.args]
        written = [
            *zip(positional[::-1], tree.args.defaults[::-1], strict=False),
            *zip(tree.args.kwonlyargs, tree.args.kw_defaults, strict=True),
        ]
        return Closure(
            tree, {arg.arg: self.value(default, scope) for arg, default in written if default}, scope
        )

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        is_method = isinstance(node.func, ast.Attribute)
        function = self.value(node.func.value if isinstance(node.func, ast.Attribute) else node.func, scope)
        name = getattr(node.func, "attr", None) or called(function)
        if is_method and isinstance(function, Library):
            function, is_method = self._attribute(node.func, function, name), False
        args, kwargs = self._listed(node.args, scope), dict[str, Any]()
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            if not keyword.arg and not isinstance(value, dict):
                return self._unknown(node)
            kwargs |= {keyword.arg: value} if keyword.arg else {str(key): each for key, each in value.items()}
        for each in (function, *args):
            self._weigh(each)
        call, line = Call(name, args, kwargs, self.text_of(node)), node.func.end_lineno or node.lineno
        outer_line = self.graph.line
        if not self.graph.mapping:
            self.graph.line, self.graph.turn = line, " ".join(self.turn)
        try:
            result = calls.of_method(self.graph, function, call) if is_method else self.invoke(function, call)
        except Unreadable as reason:
            reason.line = reason.line or line
            raise
        if self.graph.mapping:
            self.graph.line = outer_line
        self._weigh(result)
        return result

    def invoke(self, function: Any, call: Call) -> Any:
        self._step()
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
        tree, scope = function.tree, function.scope.new_child(_parameters(function, call))
        if isinstance(tree, ast.Lambda):
            return self.value(tree.body, scope)
        if _yields(tree):
            scope[YIELDED] = []
        jump = self.block(tree.body, scope)
        return scope.maps[0].get(YIELDED, jump and jump.value)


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


def _as_index(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(
            None if isinstance(each, Library) and each.name.endswith("newaxis") else each for each in key
        )
    return key


def _truth(value: Any) -> bool | None:
    if isinstance(value, Scalars | list | tuple | dict):
        return bool(value)
    return True if isinstance(value, Closure | Made | Data | Partial) else None


@lru_cache(256)
def _yields(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(tree))


@lru_cache(256)
def _changed_names(statement: ast.stmt) -> dict[str, bool]:
    """Those that it assigns to are true. The others have a method called or an item set."""
    if isinstance(statement, ast.ClassDef | ast.AsyncFunctionDef):
        return {statement.name: True}
    changed: dict[str, bool] = {}
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                changed[name] = True
            case ast.Call(
                ast.Attribute(ast.Name(name), "append" | "extend" | "pop" | "insert" | "update" | "remove")
            ) | ast.Subscript(ast.Name(name), _, ast.Store()):
                changed.setdefault(name, False)
    return changed
