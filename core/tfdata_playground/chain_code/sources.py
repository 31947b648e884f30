"""The calls that start a Dataset, as source cards."""

import os
from typing import Any

import numpy as np

from tfdata_playground import words
from tfdata_playground.chain_code import constants, stand_ins
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.tracking import is_from_outside
from tfdata_playground.chain_code.values import (
    Array,
    Call,
    Closure,
    Data,
    Library,
    Made,
    Partial,
    Term,
    TooMuch,
    Unknown,
    Unreadable,
    called,
    leaves,
    require_read,
)
from tfdata_playground.codegen.literals import literal
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_VALUES_LENGTH
from tfdata_playground.stages.base import INT64_MAX
from tfdata_playground.tfrecord.paths import split_glob

FILE_ENDINGS = (".jpg", ".jpeg", ".png", ".txt", ".csv", ".tsv", ".tfrecord", ".tfrecords", ".tfrec")
USUAL_DTYPES = ("int32", "float32", "bool", "object")
LONGEST_LISTED = 100
"""A longer run of whole numbers is a `range` card."""


def function(graph: Graph, call: Call) -> Data | None:
    """`None` if the call is not one of them."""
    name = call.name.rpartition(".")[2]
    if graph.outer is not None:
        return _nested(graph, name, call)
    reader = {
        "range": _range,
        "counter": _counter,
        "Counter": _counter,
        "from_tensor_slices": _slices,
        "from_tensors": _tensors,
        "from_generator": _generated,
        "list_files": _listed_files,
        "TextLineDataset": _lines,
        "TFRecordDataset": _records,
        "image_dataset_from_directory": _image_folder,
        "text_dataset_from_directory": _text_folder,
        "make_csv_dataset": _csv,
    }.get(name)
    return reader(graph, call) if reader else None


def _nested(graph: Graph, name: str, call: Call) -> Data | None:
    expression = graph.outer.expression
    match name:
        case "range" if len(call.args) in (1, 2) and not call.kwargs:
            start, stop = map(_uncast, [0, *call.args][-2:])
            return graph.add("each_range", {"start": expression(start), "stop": expression(stop)})
        case "from_tensors":
            return graph.add(
                "each_repeat", {"value": expression(call.bound("tensors")["tensors"]), "count": "1"}
            )
        case "from_tensor_slices":
            return graph.add("each_slice", {"expression": expression(call.bound("tensors")["tensors"])})
        case "TextLineDataset" | "TFRecordDataset":
            file = call.bound("filenames", compression_type=None, buffer_size=None, num_parallel_reads=None)
            if not graph.outer.is_whole(file["filenames"]):
                raise Unreadable(
                    f"In a nested chain, {name} reads the file that the element names, and no other."
                )
            return graph.add("each_line" if name == "TextLineDataset" else "each_tfrecord", {})
    return None


def whole_number(graph: Graph, value: Any) -> str:
    return str(graph.outer.expression(_uncast(value)))


def _uncast(value: Any) -> Any:
    """A nested source casts its counts by itself."""
    return value.operands[0] if isinstance(value, Term) and value.form == "int({0})" else value


def _range(graph: Graph, call: Call) -> Data:
    if len(call.args) not in (1, 2, 3) or call.kwargs.keys() - {"output_type", "name"}:
        raise Unreadable("range takes a stop, or a start, a stop and a step.", needs_python=False)
    bounds = [0, *call.args] if len(call.args) == 1 else call.args
    data = graph.add("range", dict(zip(("start", "stop", "step"), bounds, strict=False)))
    dtype = called(call.kwargs.get("output_type", Library("int64"))).rpartition(".")[2]
    return data if dtype == "int64" else graph.add("cast", {"dtype": dtype}, data)


