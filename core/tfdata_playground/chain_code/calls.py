"""Which reader a call goes to, by what is called and what it is given."""

import ast
import re
import sys
from collections.abc import Iterator
from typing import Any

from tfdata_playground.chain_code import constants, images, methods, records, sources, stand_ins, terms
from tfdata_playground.chain_code.effects import BUILT_IN, REFLECTIVE
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.values import (
    MOST_ORIGIN,
    Call,
    Data,
    Guess,
    Large,
    Library,
    Made,
    Partial,
    Term,
    Unknown,
    Unreadable,
    called,
)
from tfdata_playground.codegen.expressions import FUNCTIONS, TEXT_TESTS

RENAMED = (
    (r"^tensorflow_datasets\b", "tfds"),
    (r"^tensorflow\b", "tf"),
    (r"^numpy\b", "np"),
    (r"^pandas\b", "pd"),
    (r"^tf\.compat\.v\d\b", "tf"),
    (r"^(tf\.keras|tf_keras)\b", "keras"),
    (r"^tf\.math\.", "tf."),
    (r"^keras\.layers\.experimental\.preprocessing\.", "keras.layers."),
    (r"^keras\.models\.Sequential$", "keras.Sequential"),
    (r"^tf\.(read_file|parse_single_example|parse_example|decode_csv|\w+Feature)$", r"tf.io.\1"),
)
UNIMPORTED = {
    **{
        name: name
        for name in ("tf", "np", "pd", "keras", "tfds", "time", "os", "math", "glob", "pathlib", "functools")
    },
    **{name: name for name in BUILT_IN},
    "tensorflow": "tf",
    "layers": "keras.layers",
    "Sequential": "keras.Sequential",
    "Dataset": "tf.data.Dataset",
    "AUTOTUNE": "tf.data.AUTOTUNE",
    "AUTO": "tf.data.AUTOTUNE",
    "Path": "pathlib.Path",
    "partial": "functools.partial",
    "sleep": "time.sleep",
    "image_dataset_from_directory": "keras.utils.image_dataset_from_directory",
    **{
        name: f"keras.layers.{name}"
        for name in (
            "TextVectorization",
            "StringLookup",
            "Rescaling",
            "Resizing",
            "RandomFlip",
            *images.FACTOR_LAYERS,
        )
    },
}
"""What a name is taken for where the code neither imports nor defines it."""
OBJECTS = re.compile(
    r"keras\.layers\.\w+|keras\.Input|tf\.io\.\w+Feature|tf\.(Ragged)?TensorSpec|tf\.data\.Options"
)
PRINTING = ("print", "tf.print")
UNCHANGING = (
    "tf.TensorShape",
    "tf.function",
    "tf.autograph.experimental.do_not_convert",
    "tqdm",
    "tqdm.tqdm",
    "tqdm.auto.tqdm",
)
SEEDING = ("tf.random.set_seed", "keras.utils.set_random_seed")
SOURCE_NAMES = re.compile(r"tf\.data\..+|keras\..+_dataset_from_directory")


def usual_name(dotted: str) -> str:
    for pattern, name in RENAMED:
        dotted = re.sub(pattern, name, dotted)
    return dotted


def imported(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Library | Unknown]]:
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            name, dotted = alias.asname or alias.name, f"{statement.module}.{alias.name}"
        else:
            name = alias.asname or alias.name.partition(".")[0]
            dotted = alias.name if alias.asname else name
        root = usual_name(dotted).partition(".")[0]
        known = root in (*UNIMPORTED.values(), "tqdm") or root in sys.stdlib_module_names
        yield (
            name,
            Library(usual_name(dotted)) if known or isinstance(statement, ast.Import) else Unknown(name),
        )


def unknown_result(call: Call, *others: Any) -> Unknown:
    origins = [leaf.hint for leaf in (*others, *call.args[:4]) if isinstance(leaf, Unknown)]
    return Unknown(call.text or call.name, " ".join([call.text or call.name, *origins])[:MOST_ORIGIN])


def _given(call: Call, kind: type) -> list[Any]:
    """Arguments of a type, also those in a short list or dict."""
    values = [*call.args, *call.kwargs.values()]
    inner = [
        each
        for v in values
        if isinstance(v, list | tuple | dict) and len(v) < 300
        for each in (v.values() if isinstance(v, dict) else v)
    ]
    return [each for each in (*values, *inner) if isinstance(each, kind)]


def of_library(graph: Graph, call: Call) -> Any:
    name = call.name
    if name in REFLECTIVE:
        raise Unreadable(f"{name} can change anything, and would have to be run.")
    if name == "functools.wraps":
        return Library("tf.function")
    if name in UNCHANGING:
        return call.args[0] if call.args else Library(name)
    if name == "time.sleep":
        _sleep(graph, call)
        return None
    if name in SEEDING and call.args and isinstance(call.args[0], int):
        graph.global_seed = call.args[0] % 2**31
        return None
    if name == "functools.partial" and call.args:
        return Partial(call.args[0], call.args[1:], call.kwargs)
    if name == "keras.Sequential":
        layers = call.args[0] if call.args else call.kwargs.get("layers", [])
        return (
            Made(name, (), {"layers": list(layers)})
            if isinstance(layers, list | tuple)
            else unknown_result(call)
        )
    if OBJECTS.fullmatch(name):
        return Made(name, call.args, dict(call.kwargs))
    if name == "tfds.load":
        return sources.catalogue_dataset(graph, call)
    if SOURCE_NAMES.fullmatch(name):
        return _of_tf_data(graph, call)
    if name in ("tf.py_function", "tf.numpy_function"):
        return _in_python(graph, call)
    if name in PRINTING:
        graph.shown += _given(call, Data)
        return None
    return _of_tensors(graph, call) if _given(call, Term) else _of_constants(graph, call)


