"""Python code in a map that could be TensorFlow ops."""

import ast
from collections.abc import Iterator

from tfdata_playground.changes import Rewrite
from tfdata_playground.doctor import rewrites
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.doctor.speed_notes import changed_op, if_faster, recurring_maps
from tfdata_playground.engine.graph.arrays import alike
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, most_elements
from tfdata_playground.engine.source.source_text import SourceText, called_name


class PythonInMap(Rule):
    """`tf.py_function` and `tf.numpy_function` call into Python for each element, one thread at a time. If
    the wrapped function also works on tensors, and gives the same values, it can be called directly.
    """

    id = "python-in-map"
    severity = "note"
    symptom = "slow"
    summary = "each element waits for Python"
    concerns = (Kind.MAP,)
    consequence = "Each element waits for the Python interpreter, however many calls run in parallel."
    advice = "Write the function with TensorFlow's ops."
    setup = """
    def halve(row):
        return row / 2

    data = tf.data.Dataset.from_tensor_slices(np.random.rand(20_000, 4).astype("float32"))
    """
    faulty = "ds = data.map(lambda row: tf.py_function(halve, [row], tf.float32)).batch(32)"
    corrected = "ds = data.map(lambda row: halve(row)).batch(32)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, op in recurring_maps(lab):
            if op.inside and op.traced.runs_python:
                lab.doubt("Python inside interleave or flat_map cannot be timed by itself")
                continue
            written = lab.calls.reach(op).written(ast.Call) if op.traced.runs_python else []
            changes = [change for call in written if (change := _direct(op, *call))]
            if not changes or most_elements(op) < 1_000 or lab.calls.is_random(op):
                continue
            direct = fix("Call the function directly.", *changes)
            changed = changed_op(lab, direct, op)
            if changed and alike(lab.elements.examples(op), changed[0].elements.examples(changed[1])):
                yield from if_faster(lab, name, op, direct, "without Python")


def _direct(op: Op, file: str, source: SourceText, call: ast.Call) -> Rewrite | None:
    given = dict(zip(("func", "inp"), call.args, strict=False)) | {
        k.arg or "": k.value for k in call.keywords
    }
    function, inputs = given.get("func"), given.get("inp")
    if called_name(call) not in ("py_function", "numpy_function") or function is None:
        return None
    if not isinstance(inputs, ast.List | ast.Tuple):
        return None
    callee = f"({source.of(function)})" if isinstance(function, ast.Lambda) else source.of(function)
    return rewrites.replaced(op, file, source, call, f"{callee}({', '.join(map(source.of, inputs.elts))})")
