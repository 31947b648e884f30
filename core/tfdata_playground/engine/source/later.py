"""What a script that is held would go on to do with its data, read from its source."""

import ast
import functools
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import FrameType, FunctionType
from typing import Any, Literal

from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.source import harmless
from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.source_text import argument_node, called_name, source_of

UNKNOWN: Any = object()
"""The value of an expression that only running the rest of the script would give."""
TRAINED: Any = object()
"""As `UNKNOWN`, for what the held call returns and what `load_model` gives. A model there is the trained one."""
DEEPEST_CALL = 4
EVALUATING = ("evaluate", "evaluate_generator")
PREDICTING = ("predict", "predict_generator")
ONLY_READING = ("take", "as_numpy_iterator", "unbatch", "enumerate", "map")
"""What a loop or `predict` adds to a Dataset to look at it, as in `val.take(1)`."""
WRAPPING = ("enumerate", "zip", "iter", "tqdm", "islice", "list", "as_numpy", "track")
TRAINING = ("GradientTape", "apply_gradients", "train_on_batch", "train_step", "minimize", "backward")
How = Literal["evaluate", "predict", "loop", "fit"]
End = tuple[int, int]
ModelCall = Literal["fit", "validation", "evaluate", "predict"]


@dataclass(frozen=True)
class Use:
    how: How
    """A loop that trains counts as "fit"."""
    text: str
    site: Site
    values: tuple[Any, ...]
    """The data, and the labels if they are given apart."""
    call: ModelCall | None = None
    """The call of Keras, if it is one."""
    model: Any = UNKNOWN
    """That whose method it is."""
    other_loss: bool = False
    """It has been compiled since, with a loss that the script had not used."""
    steps: Any = None
    epochs: Any = 1
    added: tuple[str, ...] = ()
    """The methods that were looked through to find the data."""
    part: Literal["", "labels", "predictions"] = ""
    """For a loop that takes only the labels, or only a model's outputs for the inputs."""


class Scope:
    """The variables of one function. An assignment is evaluated only if its value is asked for."""

    def __init__(self, file: str, variables: dict[str, Any], permit: harmless.Permit) -> None:
        self.file, self.permit, self._variables = file, permit, variables
        self.assigned: dict[str, Callable[[], Any]] = {}

    def get(self, name: str) -> Any:
        return _plain(self.assigned[name]()) if name in self.assigned else self._variables.get(name, UNKNOWN)

    def lazy(self, expression: ast.expr) -> Callable[[], Any]:
        names = {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}
        needed = {name: value for name, value in self.assigned.items() if name in names}

        @functools.cache
        def value() -> Any:
            variables = self._variables | {name: each() for name, each in needed.items()}
            if isinstance(expression, ast.Name) and variables.get(expression.id) is TRAINED:
                return TRAINED
            if isinstance(expression, ast.Call) and called_name(expression) == "load_model":
                return TRAINED
            known = {name: each for name, each in variables.items() if _plain(each) is not UNKNOWN}
            try:
                return harmless.evaluate(expression, self.file, known, self.permit)
            except (Exception, harmless.Refused):
                return UNKNOWN

        return value

    def assign(self, target: ast.expr, value: Callable[[], Any] = lambda: UNKNOWN) -> None:
        if isinstance(target, ast.Name):
            self.assigned[target.id] = value
        for place, part in enumerate(target.elts if isinstance(target, ast.Tuple | ast.List) else ()):
            self.assign(part, functools.partial(_item, value, place))


