"""`parse_single_example` and `decode_csv`, as the cards that do the same."""

import re
from typing import Any

from tfdata_playground.chain_code import terms
from tfdata_playground.chain_code.values import Array, Call, Library, Made, Term, Unreadable, called
from tfdata_playground.codegen.feature_specs import FeatureSpec
from tfdata_playground.files.table_formats import SEPARATORS

PARSERS = ("tf.io.parse_single_example", "tf.io.parse_example", "tf.io.decode_csv", "tf.sparse.to_dense")
IMAGE_KEY = re.compile(r"^(image|img)([/_](raw|encoded|bytes|data))?$|encoded$", re.IGNORECASE)
SAMPLE_IMAGE = "image/encoded"
SAMPLE_KEYS = {
    "x": ("float32", (8,)),
    "label": ("int64", ()),
    "id": ("string", ()),
    "position": ("int64", ()),
}
PLACEHOLDERS: dict[str, int | float | str] = {"int64": 0, "float32": 0.0, "string": ""}
CSV_TYPES = {"f": "float", "i": "int", "O": "text", "U": "text"}


def function(call: Call, on_samples: bool) -> Any:
    """`on_samples` says that the files are a stand-in, and so do not have the code's own keys."""
    if call.name == "tf.sparse.to_dense":
        return call.bound("sp_input", default_value=None)["sp_input"]
    if call.name == "tf.io.decode_csv":
        return _cells(call)
    record, features = call.bound("serialized", "features").values()
    if not isinstance(features, dict):
        raise Unreadable(
            f"The features should be a dict that is written out, but they are {called(features)}."
        )
    specs, note = {str(key): _spec(str(key), feature) for key, feature in features.items()}, ""
    if on_samples:
        specs = _for_samples(specs)
        note = "A key that the sample records lack has a default here."
    written = ", ".join(map(str, specs.values()))
    parsed = Term("", (terms.term(record),), ("parse_example", {"features": written}), note)
    return {key: terms.subscript(parsed, spec.key) for key, spec in specs.items()}


def _spec(key: str, feature: Any) -> FeatureSpec:
    name = feature.name.rpartition(".")[2] if isinstance(feature, Made) else ""
    if name not in ("FixedLenFeature", "VarLenFeature", "RaggedFeature"):
        raise Unreadable(f"No card can parse {key} as {called(feature)}.")
    made = Call(name, feature.args, feature.kwargs)
    given = (
        made.bound("shape", "dtype", default_value=None) if name == "FixedLenFeature" else made.bound("dtype")
    )
    dtype, shape, default = given["dtype"], given.get("shape"), given.get("default_value")
    dtype = dtype.name.rpartition(".")[2] if isinstance(dtype, Library) else dtype
    shape = [shape] if isinstance(shape, int) else shape
    sized = shape is None or (
        isinstance(shape, list | tuple) and all(isinstance(size, int) for size in shape)
    )
    if (
        not isinstance(dtype, str)
        or dtype not in PLACEHOLDERS
        or not sized
        or not isinstance(default, int | float | str | None)
    ):
        raise Unreadable(f"The type, shape or default of {key} is not one that a card has.")
    return FeatureSpec(key, dtype, None if shape is None else tuple(shape), default)


def _for_samples(specs: dict[str, FeatureSpec]) -> dict[str, FeatureSpec]:
    image = next(
        (key for key, spec in specs.items() if spec.type == "string" and IMAGE_KEY.search(key)), None
    )
    fitted = {}
    for key, spec in specs.items():
        if key == image:
            fitted[key] = FeatureSpec(SAMPLE_IMAGE, "string")
        else:
            clashes = SAMPLE_KEYS.get(key, (spec.type, spec.shape)) != (spec.type, spec.shape)
            default = None if spec.shape is None else PLACEHOLDERS[spec.type]
            fitted[key] = FeatureSpec(f"own/{key}" if clashes else key, spec.type, spec.shape, default)
    return fitted


def _cells(call: Call) -> list[Term]:
    line, defaults, separator, missing = call.bound(
        "records", "record_defaults", field_delim=",", na_value=""
    ).values()
    names = [name for name, text in SEPARATORS.items() if text == separator]
    if not names or not isinstance(defaults, list | tuple) or not defaults:
        raise Unreadable(
            "decode_csv is read with a list of record_defaults that is written out, and a usual separator."
        )
    columns = {f"c{number}": _csv_type(default) for number, default in enumerate(defaults)}
    settings = {
        "columns": ", ".join(f"{name}: {kind}" for name, kind in columns.items()),
        "separator": names[0],
        "na_value": missing,
    }
    note = "Whole numbers are int64, and a missing number is NaN and not the script's default."
    row = Term("", (terms.term(line),), ("decode_csv", settings), note)
    return [terms.subscript(row, name) for name in columns]


def _csv_type(default: Any) -> str:
    if isinstance(default, list | tuple) and len(default) == 1:
        default = default[0]
    if isinstance(default, Array):
        kind: str = default.values.dtype.kind
    elif isinstance(default, Library):
        kind = "U" if default.name.endswith("string") else default.name.rpartition(".")[2][:1]
    else:
        kind = {float: "f", int: "i", str: "U"}.get(type(default), "")
    if kind not in CSV_TYPES:
        raise Unreadable(f"No card has a column like {called(default)}.")
    return CSV_TYPES[kind]
