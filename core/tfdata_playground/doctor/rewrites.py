"""Changes to the source of a map's Python function."""

import ast

from tfdata_playground.changes import Rewrite
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.source.source_text import SourceText, call_at


def replaced(op: Op, file: str, source: SourceText, node: ast.expr, text: str) -> Rewrite:
    return Rewrite(op.key, file, source.start(node), source.end(node), text)


def replaced_in_all(
    lab: Lab, op: Op, file: str, source: SourceText, node: ast.expr, text: str
) -> list[Rewrite]:
    """For each map that has this one's function."""
    users = [each for _, each in lab.each(Kind.MAP) if each.traced.python is op.traced.python]
    return [replaced(each, file, source, node, text) for each in users]


def with_argument(
    op: Op, sites: list[Site | None], name: str, value: str, position: int | None = None
) -> list[Rewrite]:
    """Give each of these calls an argument. Empty if the source of one cannot be found."""
    rewrites = []
    for site in dict.fromkeys(sites):
        if site is None or (found := call_at(site)) is None:
            return []
        source, call = found
        rewrites.append(Rewrite(op.key, site.file, *source.with_argument(call, name, value, position)))
    return rewrites