class Later:
    def __init__(self, frames: Sequence[FrameType], permit: harmless.Permit) -> None:
        """`frames` are the held ones, the innermost first."""
        self.uses: list[Use] = []
        self.scopes: list[Scope] = []
        self._recompiled: list[Any] = []
        self._held = {frame.f_code for frame in frames}
        for frame in frames:
            code = frame.f_code
            source = source_of(code.co_filename) if is_users(code.co_filename) else None
            function = harmless.definition_at(code.co_filename, code.co_name, code.co_firstlineno)
            if source and (function or code.co_name == "<module>"):
                self.scopes.append(Scope(code.co_filename, frame.f_globals | frame.f_locals, permit))
                self._resume((function or source.tree).body, frame.f_lineno, self.scopes[-1])

    def _resume(self, block: list[ast.stmt], line: int, scope: Scope) -> None:
        for statement in block:
            if statement.lineno > line:
                self._visit(statement, scope, 0)
            elif (statement.end_lineno or 0) >= line:
                self._resume_within(statement, line, scope)

    def _resume_within(self, statement: ast.stmt, line: int, scope: Scope) -> None:
        blocks = _blocks(statement)
        if not blocks:
            # A tf.function leaves no frame that can be read, so it is read from its start.
            for call in _calls(statement):
                if not any(_calls(call.func)) and hasattr(scope.lazy(call.func)(), "python_function"):
                    self._follow(call, scope, 0)
            for target in getattr(statement, "targets", ()):
                scope.assign(target, lambda: TRAINED)
        for block in blocks:
            if not isinstance(statement, ast.If) or block[0].lineno <= line:
                self._resume(block, line, scope)
        if isinstance(statement, ast.For | ast.While):  # its next round would come to the lines above
            for earlier in statement.body:
                if (earlier.end_lineno or 0) < line:
                    self._visit(earlier, scope, 0)

    def _visit(self, statement: ast.stmt, scope: Scope, depth: int) -> None:
        if isinstance(statement, ast.FunctionDef):
            scope.assigned[statement.name] = functools.cache(lambda: _defined(statement, scope))
            return
        if isinstance(statement, ast.ClassDef):
            return
        for part in ast.iter_child_nodes(statement):
            if isinstance(part, ast.expr | ast.withitem):
                self._visit_expression(part, scope, depth)
        if isinstance(statement, ast.For):
            self._read(
                "fit" if _trains(statement, scope) else "loop",
                statement.iter,
                scope,
                part=_part(statement, statement),
            )
            scope.assign(statement.target)
        elif isinstance(statement, ast.Assign):
            value = scope.lazy(statement.value)
            for target in statement.targets:
                scope.assign(target, value)
        for block in _blocks(statement):
            for inner in block:
                self._visit(inner, scope, depth)

    def _visit_expression(self, expression: ast.AST, scope: Scope, depth: int) -> None:
        for node in ast.walk(expression):
            for loop in getattr(node, "generators", ()):
                self._read("loop", loop.iter, scope, part=_part(loop, node))
        for call in _calls(expression):
            name, data = called_name(call), argument_node(call, "x", 0)
            if isinstance(call.func, ast.Attribute) and name == "compile" and _has_new_loss(call, scope.file):
                self._recompiled.append(scope.lazy(call.func.value)())
            if self._follow(call, scope, depth) or data is None:
                continue
            if isinstance(call.func, ast.Attribute) and name in (*EVALUATING, *PREDICTING, "fit"):
                self._visit_keras_call(call, data, scope, scope.lazy(call.func.value)())
            elif name == "next":
                self._read("loop", data, scope, added=("take",) if _is_call_of(data, "iter") else ())

    def _visit_keras_call(self, call: ast.Call, data: ast.expr, scope: Scope, model: Any) -> None:
        name, given = called_name(call), functools.partial(_argument, call, scope)
        end = (call.end_lineno or 0, call.end_col_offset or 0)
        other_loss = any(model is each for each in self._recompiled)
        note = functools.partial(self._note, scope=scope, end=end, model=model, other_loss=other_loss)
        if name in EVALUATING:
            arrays = [data, *filter(None, [argument_node(call, "y", 1)])]
            note("evaluate", arrays, call="evaluate", steps=given("steps"))
        elif name in PREDICTING:
            self._read("predict", data, scope, end, call="predict", model=model, steps=given("steps"))
        else:
            note("fit", [data], call="fit", steps=given("steps_per_epoch"), epochs=given("epochs"))
            if validation := argument_node(call, "validation_data"):
                note("evaluate", [validation], call="validation", steps=given("validation_steps"))

    def _read(self, how: How, data: ast.expr, scope: Scope, end: End = (0, 0), **details: Any) -> None:
        """Looks through `enumerate`, `tqdm` and the like."""
        if isinstance(data, ast.Call):
            if isinstance(data.func, ast.Attribute) and data.func.attr in ONLY_READING:
                details["added"] = (data.func.attr, *details.get("added", ()))
                return self._read(how, data.func.value, scope, end, **details)
            if called_name(data) in WRAPPING:
                for argument in data.args:
                    self._read(how, argument, scope, end, **details)
                return None
            if called_name(data) == "range":
                return None
        return self._note(how, [data], scope, end, **details)

    def _note(self, how: How, expressions: list[ast.expr], scope: Scope, end: End, **details: Any) -> None:
        data = expressions[0]
        values = tuple(_plain(scope.lazy(expression)()) for expression in expressions)
        self.uses.append(Use(how, ast.unparse(data), Site(scope.file, data.lineno, end), values, **details))

    def _follow(self, call: ast.Call, scope: Scope, depth: int) -> bool:
        """Read the body of a function of the user's, with its parameters bound. Says whether it was one."""
        function, owner = _callee(call, scope)
        definition = harmless.definition_of(function)
        if definition is None or depth >= DEEPEST_CALL:
            return False
        inner = Scope(function.__code__.co_filename, harmless.variables_of(function), scope.permit)
        if inner.file == scope.file:
            inner.assigned |= scope.assigned
        parameters = inspect.signature(function, follow_wrapped=False).parameters
        for name, parameter in parameters.items():
            default = UNKNOWN if parameter.default is parameter.empty else parameter.default
            inner.assigned[name] = functools.partial(_same, default)
        given = [*([lambda: owner] if owner is not None else []), *map(scope.lazy, call.args)]
        inner.assigned.update(zip(parameters, given, strict=False))
        inner.assigned.update((each.arg, scope.lazy(each.value)) for each in call.keywords if each.arg)
        known = len(self.uses)
        for statement in definition.body:
            self._visit(statement, inner, depth + 1)
        if function.__code__ in self._held:  # it trains once more, and scores that model as it does this one
            self.uses[known:] = [use for use in self.uses[known:] if use.how == "fit"]
        return True


