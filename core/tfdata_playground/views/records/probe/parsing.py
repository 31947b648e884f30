"""TensorFlow's parsers on the same records: what each spec gives, and how fast."""

from typing import Any

import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.codegen.feature_specs import DEFAULTS, FeatureSpec, fixed_shape, parse_specs
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.engine.plain.task import Task, answer
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.tfrecord.inspection import intact
from tfdata_playground.tfrecord.protos import Values, decode_example
from tfdata_playground.views.records.probe.rates import BATCH, examples_per_second
from tfdata_playground.views.records.request import Parsed, ParseTrial, RaceParsing, TryParsing
from tfdata_playground.views.records.viewing import number_text, quoted, values_text

ROWS, FIRST_ROWS, ITEMS = 5, 2, 6
SEARCHED, SEARCHED_BYTES = 10_000, 100_000_000
RACED, RACED_BYTES = 2_000, 8_000_000


@answer.register
def try_specs(request: TryParsing, task: Task) -> ParseTrial:
    key, shape = request.key, fixed_shape(request.length)
    fixed = FeatureSpec(key, request.type, shape)
    codes = (
        fixed.code(),
        FeatureSpec(key, request.type, shape, DEFAULTS[request.type]).code(),
        f"tf.io.VarLenFeature(tf.{request.type})",
        FeatureSpec(key, request.type, None).code(),
    )
    specs = [{key: _built(code)} for code in codes]
    chosen, searched = _telling_records(request, task)
    rows = [
        (
            number,
            "no Example" if stored is None else values_text(key, stored, {}) if stored[0] else "missing",
            [_parsed(tf.io.parse_single_example, data, spec, _why(request, stored)) for spec in specs],
        )
        for number, data, stored in chosen
    ]
    batch = []
    for column, spec in enumerate(specs):
        culprit = next((number for number, _, cells in rows if not cells[column].ok), None)
        why = "" if culprit is None else f"record {culprit:,} fails the whole batch"
        batch.append(_parsed(tf.io.parse_example, [data for _, data, _ in chosen], spec, why))
    return ParseTrial(tuple(code.removeprefix("tf.io.") for code in codes), rows, batch, searched)


@answer.register
def race(request: RaceParsing, task: Task) -> list[Rung]:
    spec, records, size = {each.key: _built(each.code()) for each in parse_specs(request.features)}, [], 0
    for _, record in intact(request.starts):
        records += [record.data] if record.data is not None else []
        if len(records) == RACED or (size := size + record.size) > RACED_BYTES:
            break
    source = tf.data.Dataset.from_tensor_slices(records).repeat()
    ragged = any(isinstance(each, tf.io.RaggedFeature) for each in spec.values())
    singly = source.map(lambda record: tf.io.parse_single_example(record, spec))
    return examples_per_second(
        task,
        {
            "parse_single_example, then batch": singly.ragged_batch(BATCH) if ragged else singly.batch(BATCH),
            "batch, then parse_example": source.batch(BATCH).map(
                lambda batch: tf.io.parse_example(batch, spec)
            ),
        },
    )


def _built(code: str) -> Any:
    """The code is `FeatureSpec`'s own, so that what is shown is what runs."""
    return eval(code, {"tf": tf})


def _telling_records(request: TryParsing, task: Task) -> tuple[list[tuple[int, bytes, Values | None]], int]:
    """The first records, then the first of each other type or length."""
    chosen: dict[object, tuple[int, bytes, Values | None]] = {}
    searched = size = 0
    for number, record in intact(request.starts):
        task.check()
        searched, size = searched + 1, size + record.size
        if record.data is not None:
            example = decode_example(record.data)
            stored = example.features.get(request.key, (None, ())) if example else None
            case = stored and (stored[0], len(stored[1]))
            if case not in chosen or len(chosen) < FIRST_ROWS:
                chosen[number if case in chosen else case] = number, record.data, stored
        if searched == SEARCHED or size > SEARCHED_BYTES:
            break
    if not chosen:
        raise PlaygroundError("no record is small enough to be parsed here.")
    # One that has no value, or no Example, says more than yet another length.
    rows = list(chosen.values())
    rows[FIRST_ROWS:] = sorted(rows[FIRST_ROWS:], key=lambda row: bool(row[2] and row[2][0] == request.type))
    return sorted(rows[:ROWS], key=lambda row: row[0]), searched


def _why(request: TryParsing, stored: Values | None) -> str:
    """What a failure on this record would be due to."""
    if stored is None:
        return "it is no Example"
    kind, values = stored
    if kind is None:
        return "it is missing, and there is no default"
    if kind != request.type:
        return f"it is stored as {kind}, not {request.type}"
    return f"it has {words.count(len(values), 'value')}, not {request.length:,}"


def _parsed(parse: Any, data: Any, spec: dict[str, Any], why: str) -> Parsed:
    try:
        (tensor,) = parse(data, spec).values()
    except tf.errors.OpError as error:
        return Parsed(False, why or last_line(error.message))
    if isinstance(tensor, tf.SparseTensor):
        shape = tensor.dense_shape.numpy().tolist()
        return Parsed(True, f"sparse, shape {shape}, values {_text(tensor.values[: ITEMS + 1].numpy())}")
    ragged = isinstance(tensor, tf.RaggedTensor)
    return Parsed(True, ("ragged " if ragged else "") + _text(tensor.numpy()))


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return quoted(value, 16)
    if not getattr(value, "ndim", 0):
        return number_text(value)
    return words.shorten(f"[{', '.join(map(_text, value[:ITEMS]))}{', …' if len(value) > ITEMS else ''}]", 90)
