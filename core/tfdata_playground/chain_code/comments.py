"""The two kinds of comment that mean something: `# card: resize(height=96)`, and a stage that is commented out."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from tfdata_playground.chain_code import methods
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.values import Call, Data, Scalars, Unreadable
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import notation
from tfdata_playground.pipeline.document import Node
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.base import Source
from tfdata_playground.stages.forms import form

MARK = "# card: "
SWITCHED_OFF = re.compile(r"# ?((\w+) = (?:\2\.|.*\(\(?\[?\2\b).*)")
"""A line that starts at the margin, and would give a Dataset one more stage."""
SEEDED = "with_seeds"
UNTOLD = (
    "seed",
    "where",
    "part",
    "num_parallel_calls",
    "colour",
    "pattern",
    "skip_lines",
    "lengths",
    "autotune",
)
"""Left out while they have their defaults. The other main settings are written even then, to be there to edit."""


def written(node: Node, in_the_line: Sequence[str] = ()) -> Raw:
    """In the notation of lesson files."""
    defaults = node.definition.defaults()
    main = {field.name for field in form(node.definition) if not field.rare and field.control != "switch"}
    told = {
        name: Raw("None") if value is None else value
        for name, value in node.params.items()
        if name not in in_the_line
        and (
            repr(value) != repr(defaults[name])
            or (name in main and name not in UNTOLD and value not in ("", None))
        )
    }
    body = (
        [[Raw(f"off({written(inner)})") if not inner.enabled else written(inner) for inner in node.body]]
        if node.body
        else []
    )
    return call(node.kind, *body, **told) if told or body else Raw(node.kind)


def helper_names(kind: str) -> tuple[str, ...]:
    return (
        kind,
        kind.removeprefix("keras_"),
        f"{kind}_stage",
        f"{kind}_source",
        *(["transform"] if kind == "map" else []),
    )


def card(graph: Graph, comment: str, expression: ast.expr, value_of: Any) -> Data:
    """The comment says which card a line is. The line says what it reads, and how many calls run at once."""
    try:
        tree = ast.parse(comment.strip(), mode="eval").body
    except (SyntaxError, ValueError):
        raise Unreadable(
            "The comment should name a card, as in resize(height=96, width=96).", needs_python=False
        ) from None
    kind, params, body = _parsed(tree)
    stage = STAGES[kind]
    misfit = Unreadable(
        f"The comment makes this line a {kind} card, but its code does something else. Change or delete the comment.",
        needs_python=False,
    )
    if stage.inner:
        raise Unreadable(f"{kind} can only start a nested chain.", needs_python=False)
    if issubclass(stage, Source):
        if any(isinstance(node, ast.Constant) for node in ast.walk(expression)):
            raise misfit
        return graph.add(kind, params)
    match expression:
        case ast.Call(ast.Attribute(receiver, "map" | "apply"), [ast.Name(helper), *others], keywords):
            if re.sub(r"_\d+$", "", helper) not in helper_names(kind):
                raise misfit
        case _:
            raise misfit
    if getattr(expression.func, "attr", "") == "map":
        given = Call(
            "map", list(map(value_of, others)), {str(each.arg): value_of(each.value) for each in keywords}
        )
        params |= {
            n: v
            for n, v in methods.parallel(given.bound(**methods.PARALLEL)).items()
            if n not in params and n in stage.model_fields
        }
        others = []
    match receiver:
        case ast.Call(ast.Name(name), [inner, seed]) if name == SEEDED and "seed" in stage.model_fields:
            receiver, params["seed"] = inner, value_of(seed)
    inputs = [methods.dataset(graph, value_of(each)) for each in (receiver, *others)]
    if len(inputs) != stage.input_count or bool(body) != stage.nested:
        raise misfit
    return graph.add(kind, params, *inputs, body=_body(graph, inputs[0], body))


def _parsed(tree: ast.expr) -> tuple[str, dict[str, Any], list[ast.expr]]:
    try:
        kind, params, body = notation.stage_call(tree)
    except PlaygroundError as error:
        raise Unreadable(str(error), needs_python=False) from None
    if unknown := [name for name in params if name not in STAGES[kind].model_fields]:
        known = ", ".join(STAGES[kind].model_fields)
        raise Unreadable(f"{kind} has no setting {unknown[0]}. It has {known or 'none'}.", needs_python=False)
    if not all(isinstance(value, Scalars) for value in params.values()):
        raise Unreadable(
            "A card's setting is a number, a text in quotes, True, False or None.", needs_python=False
        )
    return kind, params, body or []


def _body(graph: Graph, outer: Data, trees: Sequence[ast.expr]) -> list[Data]:
    body: list[Data] = []
    before, graph.outer = graph.outer, graph[outer]
    try:
        for tree in trees:
            off = isinstance(tree, ast.Call) and getattr(tree.func, "id", "") == "off" and len(tree.args) == 1
            kind, params, inner = _parsed(tree.args[0] if off else tree)  # type: ignore[attr-defined]
            stage = STAGES[kind]
            if (
                stage.forks
                or (stage.input_count, stage.inner) != (min(len(body), 1), not body)
                or bool(inner) != stage.nested
            ):
                raise Unreadable(
                    "A nested chain is an each_ source and then plain stages.", needs_python=False
                )
            body.append(
                graph.add(kind, params, *body[-1:], body=_body(graph, body[-1], inner) if inner else ())
            )
            if off and len(body) > 1:
                graph[body[-1]].enabled = False
                graph.settle(graph[body[-1]])
    finally:
        graph.outer = before
    return body
