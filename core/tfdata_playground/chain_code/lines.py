"""A card as one call of tf.data that needs no helper, where there is such a call."""

from collections.abc import Mapping, Sequence

from tfdata_playground.access import Access
from tfdata_playground.chain_code.methods import PLAIN
from tfdata_playground.codegen.expressions import translate
from tfdata_playground.codegen.layout import Flow, argument_names
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.module import AUTOTUNE, Module
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Node

JOINS = ("zip", "concatenate", "sample_from_datasets")
ALWAYS_READ_BACK = (*PLAIN, *JOINS, "range", "cache", "padded_batch")
"""The line of any other kind may be read as other cards, as a division by 255 is read as `normalize`."""


def is_valid(node: Node) -> bool:
    """With numbers as numbers: a card also takes "3" for 3."""
    try:
        parsed = node.definition.parse(node.params)
    except PlaygroundError:
        return False
    return all(getattr(parsed, name) == value for name, value in node.params.items())


def parallel(node: Node) -> dict[str, object]:
    calls = node.params["num_parallel_calls"]
    return {
        "num_parallel_calls": AUTOTUNE if calls == "AUTOTUNE" else calls,
        "deterministic": None if node.params["deterministic"] else False,
    }


def spelt_out(
    node: Node, inputs: Sequence[str], flow: Flow | None, flows: Mapping[str, Flow], access: Access
) -> str:
    """Empty if there is none. `flow` is what comes in, and `flows` has what leaves the nodes of a nested chain."""
    params, kind = node.params, node.kind
    if not is_valid(node) or params.get("cost_ms") or params.get("file") or params.get("pad_to"):
        return ""
    if kind in ("range", "values", "from_tensors") or node.definition.inner:
        return _as_generated(node, inputs, flow, access)
    if kind in JOINS:
        return _as_generated(node, inputs, Flow(), access).replace(
            f"zip({', '.join(inputs)})", f"zip(({', '.join(inputs)}))"
        )
    if kind in (*PLAIN, "cache", "padded_batch"):
        return _as_generated(node, inputs, Flow(), access)
    if flow is None or not inputs:
        return ""
    header = f"lambda {', '.join(argument_names(flow.layout))}: "
    if kind in ("map", "filter", "take_while"):
        try:
            function = Raw(header + translate(str(params["expression"]), flow.layout).source)
        except PlaygroundError:
            return ""
        return call(f"{inputs[0]}.{kind}", function, **(parallel(node) if kind == "map" else {}))
    if node.body and (inner := _nested(node, flow, flows, access)):
        lengths = {name: params[name] for name in ("cycle_length", "block_length") if name in params}
        return call(
            f"{inputs[0]}.{kind}", Raw(header + inner), **lengths, **(parallel(node) if lengths else {})
        )
    return ""


def _nested(node: Node, outer: Flow, flows: Mapping[str, Flow], access: Access) -> str:
    text, flow = "inner", outer
    for inner in node.body:
        if (
            not inner.enabled
            or inner.id not in flows
            or not (text := spelt_out(inner, [text], flow, flows, access))
        ):
            return ""
        flow = flows[inner.id]
    return text


def _as_generated(node: Node, inputs: Sequence[str], flow: Flow | None, access: Access) -> str:
    """The statement of the downloaded code, if the card has just one."""
    if flow is None:
        return ""
    out = StageWriter(Module(access), node.id, "ds", [(name, flow) for name in inputs])
    try:
        node.definition.parse(node.params).emit(out)
    except PlaygroundError:
        return ""
    return out.lines[0].text.removeprefix("ds = ") if len(out.lines) == 1 else ""
