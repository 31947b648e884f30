"""A chain as a few lines of text, one stage on each: `shuffle(buffer_size=3)`. It is parsed, and never run."""

import ast
import textwrap
from collections.abc import Iterator
from itertools import count
from typing import Any

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.stages import STAGES


def parse(text: str) -> Pipeline:
    """A list in brackets is the nested chain of a `flat_map`, or the second chain of a `zip`."""
    try:
        lines = [getattr(line, "value", line) for line in ast.parse(textwrap.dedent(text)).body]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        place = f" on line {error.lineno}: {error.msg}" if isinstance(error, SyntaxError) else ""
        raise PlaygroundError(f"The chain cannot be read{place}.") from None
    ids, nodes = (f"s{number}" for number in count(1)), list[dict[str, Any]]()
    fork = next((n for n, line in enumerate(lines) if n and STAGES[stage_call(line)[0]].forks), None)
    ends = _write([line for number, line in enumerate(lines) if number != fork], ids, nodes)
    pipeline = Pipeline.from_data({"nodes": nodes, "outputs": {"ds": ends[-1]}})
    if fork is None:
        return pipeline
    kind, params, _ = stage_call(lines[fork])
    return edits.add(pipeline, kind, ends[fork - 1], params)


def _write(
    lines: list[Any], ids: Iterator[str], nodes: list[dict[str, Any]], nested: bool = False
) -> list[str]:
    """Append a straight chain to `nodes`, and return its ids."""
    if not lines:
        raise PlaygroundError("A chain needs at least one stage.")
    written: list[str] = []
    for line in lines:
        kind, params, inner = stage_call(line)
        node: dict[str, Any] = {"id": next(ids), "kind": kind, "params": params}
        node["inputs"] = [] if nested else written[-1:]
        if inner is not None and STAGES[kind].input_count > 1:
            node["inputs"].append(_write(inner, ids, nodes)[-1])
        elif inner is not None:
            _write(inner, ids, node.setdefault("body", []), nested=True)
        nodes.append(node)
        written.append(node["id"])
    return written


def stage_call(line: ast.AST) -> tuple[str, dict[str, Any], list[ast.expr] | None]:
    match line:
        case ast.Name(kind):
            found: tuple[str, dict[str, Any], list[ast.expr] | None] = kind, {}, None
        case ast.Call(ast.Name(kind), [] | [ast.List()] as inner, keywords):
            params = {str(keyword.arg): literal(keyword.value) for keyword in keywords}
            found = kind, params, getattr(inner[0], "elts", None) if inner else None
        case _:
            raise PlaygroundError(f"{_text(line)} should be a stage, as in batch(batch_size=3).")
    if kind not in STAGES:
        raise PlaygroundError(f"There is no stage called {words.shorten(kind, 40)!r}.")
    return found


def literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise PlaygroundError(
            f"{_text(node)} should be a number, a text in quotes, True, False or None."
        ) from None


def _text(node: ast.AST) -> str:
    return words.shorten(ast.unparse(node), 60)