def _counter(graph: Graph, call: Call) -> Data:
    note = "A range that will not end in practice stands in for the counter."
    return graph.add("range", {**call.bound(start=0, step=1), "stop": INT64_MAX // 2}, stand_in=note)


def _described(call: Call, value: Any) -> tuple[str, str]:
    """What to call the data, and the words that say what kind it is."""
    unknown = [leaf for leaf in leaves(value) if isinstance(leaf, Unknown)]
    names = list(dict.fromkeys(leaf.name for leaf in unknown))[:3]
    written = call.text.partition("(")[2].removesuffix(")")
    what = words.listing(names) if names else called(value) if isinstance(value, str) else written
    hints = [
        *names,
        written,
        "=",
        *(leaf.origin for leaf in unknown[:3]),
        value if isinstance(value, str) else "",
    ]
    return words.shorten(what, 80), " ".join(hints)


def _is_known(value: Any) -> bool:
    return all(isinstance(leaf, bool | int | float | str | Array) for leaf in leaves(value))


def _slices(graph: Graph, call: Call) -> Data:
    value = call.bound("tensors")["tensors"]
    what, hint = _described(call, value)
    if isinstance(value, constants.Ragged):
        return _sequences(graph, list(value), "The rows of the ragged tensor come from a generator.")
    first = next(leaves(value), None)
    if isinstance(first, str) and first.lower().endswith(FILE_ENDINGS) and _reads_files(graph):
        hint += f" files {first}"
        if not isinstance(value, tuple):
            return _own_files(graph, "list_files", value, shuffle=False) or stand_ins.for_files(
                graph, what, hint, shuffle=False
            )
    elif _is_known(value):
        return _typed(graph, "values", value)
    if isinstance(value, dict) and len(value) < 8:
        data = stand_ins.for_arrays(graph, what, hint, len(value))
        flow = graph[data].flow
        single = len(value) == 1 or flow is None or not isinstance(flow.layout, tuple)
        last = 0 if single else len(flow.layout) - 1  # type: ignore[union-attr,arg-type]
        entries = [
            f"{literal(str(key))}: {'x' if single else f'x[{min(n, last)}]'}" for n, key in enumerate(value)
        ]
        return graph.add("map", {"expression": f"{{{', '.join(entries)}}}"}, data)
    if not isinstance(value, tuple) and graph.uses.reads_records_or_lines:
        return stand_ins.for_files(graph, what, hint, shuffle=False)
    return stand_ins.for_arrays(graph, what, hint, min(len(value), 8) if isinstance(value, tuple) else 1)


def _reads_files(graph: Graph) -> bool:
    return graph.uses.reads_records_or_lines or "map" in graph.uses.calls


def _tensors(graph: Graph, call: Call) -> Data:
    value = call.bound("tensors")["tensors"]
    if not _is_known(value):
        what, hint = _described(call, value)
        data = stand_ins.for_arrays(graph, what, hint, min(len(value), 8) if isinstance(value, tuple) else 1)
        return graph.add(
            "batch", {"batch_size": graph[data].count or 1000}, data, stand_in="It makes them one element."
        )
    arrays = _arrays(value)
    if all(array.values.ndim for array in leaves(arrays)):
        return _typed(graph, "from_tensors", arrays)
    return _typed(graph, "values", _each(arrays, lambda array: Array(array.values[None], array.random)))


def _each(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each(item, change) for key, item in value.items()}
    return tuple(_each(item, change) for item in value) if isinstance(value, tuple) else change(value)


def _arrays(value: Any, dtype: Any = None) -> Any:
    try:
        return _each(value, lambda item: constants.as_array(item, tensorflow=True, dtype=dtype))
    except OverflowError:
        raise TooMuch("These values are too many for a card.") from None
    except constants.NOT_CONSTANT:
        raise Unreadable("A tensor's rows must be of one length and one type.", needs_python=False) from None


def _typed(graph: Graph, kind: str, value: Any, **more: Any) -> Data:
    arrays = _arrays(value)
    found: list[Array] = list(leaves(arrays))
    if not found or any(not array.values.ndim or not array.values.size for array in found):
        raise Unreadable("A Dataset needs lists that are not empty, to slice.", needs_python=False)
    values = found[0].values
    counting = values.ndim == 1 and values.dtype.kind == "i" and np.all(np.diff(values) == 1)
    if kind == "values" and isinstance(arrays, Array) and counting and len(values) > LONGEST_LISTED:
        graph.remark("This run of whole numbers is a range card, which gives the same elements.")
        data = graph.add("range", {"start": int(values[0]), "stop": int(values[-1]) + 1}, **more)
        return data if values.dtype == np.int64 else graph.add("cast", {"dtype": values.dtype.name}, data)
    text = literal(_each(arrays, lambda array: _listed(array.values)))
    if len(text) > MAX_VALUES_LENGTH:
        raise TooMuch(
            f"These values take {len(text):,} characters; the limit for a card is {MAX_VALUES_LENGTH:,}."
        )
    names = [array.values.dtype.name for array in found]
    dtypes = "" if set(names) <= set(USUAL_DTYPES) else ", ".join(names).replace("object", "string")
    if drawn := next((array.random for array in found if array.random), ""):
        more["stand_in"] = f"Fixed values of the same shape stand in for those of {drawn}."
    return graph.add(kind, {"values": text, "dtypes": dtypes}, **more)


def _listed(values: Any) -> Any:
    """A float32 is written with the digits that it needs, and not with those of a float64."""
    return (values.astype(str).astype(float) if values.dtype == np.float32 else values).tolist()


def _generated(graph: Graph, call: Call) -> Data:
    given = call.bound("generator", output_types=None, output_shapes=None, args=None, output_signature=None)
    function, graph.slept_ms = given["generator"], 0
    wanted = given["output_types"] or given["output_signature"]
    specs = [_dtype_of(spec) for spec in leaves(wanted)]
    items: Any = None
    if isinstance(function, Closure | Partial) and isinstance(given["args"], list | tuple | None):
        items = graph.invoke_later(function, Call(called(function), given["args"] or (), {}))
        items = constants.items(items) if isinstance(items, Array) else items
        items = list(items) if isinstance(items, str | dict) else items
        if not any(map(is_from_outside, leaves(items))):
            for leaf in leaves(items):
                require_read(leaf)
            if not (isinstance(items, list | tuple) and items and _is_known(items)):
                raise Unreadable(f"{called(function)} yields nothing that a card can hold.")
    if not (isinstance(items, list | tuple) and items and _is_known(items)):
        data = _for_generator(graph, function, wanted)
    elif isinstance(items[0], tuple | dict) and isinstance(wanted, tuple | dict):
        data = _columns(graph, items, specs, function)
    else:
        data = _sequences(graph, list(items), "", specs[0])
    if graph.slept_ms:
        yielded = len(items) if isinstance(items, list) and items else 1
        graph.sleep_as_cost(graph.source_of(data), graph.slept_ms / yielded, "element")
    graph.slept_ms = 0
    return data


def _dtype_of(spec: Any) -> Any:
    if isinstance(spec, Made):
        return Call(spec.name, spec.args, spec.kwargs).bound(shape=None, dtype=Library("tf.float32"))["dtype"]
    return spec


def _for_generator(graph: Graph, function: Any, wanted: Any) -> Data:
    what = f"what {called(function)} yields"
    specs = [spec for spec in leaves(wanted) if isinstance(spec, Made)]
    shapes = [Call(spec.name, spec.args, spec.kwargs).bound(shape=(), dtype=None)["shape"] for spec in specs]
    ranks = [len(shape) if isinstance(shape, list | tuple) else 1 for shape in shapes]
    count = min(len(wanted), 8) if isinstance(wanted, tuple) else 1
    if ranks[:1] == [1] and count == 1:
        return graph.add("generator", {}, stand_in=f"Sequences of several lengths stand in for {what}.")
    texts = any(_dtype_of(spec) == Library("tf.string") for spec in leaves(wanted))
    return stand_ins.for_arrays(
        graph, what, "images" if ranks[:1] == [3] else ("text" if texts else ""), count
    )


def _columns(graph: Graph, items: Any, dtypes: list[Any], function: Any) -> Data:
    keys = list(items[0]) if isinstance(items[0], dict) else list(range(len(items[0])))
    try:
        columns = [
            constants.as_array([constants.subscript(item, key) for item in items], True, dtype)
            for key, dtype in zip(keys, dtypes, strict=True)
        ]
    except constants.NOT_CONSTANT:
        if not any(map(is_from_outside, leaves(items))):
            raise Unreadable(
                f"{called(function)} yields parts of several lengths, which no card does."
            ) from None
        note = f"Sequences of several lengths, with labels, stand in for what {called(function)} yields."
        return graph.add("map", {"expression": "(x, len(x) % 2)"}, graph.add("generator", {}, stand_in=note))
    graph.remark("What the generator yields is on a values card, whose number of elements TensorFlow knows.")
    return _typed(
        graph,
        "values",
        dict(zip(keys, columns, strict=True)) if isinstance(items[0], dict) else tuple(columns),
    )


def _sequences(graph: Graph, items: list[Any], remark: str, dtype: Any = None) -> Data:
    arrays = [_arrays(list(item) if isinstance(item, tuple) else item, dtype) for item in items]
    if not arrays or not all(isinstance(array, Array) for array in arrays):
        raise Unreadable("A generator card yields numbers, texts or lists of them.")
    if remark:
        graph.remark(remark)
    name = next((array for array in arrays if array.values.size), arrays[0]).values.dtype.name
    settings = {
        "values": literal([_listed(array.values) for array in arrays]),
        "dtype": name.replace("object", "string"),
    }
    drawn = next((array.random for array in arrays if array.random), "")
    return graph.add("generator", settings, stand_in=drawn and f"Fixed values stand in for those of {drawn}.")


def _own_files(graph: Graph, kind: str, files: Any, **settings: Any) -> Data | None:
    """The card for files that are there, and may be read."""
    if isinstance(files, list | tuple) and len(files) == 1:
        files = files[0]
    if not isinstance(files, str) or "\0" in files or len(files) > 1000:
        return None
    if graph.folder and not files.startswith(("sample:", "upload:", "~")):
        files = os.path.join(graph.folder, files)
    try:
        root, pattern = split_glob(files, graph.access)
        root = root if root.startswith(("sample:", "upload:")) else str(graph.access.locate(root))
    except PlaygroundError as error:
        graph.remark(f"Its files are not used: {error}")
        return None
    if pattern and (
        kind == "folder"
        or graph.access.locate(root) in (graph.access.resolve("/"), graph.access.resolve("~"))
    ):
        return None
    data = graph.add(kind, {"path": root, **({"pattern": pattern} if pattern else {}), **settings})
    return data if graph[data].flow else None


def _listed_files(graph: Graph, call: Call) -> Data:
    pattern, shuffle, seed = call.bound("file_pattern", shuffle=None, seed=None).values()
    settings = {"shuffle": shuffle is not False, "seed": seed}
    what, hint = _described(call, pattern)
    return _own_files(graph, "list_files", pattern, **settings) or stand_ins.for_files(
        graph, what, hint, **settings
    )


def _reader_of(graph: Graph, call: Call, kind: str, inner: str) -> Data | None:
    files, _, _, parallel = call.bound(
        "filenames", compression_type=None, buffer_size=None, num_parallel_reads=None
    ).values()
    if not isinstance(files, Data):
        if parallel is not None:
            graph.remark("num_parallel_reads is left out: the files are read one after another.")
        return _own_files(graph, kind, files)
    graph.remark(f"{call.name.rpartition('.')[2]} over a Dataset of files is a nested chain here.")
    graph.outer = graph[files]
    try:
        body = [graph.add(inner, {})]
    finally:
        graph.outer = None
    if parallel is None:
        return graph.add("flat_map", {}, files, body=body)
    cycle = parallel if isinstance(parallel, int) and parallel > 0 else Unknown("the number of cores")
    return graph.add("interleave", {"cycle_length": cycle, "num_parallel_calls": parallel}, files, body=body)


def _first_argument(call: Call) -> Any:
    return call.args[0] if call.args else next(iter(call.kwargs.values()), None)


def _lines(graph: Graph, call: Call) -> Data:
    found = _reader_of(graph, call, "text_lines", "each_line")
    return found or stand_ins.for_lines(graph, *_described(call, _first_argument(call)))


def _records(graph: Graph, call: Call) -> Data:
    found = _reader_of(graph, call, "tfrecord", "each_tfrecord")
    return found or stand_ins.for_records(graph, _described(call, _first_argument(call))[0])


def _image_folder(graph: Graph, call: Call) -> Any:
    given = call.bound(
        "directory",
        labels="inferred",
        label_mode="int",
        class_names=None,
        color_mode="rgb",
        batch_size=32,
        image_size=(256, 256),
        shuffle=True,
        seed=None,
        validation_split=None,
        subset=None,
        interpolation="bilinear",
        verbose=True,
    )
    what, hint = _described(Call(call.name, (), {}, f"({called(given['directory'])})"), given["directory"])
    key = ("folder", given["directory"] if isinstance(given["directory"], str) else what)
    if key not in graph.stand_ins:
        own = _own_files(graph, "folder", given["directory"])
        graph.stand_ins[key] = own or stand_ins.photos(graph, what, "" if given["subset"] else hint)
    if given["subset"] == "both":
        return [_from_folder(graph, graph.stand_ins[key], given, side) for side in ("training", "validation")]
    return _from_folder(graph, graph.stand_ins[key], given, given["subset"])


def _from_folder(graph: Graph, data: Data, given: dict[str, Any], subset: Any) -> Data:
    graph.remark("image_dataset_from_directory is read as the stages that it is made of.")
    if given["labels"] not in ("inferred", None) or given["class_names"] is not None:
        raise Unreadable("The labels of a folder card are its subfolders, in sorted order.")
    if subset is not None:
        split = {"validation_share": given["validation_split"], "method": "by class"}
        note = "It splits by class, and Keras at random: the two sides hold other files than the script's."
        data = graph.add(
            "split", {**split, "side": "train" if subset == "training" else "val"}, data, stand_in=note
        )
    if given["shuffle"] is not False:
        note = "It stands for Keras's shuffle of the files. The order differs."
        data = graph.add("shuffle", {"buffer_size": 10_000, "seed": given["seed"]}, data, stand_in=note)
    size = given["image_size"] if isinstance(given["image_size"], list | tuple) else [given["image_size"]] * 2
    if len(size) != 2:
        raise Unreadable("image_size should be a height and a width.", needs_python=False)
    parallel = {"num_parallel_calls": "AUTOTUNE"}
    data = graph.add(
        "decode", {"colour": "grey" if given["color_mode"] == "grayscale" else "RGB", **parallel}, data
    )
    data = graph.add(
        "resize", {"height": size[0], "width": size[1], "method": given["interpolation"], **parallel}, data
    )
    if given["label_mode"] is None or given["labels"] is None:
        data = graph.add("map", {"expression": "image"}, data)
    elif given["label_mode"] == "categorical":
        data = graph.add("one_hot", {}, data)
    elif given["label_mode"] == "binary":
        data = graph.add("map", {"expression": "(image, [float(label)])"}, data)
    if given["batch_size"] is not None:
        data = graph.add("batch", {"batch_size": given["batch_size"]}, data)
    return graph.add("prefetch", {}, data)


def _batched(graph: Graph, data: Data, call: Call, batch_size: Any) -> Data:
    note = f"It stands for that of {call.name.rpartition('.')[2]}, whose other settings are passed over."
    if call.kwargs.get("shuffle") is not False:
        data = graph.add("shuffle", {"buffer_size": 1000}, data, stand_in=note)
    size = call.kwargs.get("batch_size", batch_size)
    return data if size is None else graph.add("batch", {"batch_size": size}, data, stand_in=note)


def _text_folder(graph: Graph, call: Call) -> Data:
    return _batched(graph, stand_ins.sentences(graph, called(_first_argument(call)), labelled=True), call, 32)


def _csv(graph: Graph, call: Call) -> Data:
    file, label = _first_argument(call), call.kwargs.get("label_name")
    data = _own_files(graph, "table", file) if isinstance(file, str) and "*" not in file else None
    if data is None:
        data = graph.add("table", {}, stand_in=f"The sample table of penguins stands in for {called(file)}.")
        label = label and "species"
    flow = graph[data].flow
    if isinstance(label, str) and flow and isinstance(flow.layout, dict):
        features = ", ".join(f"{literal(key)}: x[{literal(key)}]" for key in flow.layout if key != label)
        data = graph.add("map", {"expression": f"({{{features}}}, x[{literal(label)}])"}, data)
    return _batched(graph, data, call, call.args[1] if call.args[1:] else 32)


def catalogue_dataset(graph: Graph, call: Call) -> Any:
    """`tfds.load`, which would download."""
    name, split = _first_argument(call), call.kwargs.get("split")

    def one(side: Any) -> Data:
        what = f"{called(name)} from TensorFlow Datasets"
        hint = (
            "val"
            if isinstance(side, str) and ("train" not in side or ("[" in side and "[:" not in side))
            else "train"
        )
        if stand_ins.is_text(called(name)):
            data, keys = stand_ins.sentences(graph, what, labelled=True), "text"
        elif stand_ins.is_small_pictures(called(name)):
            data, keys = stand_ins.fashion(graph, what, hint), "image"
        else:
            source = stand_ins.photos(graph, what, hint if isinstance(split, list | tuple | None) else "")
            data, keys = graph.add("decode", {}, source), "image"
        graph.unused.add(data)
        if call.kwargs.get("as_supervised") is not True:
            data = graph.add("map", {"expression": f'{{"{keys}": x[0], "label": x[1]}}'}, data)
            graph.unused.add(data)
        return data

    if split is None:
        found: Any = {side: one(side) for side in ("train", "test")}
    else:
        found = [one(side) for side in split[:8]] if isinstance(split, list | tuple) else one(split)
    return (found, Unknown("info", call.text)) if call.kwargs.get("with_info") is True else found
