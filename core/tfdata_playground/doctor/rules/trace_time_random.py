"""Random numbers from Python or NumPy that became constants."""

import ast
import re
from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Rewrite
from tfdata_playground.doctor import exhibits, rewrites
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.source.source_text import SourceText, called_name, spot_of

DRAWS = (
    "rand",
    "random",
    "uniform",
    "normal",
    "randn",
    "randint",
    "integers",
    "choice",
    "gauss",
    "shuffle",
    "permutation",
)


class TraceTimeRandom(Rule):
    """A map draws from `random` or `np.random`. Its Python code runs only once, when it is traced, so the
    draw is a constant in the graph. The function is traced again to see whether other graphs come out. Draws
    inside `tf.numpy_function` or `tf.py_function` do run for each element.
    """

    id = "trace-time-random"
    severity = "error"
    symptom = "poor"
    summary = "a random number is drawn only once"
    consequence = (
        "Every example gets the same draw in every epoch, so it is a fixed change and not an augmentation."
    )
    advice = "Draw with tf.random, or move the Python code into tf.numpy_function."
    faulty = """
        def scale(row, label):
            return row * np.random.uniform(0.5, 1.5), label

        ds = data.shuffle(120).map(scale).batch(10)
    """
    corrected = faulty.replace("np.random.uniform(", "tf.random.uniform([], ")

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, op in lab.each(Kind.MAP, Kind.FILTER, Ids.RECORDS):
            if op.inside:  # it is traced again with its reader's function
                continue
            traces, different = lab.calls.traces(op)
            if different < 2:
                continue
            calls = [
                (file, source, call)
                for file, source, call in lab.calls.reach(op).written(ast.Call)
                if called_name(call) in DRAWS and not re.match(r"(tf|tensorflow|keras)\.", source.of(call))
            ]
            changes = [rewrite for call in calls if (rewrite := _with_tensorflow(op, *call))]
            where = (
                f" The draw is {words.shorten(calls[0][1].of(calls[0][2]), 60)}, on "
                f"{spot_of(calls[0][0], calls[0][2].lineno).in_file}."
                if calls
                else ""
            )
            yield Found(
                name,
                op,
                f"Tracing its function {traces} times gave {different} different graphs, and the pipeline runs "
                f"just one for all examples.{where}",
                exhibits.counts(
                    "Outcomes of the draw", ("in the pipeline", 1), (f"in {traces} new traces", different)
                ),
                [fix("Draw with tf.random, which runs for each element.", *changes)] if changes else [],
            )


def _with_tensorflow(op: Op, file: str, source: SourceText, call: ast.Call) -> Rewrite | None:
    """The same draw as a TensorFlow op, for the plain ways of writing it."""
    name, args = called_name(call), list(map(source.of, call.args))
    shape = "[]" if len(args) < 3 else f"[{args[2]}]" if args[2].isdecimal() else args[2]
    if call.keywords:
        return None
    if name in ("rand", "random") and not args:
        text = "tf.random.uniform([])"
    elif name in ("uniform", "normal", "gauss") and len(args) in (2, 3):
        text = f"tf.random.{name.replace('gauss', 'normal')}({shape}, {args[0]}, {args[1]})"
    elif name in ("randint", "integers") and len(args) in (1, 2):
        inclusive = _is_pythons_own(source, call)
        low, high = ["0", *args][-2:]
        text = f"tf.random.uniform([], {low}, {high}{' + 1' if inclusive else ''}, tf.int32)"
    else:
        return None
    cast = source.parent(source.parent(call))
    whole = cast if isinstance(cast, ast.Call) and called_name(cast) == "astype" else call
    return rewrites.replaced(op, file, source, whole, text)


def _is_pythons_own(source: SourceText, call: ast.Call) -> bool:
    """The `randint` of Python's `random` can give its upper end, and NumPy's cannot."""
    name = source.of(call.func).partition(".")[0]
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    return (node.module if isinstance(node, ast.ImportFrom) else alias.name) == "random"
    return False
