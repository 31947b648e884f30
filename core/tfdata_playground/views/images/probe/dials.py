"""The numbers in a script that say how strong its augmentations are."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import above
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.specs import MODEL
from tfdata_playground.engine.scripts.model_start import leading_layers
from tfdata_playground.engine.source.reach import reach
from tfdata_playground.engine.source.source_text import SourceText, called_name, source_of, spot_of
from tfdata_playground.views.images.written import KERAS_LAYERS, TF_IMAGE, Knob, WrittenDial, WrittenNumber

ARITHMETIC = (
    ast.Constant,
    ast.Name,
    ast.BinOp,
    ast.UnaryOp,
    ast.Tuple,
    ast.List,
    ast.operator,
    ast.unaryop,
    ast.Load,
)


def written_dials(session: Session) -> tuple[WrittenDial, ...]:
    """Those of `tf.image` calls in the chain's functions, and of the Keras layers that it or the model uses."""
    loaded = session.load()
    if not loaded.runs:
        return ()
    ((path, run),) = loaded.runs.items()
    variables = {name: value for scope in reversed(run.scopes(run.step)) for name, value in scope.items()}
    dials: list[WrittenDial] = []
    layers = leading_layers(loaded.model) if MODEL in session.chain().by_key else []
    for op in above(session.chain().end, Kind.MAP):
        if op.key == MODEL or not op.traced.draws:
            continue
        found = reach(op.traced.python)
        layers += found.objects
        for file, source, call in found.written(ast.Call):
            knob = TF_IMAGE.get(called_name(call).removeprefix("stateless_"))
            known = next(f.__globals__ for f in found.functions if f.__code__.co_filename == file)
            dials += _dial(knob, op.key, file, source, call, known) if knob else ()
    used = {type(layer).__name__ for layer in layers}
    if script := source_of(str(path)):
        for call in sorted(script.calls_by_end.values(), key=script.start):
            if (name := called_name(call)) in used and name in KERAS_LAYERS:
                dials += _dial(KERAS_LAYERS[name], "", str(path), script, call, variables)
    return tuple({dial.numbers: dial for dial in dials}.values())


def _dial(
    knob: Knob, stage: str, file: str, source: SourceText, call: ast.Call, variables: Mapping[str, Any]
) -> Iterator[WrittenDial]:
    """None if a number is computed in a way that cannot be followed here."""
    given = dict(zip(knob.parameters, call.args, strict=False)) | {
        k.arg: k.value for k in call.keywords if k.arg
    }
    numbers = []
    for node in (given[name] for name in knob.parameters if name in given and name != "image"):
        if (value := _value(node, variables)) is None:
            return
        numbers.append(WrittenNumber(source.start(node), source.end(node), value))
    dial = WrittenDial(called_name(call), knob, stage, file, spot_of(file, call.lineno), tuple(numbers))
    if numbers and dial.as_written:
        yield dial


def _value(node: ast.expr, variables: Mapping[str, Any]) -> float | tuple[float, ...] | None:
    if not all(isinstance(part, ARITHMETIC) for part in ast.walk(node)):
        return None
    numbers = {
        name: value for name, value in variables.items() if isinstance(value, int | float | tuple | list)
    }
    try:
        value = eval(compile(ast.Expression(node), "<argument>", "eval"), {"__builtins__": {}}, numbers)
        return tuple(map(float, value)) if isinstance(value, tuple | list) else float(value)
    except (NameError, TypeError, ValueError, ArithmeticError):
        return None
