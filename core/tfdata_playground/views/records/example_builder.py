"""An Example typed into a table, as the Python that writes and parses it."""

import csv
import math
from collections.abc import Sequence

from tfdata_playground import words
from tfdata_playground.codegen.feature_specs import FeatureSpec, fixed_shape
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.views.records.request import Row

LISTS = {
    "string": ("bytes_list", "BytesList"),
    "float32": ("float_list", "FloatList"),
    "int64": ("int64_list", "Int64List"),
}
FLOAT32_MAX = 3.4028235e38
SOURCE = """\
import tensorflow as tf

features = {{
{features}}}
example = tf.train.Example(features=tf.train.Features(feature=features))
record = example.SerializeToString(deterministic=True)

spec = {{
{specs}}}
parsed = tf.io.parse_single_example(record, spec)


def write(path):
    with tf.io.TFRecordWriter(path) as writer:
        writer.write(record)
"""


def example_source(rows: Sequence[Row]) -> str:
    """A row without a key is left out."""
    features, specs, seen = "", "", set()
    for row in (row for row in rows if row.key):
        if row.key in seen:
            raise PlaygroundError(f"The key {row.key} is there twice.")
        seen.add(row.key)
        values, (field, message) = _values(row), LISTS[row.type]
        spec = FeatureSpec(row.key, row.type, fixed_shape(len(values)) if values else None)
        features += f"    {literal(row.key)}: tf.train.Feature({field}={call(f'tf.train.{message}', value=values)}),\n"
        specs += f"    {literal(row.key)}: {spec.code()},\n"
    if not seen:
        raise PlaygroundError("Give at least one feature a key.")
    return SOURCE.format(features=features, specs=specs)


def _values(row: Row) -> list[object]:
    """Commas separate them, and quotes keep a comma inside a text."""
    text = " ".join(row.values.splitlines()).strip()
    text = text[1:-1] if text[:1] + text[-1:] == "[]" else text
    return [_value(row, cell.strip()) for cell in next(csv.reader([text], skipinitialspace=True), [])]


def _value(row: Row, text: str) -> object:
    try:
        if row.type == "string":
            return Raw(
                f"b{literal(text)}" if text.isascii() else f"{literal(text.encode().decode())}.encode()"
            )
        if row.type == "int64" and -(2**63) <= int(text) < 2**63:
            return int(text)
        if row.type == "float32" and not FLOAT32_MAX < abs(float(text)) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise PlaygroundError(
        f"{row.key}: {words.shorten(text, 40)!r} is no {row.type}. Change the value or the type."
    )