def _sleep(graph: Graph, call: Call) -> None:
    seconds = call.args[0] if call.args else None
    graph.slept_ms += 1000 * (seconds if isinstance(seconds, int | float) and seconds >= 0 else 0.01)
    if graph.mapping and not graph.in_python:
        graph.remark("Outside py_function a map sleeps only once, while it is traced. Here each call does.")


def _of_tensors(graph: Graph, call: Call) -> Any:
    name = call.name
    if name in records.PARSERS:
        return records.function(call, bool(graph.mapping and graph.source_of(graph.mapping).stand_in))
    arranges = (
        name in ("list", "tuple", "zip", "enumerate", "len")
        and call.args
        and not isinstance(call.args[0], Term)
    )
    if name == "dict" or arranges:
        return _of_constants(graph, call)
    return images.function(graph, call) if images.handles(name) else terms.function(graph, call)


def _of_constants(graph: Graph, call: Call) -> Any:
    match call.name, call.args:
        case "len", [Data() as data]:
            return methods.count(graph, data)
        case "len", [Unknown(unread=None) as unknown]:
            return Guess(stand_ins.size(graph, unknown), unknown.name)
        case "str" | "pathlib.Path", [Unknown() as unknown]:
            return unknown
    try:
        return constants.function(call)
    except constants.NOT_CONSTANT as error:
        graph.shown += _given(call, Data)
        if isinstance(error, OverflowError) and call.name.startswith(("np.", "tf.")):
            return Large(call.text, call.text)
        return unknown_result(call)


def _of_tf_data(graph: Graph, call: Call) -> Any:
    name = call.name.rpartition(".")[2]
    if name == "zip":
        return methods.zipped(graph, call)
    if name == "sample_from_datasets":
        return methods.sampled(graph, call)
    if name == "cardinality" and call.args:
        return methods.count(graph, methods.dataset(graph, call.args[0]))
    if (source := sources.function(graph, call)) is not None:
        return source
    if (
        call.name.startswith("tf.data.experimental.")
        and name[0].islower()
        and not name.startswith(("make_", "choose_"))
    ):
        return Made(call.name, call.args, dict(call.kwargs))
    raise Unreadable(f"There is no card for {name}{' in a nested chain' if graph.outer is not None else ''}.")


def _in_python(graph: Graph, call: Call) -> Any:
    given = call.bound(func=None, inp=None, Tout=None, stateful=True)
    if given["func"] is None:  # as a decorator
        return Library("tf.function")
    if not isinstance(given["inp"], list | tuple):
        raise Unreadable(f"{call.name} needs a list of inputs.", needs_python=False)
    slept, graph.in_python = graph.slept_ms, True
    try:
        result = graph.invoke_later(given["func"], Call(called(given["func"]), given["inp"], {}))
    finally:
        graph.in_python = False
    if graph.slept_ms == slept:
        graph.remark(f"{call.name} is read as TensorFlow's own ops, which do not hold Python's lock.")
    several = isinstance(given["Tout"], list | tuple)
    dtypes, results = (
        (given["Tout"] if several else [given["Tout"]]),
        (result if isinstance(result, list | tuple) else [result]),
    )
    if len(dtypes) != len(results):
        raise Unreadable(
            f"{call.name} has {len(dtypes)} types in Tout for {len(results)} results.", needs_python=False
        )
    return list(results) if several else results[0]


def of_unknown(graph: Graph, function: Unknown, call: Call) -> Any:
    tensors = _given(call, Term)
    if tensors and not function.origin and (function.name in FUNCTIONS or function.name in TEXT_TESTS):
        return terms.function(graph, call)
    if tensors:
        return stand_ins.for_call(
            called(function), call.args, "is not defined here" if not function.origin else "cannot be read"
        )
    graph.shown += _given(call, Data)
    return unknown_result(call, function)


def of_method(graph: Graph, receiver: Any, call: Call) -> Any:
    if "distribute_dataset" in call.name:
        raise Unreadable(f"There is no card for {call.name}.")
    if isinstance(receiver, Unknown) and methods.is_dataset(receiver, call.name):
        receiver = stand_ins.for_dataset(graph, receiver)
    if isinstance(receiver, Data):
        return methods.method(graph, receiver, call)
    if isinstance(receiver, Term):
        return terms.method(graph, receiver, call)
    if isinstance(receiver, Made) and call.name == "adapt":
        graph.unused.update(_given(call, Data))
        return None
    if isinstance(receiver, Made) and call.name == "add" and receiver.name == "keras.Sequential":
        receiver.kwargs["layers"] += call.args[:1]
        return None
    try:
        return constants.method(receiver, call)
    except constants.NOT_CONSTANT:
        if _given(call, Term):
            raise Unreadable(f"No card can do {call.text}.") from None
        graph.shown += _given(call, Data)
        return unknown_result(call, receiver)
