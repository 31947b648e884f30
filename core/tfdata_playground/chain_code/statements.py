"""Following Python's statements without running them. Those that are not listed here are passed over."""

import ast
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tfdata_playground import words
from tfdata_playground.chain_code import calls, terms
from tfdata_playground.chain_code.effects import effects, has, leaves_loop, yields
from tfdata_playground.chain_code.evaluator import MOST_YIELDS, YIELDED, Evaluator, truth
from tfdata_playground.chain_code.passing import SHARED, home_of, place_for
from tfdata_playground.chain_code.values import (
    Array,
    Call,
    Data,
    Library,
    Made,
    Once,
    Scalars,
    Scope,
    Term,
    Unknown,
    Unreadable,
    called,
)

PLAIN_LOOKS = ("list(", "next(", "len(")
MOST_TURNS = 64
"""A longer loop is followed once, with its variables unknown."""


@dataclass(frozen=True)
class Jump:
    """Out of a block: by `return`, `break` or `continue`, or by an `if` that may or may not have left its loop."""

    by: type[ast.stmt]
    value: Any = None


class Interpreter(Evaluator):
    def block(self, statements: Sequence[ast.stmt], scope: Scope) -> Jump | None:
        for number, statement in enumerate(statements):
            self.step()
            if isinstance(statement, ast.If):
                test = self.value(statement.test, scope)
                if isinstance(test, Term):
                    return self._either(test, statement, statements[number + 1 :], scope)
                way = statement.body if truth(test) else statement.orelse
                jump = self._pass_over(statement, scope) if truth(test) is None else self.block(way, scope)
            else:
                jump = self._compound(statement, scope)
            if jump:
                return jump
        return None

    def body(self, function: ast.FunctionDef, scope: Scope) -> Any:
        if not yields(function):
            jump = self.block(function.body, scope)
            return jump and jump.value
        with self.tracker.later(function.lineno, list(scope.maps[0].values())):
            scope = scope.copy()
            self.tracker.new_scope(scope.maps[0])
            scope[YIELDED] = Once()
            self.block(function.body, scope)
        return scope[YIELDED]

    def _compound(self, statement: ast.stmt, scope: Scope) -> Jump | None:
        match statement:
            case ast.Return(returned):
                return Jump(ast.Return, returned and self.value(returned, scope))
            case ast.Break() | ast.Continue():
                return Jump(type(statement))
            case ast.For():
                return self._for(statement, scope)
            case ast.While():
                return self._loop(statement, self._while_true(statement, scope), scope)
            case ast.With(items, body):
                opened = [self.value(item.context_expr, scope) for item in items]
                for item, value in zip(items, opened, strict=True):
                    if item.optional_vars:
                        self.assign(item.optional_vars, value, scope)
                may_catch = any("suppress" in self.text_of(item.context_expr) for item in items)
                return self._guarded(statement, body, scope) if may_catch else self.block(body, scope)
            case ast.Try(body, _, otherwise, last):
                jump = self._guarded(statement, [*body, *otherwise], scope)
                return self.block(last, scope) or jump
        return None if self._simple(statement, scope) else self._pass_over(statement, scope)

    def _simple(self, statement: ast.stmt, scope: Scope) -> bool:
        """Whether it is one that can be followed."""
        match statement:
            case ast.Assign(targets, expression):
                value = self.value(expression, scope)
                for target in targets:
                    self.assign(target, value, scope)
            case ast.AnnAssign(target, _, ast.expr() as annotated):
                self.assign(target, self.value(annotated, scope), scope)
            case ast.AugAssign(target) if not has(target, ast.Call):
                self._augment(statement, scope)
            case ast.Expr(expression):
                self._discarded(statement, self.value(expression, scope))
            case ast.FunctionDef():
                self._define(statement, scope)
            case ast.ClassDef(name, [], [], body, []) if all(map(_is_setting, body)):
                inner = scope.new_child()
                self.tracker.new_scope(inner.maps[0])
                self.block(body, inner)
                self.bind(name, Made(f"class {name}", (), dict(inner.maps[0])), scope)
            case ast.Import() | ast.ImportFrom():
                for name, value in calls.imported(statement):
                    self.bind(name, value, scope)
            case ast.Global(names) | ast.Nonlocal(names):
                outer = self.names if isinstance(statement, ast.Global) else scope.parents
                if len(scope.maps) > 1:
                    scope.maps[0].setdefault(SHARED, {}).update(
                        {name: home_of(name, outer) for name in names}
                    )
            case ast.Raise():
                raise Unreadable("The code raises an error here.", line=statement.lineno)
            case ast.Assert(test):
                if truth(self.value(test, scope)) is False:
                    raise Unreadable("This assertion fails.", line=statement.lineno)
            case _:
                return isinstance(statement, ast.Pass | ast.AnnAssign)
        return True

    def _define(self, statement: ast.FunctionDef, scope: Scope) -> None:
        decorators = [self.value(each, scope) for each in statement.decorator_list]
        function: Any = self.closure(statement, scope)
        for node, decorator in reversed(list(zip(statement.decorator_list, decorators, strict=True))):
            mark, call = (
                self.tracker.mark(),
                Call(called(decorator), [function], {}, f"@{self.text_of(node)}"),
            )
            function = self.invoke(self.tracker.seen(decorator), call)
            if isinstance(function, Unknown):
                self.not_followed(node, decorator, call)
                function = self.judged(function, mark, node)
        self.bind(statement.name, function, scope)

    def _augment(self, statement: ast.AugAssign, scope: Scope) -> None:
        """A list or an array changes in place, under all of its names."""
        mark = self.tracker.mark()
        old = self.value(statement.target, scope)
        other = self.value(statement.value, scope)
        extends = (
            isinstance(old, list) and isinstance(statement.op, ast.Add) and isinstance(other, tuple | str)
        )
        new = self.judged(
            self.operation(statement, statement.op, old, list(other) if extends else other), mark, statement
        )
        if isinstance(old, Array) and isinstance(new, Array):
            new = Array(new.values.astype(old.values.dtype), new.random)
        if isinstance(old, list) and isinstance(new, list):
            self.tracker.write(old)
            old[:], new = new, old
        elif isinstance(old, list | dict | Array | Unknown):
            self.spoil(statement, old, other, becomes=new)
        self.assign(statement.target, new, scope)

    def _discarded(self, statement: ast.Expr, value: Any) -> None:
        is_call = isinstance(statement.value, ast.Call)
        if isinstance(value, Data) and is_call and value not in self.graph.names:
            self.graph.remark("The result is not kept, so the Dataset that it is called on stays as it was.")
            self.graph.unused.add(value)
        elif isinstance(value, Data):
            self.graph.shown.append(value)
        elif isinstance(value, Unknown) and is_call and not self.text_of(statement).startswith(PLAIN_LOOKS):
            self.passed_over.append(statement)

    def _pass_over(self, statement: ast.stmt, scope: Scope) -> Jump | None:
        if has(statement, ast.Return):
            raise Unreadable(
                f"What is returned depends on {self.text_of(statement)}, which would have to be run.",
                line=statement.lineno,
            )
        self.passed_over.append(statement)
        self._forget(statement, scope)
        return Jump(ast.If) if leaves_loop(statement) else None

    def _forget(self, statement: ast.stmt, scope: Scope, keeps_datasets: bool = False) -> Unknown:
        unknown = self.passing.forget(statement, scope, keeps_datasets)
        if YIELDED in scope.maps[0] and has(statement, ast.Yield, ast.YieldFrom):
            scope[YIELDED].append(unknown)
        return unknown

    def _guarded(self, statement: ast.stmt, body: Sequence[ast.stmt], scope: Scope) -> Jump | None:
        """A block whose errors are caught. Whatever in it is unread may have raised one."""
        before, unread = self._datasets(statement, scope), self.tracker.mark().unread
        jump = self.block(body, scope)
        if self.tracker.mark().unread == unread or not getattr(statement, "handlers", True):
            return jump
        for handler in getattr(statement, "handlers", ()):
            self.passing.forget(
                ast.copy_location(ast.If(handler.type or ast.Constant(1), handler.body, []), handler), scope
            )
        return self._unsure(statement, before, jump, scope) or (
            Jump(ast.If) if leaves_loop(statement) else None
        )

    def _either(self, test: Term, statement: ast.If, rest: Sequence[ast.stmt], scope: Scope) -> Jump:
        """Both ways are followed to the function's end, each with its own copy of the element's dicts."""
        ends = []
        for way in (statement.body, statement.orelse):
            copies: dict[int, Any] = {}
            own = {
                name: copies.setdefault(id(value), dict(value)) if _is_row(value) else value
                for name, value in scope.maps[0].items()
            }
            with self.tracker.later(statement.lineno, [each for each in own.values() if not _is_row(each)]):
                self.tracker.new_scope(own)
                ends.append(self.block([*way, *rest], scope.parents.new_child(own)))
        if not all(end and end.by is ast.Return for end in ends):
            raise Unreadable("Each way through an if on a tensor has to end in a return.")
        return Jump(ast.Return, terms.chosen(test, *(end and end.value for end in ends)))

    def _for(self, loop: ast.For, scope: Scope) -> Jump | None:
        with self.tracker.later(loop.lineno) as later:
            over = self.value(loop.iter, scope)
        turns = self.turns(loop.iter, over)
        if isinstance(turns, Unknown) or len(turns) > self._most_turns(scope):
            return self._follow_once(loop, scope, turns if isinstance(turns, Unknown) else None)
        is_copy = isinstance(over, Array) or (isinstance(over, Once) and not over.again)
        with self.tracker.unchanged(later) if is_copy else contextlib.nullcontext():
            return self._loop(
                loop, self._assigning(loop, over if isinstance(over, list) else turns, scope), scope
            )

    def _assigning(self, loop: ast.For, items: list[Any], scope: Scope) -> Iterator[str | None]:
        """It gives a name for each turn. The body may change the list that is gone through."""
        for number in itertools.count():
            now = items.again() if isinstance(items, Once) and items.again else items
            if isinstance(self.tracker.seen(items), Unknown):
                yield None
            if number >= len(now):
                return
            self.assign(loop.target, item := now[number], scope)
            first = item[0] if isinstance(item, tuple) and item else item
            named = isinstance(loop.target, ast.Name) and not isinstance(first, str)
            yield (
                f"{self.text_of(loop.target) if named else ''} {first}" if isinstance(first, Scalars) else ""
            )

    def _while_true(self, loop: ast.While, scope: Scope) -> Iterator[str | None]:
        while (holds := truth(self.value(loop.test, scope))) is not False:
            yield "" if holds else None

    def _loop(self, loop: ast.For | ast.While, turns: Iterator[str | None], scope: Scope) -> Jump | None:
        """A turn of `None` is one that may or may not come."""
        for number, turn in enumerate(turns):
            if turn is None or number == self._most_turns(scope):
                return self._follow_once(loop, scope)
            self.turn.append(turn)
            try:
                jump = self.block(loop.body, scope)
            finally:
                self.turn.pop()
            if jump and jump.by is ast.If:
                return self._follow_once(loop, scope)
            if jump and jump.by is not ast.Continue:
                return jump if jump.by is ast.Return else None
        return self.block(loop.orelse, scope)

    def _follow_once(
        self, loop: ast.For | ast.While, scope: Scope, item: Unknown | None = None
    ) -> Jump | None:
        """For turns that are not known. It finds the Datasets that the body looks at."""
        before = self._datasets(loop, scope)
        unknown = self._forget(loop, scope, keeps_datasets=True)
        if isinstance(loop, ast.For):
            self.assign(loop.target, item or unknown, scope)
        jump = self.block(loop.body, scope) or self.block(loop.orelse, scope)
        return self._unsure(loop, before, jump, scope)

    def _unsure(
        self, statement: ast.stmt, before: dict[str, Any], jump: Jump | None, scope: Scope
    ) -> Jump | None:
        """After a statement has been followed in one of the ways that it may go."""
        if changed := [name for name, old in before.items() if scope.get(name) is not old]:
            what = "a loop" if isinstance(statement, ast.For | ast.While) else "an error"
            raise Unreadable(
                f"What becomes of {changed[0]} depends on {what} that would have to be run.",
                line=statement.lineno,
            )
        unknown = self._forget(statement, scope, keeps_datasets=True)
        if not has(statement, ast.Return):
            return None
        if jump and jump.by is ast.Return and isinstance(jump.value, Unknown):
            return Jump(ast.Return, unknown)
        return self._pass_over(statement, scope)

    def _datasets(self, statement: ast.stmt, scope: Scope) -> dict[str, Any]:
        held = {name: place_for(name, scope).get(name) for name in sorted(effects(statement).assigned)}
        return {name: value for name, value in held.items() if isinstance(value, Data | Term)}

    def _most_turns(self, scope: Scope) -> int:
        return MOST_YIELDS if YIELDED in scope.maps[0] else MOST_TURNS

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        self.step()
        match target:
            case ast.Name(name):
                self.bind(name, self.kept(target, value), scope)
            case ast.Tuple(targets) | ast.List(targets):
                for inner, item in zip(targets, self._unpacked(target, value, targets), strict=True):
                    self.assign(inner.value if isinstance(inner, ast.Starred) else inner, item, scope)
            case ast.Subscript(container, index):
                held, key = self.value(container, scope), self.value(index, scope)
                fits = isinstance(held, list) and isinstance(key, int) and -len(held) <= key < len(held)
                if fits or (isinstance(held, dict) and isinstance(key, Scalars)):
                    self.tracker.write(held)
                    held[key] = self.kept(target, value)
                    self.graph.name({key: value} if isinstance(held, dict) else None, "")
                else:
                    self.spoil(target, held, key, value)
            case ast.Attribute():
                self._set_attribute(target, self.kept(target, value), scope)

    def _set_attribute(self, target: ast.Attribute, value: Any, scope: Scope) -> None:
        path, root = [target.attr], target.value
        while isinstance(root, ast.Attribute):
            path, root = [root.attr, *path], root.value
        owner = self.value(root, scope)
        if isinstance(owner, Library) and owner.name.partition(".")[0] in ("tf", "np", "keras", "math"):
            raise Unreadable(f"The code changes {owner.name} itself.", line=target.lineno)
        if isinstance(owner, Made) and (len(path) == 1 or owner.name == "tf.data.Options"):
            self.tracker.write(owner)
            owner.kwargs[".".join(path)] = value
        else:
            self.spoil(target, owner, value)

    def _unpacked(self, node: ast.expr, value: Any, targets: Sequence[ast.expr]) -> list[Any]:
        star = next((n for n, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
        if isinstance(value, Term) and star is None:
            return [terms.subscript(value, number) for number in range(len(targets))]
        found = self.turns(node, value)
        if isinstance(found, Unknown):
            return [found] * len(targets)
        if star is not None and len(found) >= len(targets) - 1:
            end = len(found) - (len(targets) - star - 1)
            found = [*found[:star], found[star:end], *found[end:]]
        if len(found) != len(targets):
            raise Unreadable(
                f"{words.count(len(found), 'value')} cannot be unpacked into {len(targets)} names.",
                needs_python=False,
            )
        return found


def _is_setting(statement: ast.stmt) -> bool:
    """In a class that only holds settings."""
    return (
        isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr | ast.Pass)
        and not effects(statement).defines
    )


def _is_row(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(isinstance(each, Term) for each in value.values())