def _argument(call: ast.Call, scope: Scope, name: str) -> Any:
    """`None` if it is not given."""
    if given := argument_node(call, name):
        return scope.lazy(given)()
    return UNKNOWN if any(keyword.arg is None for keyword in call.keywords) else None


def _has_new_loss(call: ast.Call, file: str) -> bool:
    """By its text, against every `compile` above it in the file."""
    source = source_of(file)
    calls = [each for each in _calls(source.tree) if called_name(each) == "compile"] if source else []
    earlier = {_loss_text(each) for each in calls if each.lineno < call.lineno}
    return bool(earlier) and _loss_text(call) not in earlier


def _loss_text(call: ast.Call) -> str:
    loss = argument_node(call, "loss", 1)
    return ast.unparse(loss) if loss else ""


def _part(loop: ast.For | ast.comprehension, whole: ast.AST) -> str:
    """What `for x, y in ds` takes of its elements. `whole` is the statement or comprehension."""
    names = [getattr(name, "id", "") for name in getattr(loop.target, "elts", ())]
    if len(names) != 2 or (
        isinstance(loop.iter, ast.Call) and called_name(loop.iter) in ("enumerate", "zip")
    ):
        return ""
    read = {
        node.id for node in ast.walk(whole) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    if (names[0] in read) == (names[1] in read):
        return ""
    if names[1] in read:
        return "labels"
    predicts = any(
        re.search("predict|model|net|classifier", called_name(call).lower()) for call in _calls(whole)
    )
    return "predictions" if predicts else ""


def _callee(call: ast.Call, scope: Scope) -> tuple[Any, Any]:
    """The plain function behind a call, and the object whose method it is."""
    callee = UNKNOWN if any(_calls(call.func)) else scope.lazy(call.func)()
    callee = getattr(callee, "python_function", callee)
    return getattr(callee, "__func__", callee), callee.__self__ if inspect.ismethod(callee) else None


def _defined(definition: ast.FunctionDef, scope: Scope) -> Any:
    """The function that a `def` would make, without its decorators. Making it calls nothing."""
    module = compile(ast.Module([definition], []), scope.file, "exec")
    code = next(
        constant for constant in module.co_consts if getattr(constant, "co_name", "") == definition.name
    )
    names = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)} - {definition.name}
    variables = {
        name: value for name in names - set(code.co_varnames) if (value := scope.get(name)) is not UNKNOWN
    }
    defaults = tuple(scope.lazy(default)() for default in definition.args.defaults)
    return FunctionType(code, {"__name__": "__main__", **variables}, argdefs=defaults)


def _trains(loop: ast.AST, scope: Scope, depth: int = 0) -> bool:
    for call in _calls(loop):
        if called_name(call).endswith(TRAINING):
            return True
        called = harmless.definition_of(_callee(call, scope)[0]) if depth < DEEPEST_CALL else None
        if called and _trains(called, scope, depth + 1):
            return True
    return False


def _blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    blocks = [getattr(statement, name, []) for name in ("body", "orelse", "finalbody")]
    return list(filter(None, [*blocks, *(case.body for case in getattr(statement, "cases", ()))]))


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    return (inner for inner in ast.walk(node) if isinstance(inner, ast.Call))


def _is_call_of(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and called_name(node) == name


def _plain(value: Any) -> Any:
    return UNKNOWN if value is TRAINED else value


def _same(value: Any) -> Any:
    return value


def _item(value: Callable[[], Any], place: int) -> Any:
    if (whole := value()) is TRAINED:
        return TRAINED
    return whole[place] if isinstance(whole, tuple | list) and place < len(whole) else UNKNOWN
