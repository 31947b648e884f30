"""The methods of a Dataset, as cards."""

import math
import re
from collections.abc import Mapping
from typing import Any

from tfdata_playground.chain_code import functions, sources, stand_ins
from tfdata_playground.chain_code.functions import MappedElement
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.values import (
    Call,
    Data,
    Guess,
    Library,
    Made,
    Term,
    Unknown,
    Unreadable,
    called,
    leaves,
)
from tfdata_playground.codegen.literals import literal
from tfdata_playground.stages import STAGES

PLAIN = {kind: stage.signature for kind, stage in STAGES.items() if stage.signature}
PARALLEL = {"num_parallel_calls": None, "deterministic": None}
APPLIED = {"dense_to_ragged_batch": "ragged_batch"}
"""Older names in `tf.data.experimental`, for `apply`."""
READING = ("as_numpy_iterator", "reduce", "get_single_element", "save")
OPTIONS = {
    "deterministic": "deterministic",
    "experimental_deterministic": "deterministic",
    "threading.private_threadpool_size": "threads",
    "autotune.enabled": "autotune",
}
ONLY_OF_DATASETS = (
    "batch",
    "prefetch",
    "cache",
    "padded_batch",
    "ragged_batch",
    "interleave",
    "flat_map",
    "unbatch",
)
OF_DATASETS = (*ONLY_OF_DATASETS, *PLAIN, "map", "filter", "take_while", "with_options", "concatenate")


def is_dataset(receiver: Unknown, name: str) -> bool:
    """Whether a call of this method shows that it must be one."""
    named = re.search(r"(^|_)(ds|dataset|data_set)(_|\d|$)", receiver.name.lower())
    if receiver.origin and not named:
        return name in ONLY_OF_DATASETS
    return name in OF_DATASETS and not re.search(r"^(df|rng|random)$|_df$", receiver.name)


def method(graph: Graph, data: Data, call: Call) -> Any:
    name = call.name
    if name in PLAIN:
        return _plain(graph, data, call)
    if name in READING:
        graph.shown.append(data)
        return Unknown(call.text, call.text)
    match name:
        case "map":
            given = call.bound("map_func", **PARALLEL)
            return functions.mapped(graph, data, given["map_func"], parallel(given))
        case "filter" | "take_while":
            expression, note = functions.condition(graph, data, call.bound("predicate")["predicate"])
            return graph.add(name, {"expression": expression}, data, stand_in=note)
        case "flat_map":
            return _nested(graph, data, name, call.bound("map_func")["map_func"], {})
        case "interleave":
            given = call.bound("map_func", cycle_length=None, block_length=None, **PARALLEL)
            cycle = given["cycle_length"]
            if cycle is None or isinstance(cycle, Library) or cycle == -1:
                cycle = Unknown("the number of cores")
            settings = {"cycle_length": cycle, "block_length": given["block_length"] or 1, **parallel(given)}
            return _nested(graph, data, name, given["map_func"], settings)
        case "cache":
            return _cache(graph, data, call.bound(filename="")["filename"])
        case "padded_batch":
            return _padded(graph, data, call)
        case "bucket_by_sequence_length":
            return _buckets(graph, data, call)
        case "concatenate":
            return graph.add(name, {}, data, dataset(graph, call.bound("dataset")["dataset"]))
        case "with_options":
            return _options(graph, data, call.bound("options")["options"])
        case "apply":
            return _applied(graph, data, call.bound("transformation_func")["transformation_func"])
        case "cardinality":
            return count(graph, data)
    raise Unreadable(f"There is no card for {name}.")


def count(graph: Graph, data: Data) -> int | Guess | Unknown:
    known, source = graph[data].count, graph.source_of(data)
    if known is None:
        return Unknown("the number of elements", "cardinality")
    return Guess(known, "the data") if source.stand_in else known


def dataset(graph: Graph, value: Any) -> Data:
    if isinstance(value, Unknown):
        return stand_ins.for_dataset(graph, value)
    if not isinstance(value, Data):
        raise Unreadable(f"A Dataset is needed here, and this is {called(value)}.", needs_python=False)
    return value


def parallel(given: Mapping[str, Any]) -> dict[str, Any]:
    calls, deterministic = given["num_parallel_calls"], given["deterministic"]
    return {
        "num_parallel_calls": "AUTOTUNE" if isinstance(calls, int) and calls == -1 else calls,
        "deterministic": True if deterministic is None else deterministic,
    }


def _plain(graph: Graph, data: Data, call: Call) -> Data:
    required, optional = PLAIN[call.name]
    extra = {"batch": PARALLEL, "ignore_errors": {"log_warning": None}}.get(call.name, {})
    given = call.bound(*required, **optional, **extra)
    for name in extra:
        if given.pop(name) is not None:
            graph.remark(f"The card for {call.name} has no {name}. The elements are the same without it.")
    draft, first = graph[data], next(iter(given.values()), None)
    if (
        call.name == "repeat"
        and draft.kind == "each_repeat"
        and data not in graph.counted
        and first is not None
    ):
        counted = graph.add(draft.kind, {**draft.params, "count": sources.whole_number(graph, first)})
        graph.counted.add(counted)
        return counted
    if call.name == "shuffle" and given["reshuffle_each_iteration"] is None:
        given["reshuffle_each_iteration"] = True
    if isinstance(first, int) and first == -1 and call.name in ("repeat", "prefetch"):
        given = {"count": None} if call.name == "repeat" else {"buffer_size": "AUTOTUNE"}
    return graph.add(call.name, given, data)


def _cache(graph: Graph, data: Data, file: Any) -> Data:
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", file if isinstance(file, str) else called(file)).strip("_")[-64:]
    if file != "":
        graph.remark(
            "The cache's file is kept in the temporary folder, and starts empty for each run in the app."
        )
    return graph.add("cache", {"file": name or ("cache" if file != "" else "")}, data)


def _padded(graph: Graph, data: Data, call: Call) -> Data:
    given = call.bound("batch_size", padded_shapes=None, padding_values=None, drop_remainder=False)
    sizes = {size for size in leaves(given.pop("padded_shapes")) if isinstance(size, int) and size > 0}
    others = [
        each
        for each in leaves(given.pop("padding_values"))
        if not (isinstance(each, int | float | str | None) and not each)
    ]
    if len(sizes) > 1:
        raise Unreadable("The card for padded_batch pads to one length at most.")
    note = f"It pads with zeros, and not with {called(others[0])}." if others else ""
    return graph.add("padded_batch", {**given, "pad_to": next(iter(sizes), None)}, data, stand_in=note)


def _buckets(graph: Graph, data: Data, call: Call) -> Data:
    given = call.bound("element_length_func", "bucket_boundaries", "bucket_batch_sizes", drop_remainder=False)
    function, bounds, sizes, drop = given.values()
    if not all(
        isinstance(each, list | tuple) and each and all(isinstance(n, int) for n in each)
        for each in (bounds, sizes)
    ):
        raise Unreadable(
            "The buckets' boundaries and sizes should be lists of whole numbers that are written out."
        )
    element = MappedElement(graph[data].flow, function)
    length = element.expression(functions.result_of(graph, function, element))
    measured = re.fullmatch(r"(?:int32\()?(?:shape|len|size)\((\w+)\)\)?(?:\[0\])?", length)
    if not measured:
        raise Unreadable("The card for buckets goes by the length of one part of the element.")
    names = [element.expression(each) for each in element.arguments]
    settings = {
        "batch_size": sizes[0],
        "boundaries": ", ".join(map(str, bounds)),
        "drop_remainder": drop,
        "part": str(names.index(measured[1])) if len(names) > 1 and measured[1] in names else "",
    }
    note = f"Every bucket has batches of {sizes[0]}." if len(set(sizes)) > 1 else ""
    return graph.add("bucket_by_sequence_length", settings, data, stand_in=note)


def _options(graph: Graph, data: Data, options: Any) -> Data:
    if not isinstance(options, Made) or options.name != "tf.data.Options":
        raise Unreadable(f"with_options needs a tf.data.Options(), and this is {called(options)}.")
    settings = {OPTIONS[name]: value for name, value in options.kwargs.items() if name in OPTIONS}
    if "autotune" in settings:
        settings["autotune"] = "on" if settings["autotune"] is True else "off"
    others = [name for name in options.kwargs if name not in OPTIONS]
    return graph.add(
        "options", settings, data, stand_in=(others and f"The card does not have {', '.join(others)}.") or ""
    )


def _applied(graph: Graph, data: Data, function: Any) -> Any:
    if not isinstance(function, Made):
        return dataset(graph, graph.invoke(function, Call(called(function), [data], {})))
    name = function.name.rpartition(".")[2]
    call = Call(APPLIED.get(name, name), function.args, function.kwargs)
    if name == "prefetch_to_device":
        return graph.add(
            name, {"buffer_size": call.bound("device", buffer_size=None)["buffer_size"] or "AUTOTUNE"}, data
        )
    if name == "assert_cardinality":
        graph.remark("assert_cardinality is left out. The elements are the same without it.")
        return data
    return method(graph, data, call)


def _nested(graph: Graph, data: Data, kind: str, function: Any, settings: Mapping[str, Any]) -> Data:
    if graph.outer is not None:
        raise Unreadable(f"{kind} inside a nested chain is not read.")
    element = graph.outer = MappedElement(graph[data].flow, function)
    try:
        if isinstance(function, Unknown):
            inner = graph.add(
                "each_repeat", {}, stand_in=f"{called(function)} is not defined, so this stands in for it."
            )
        else:
            if element.flow and element.flow.window_size:
                element.value = _windows(graph, element)
            inner = dataset(graph, functions.result_of(graph, function, element))
        body = list(graph.upwards(inner))[::-1]
    finally:
        graph.outer = None
    if not graph[body[0]].kind.startswith("each_") or any(len(graph[each].inputs) > 1 for each in body):
        raise Unreadable("A nested chain is one straight line that starts from the element.")
    if graph[body[0]].window_part is not None:
        raise Unreadable("A nested chain takes all parts of a window together.")
    return graph.add(kind, settings, data, body=body)


def _windows(graph: Graph, element: MappedElement) -> Any:
    """Each part of a window is a Dataset. The card takes them together, so each is marked until they are zipped."""
    if isinstance(element.value, Term):
        return graph.add("each_window", {})
    if not isinstance(element.value, tuple) or not all(isinstance(each, Term) for each in element.value):
        raise Unreadable("Windows of dicts are not read.")
    windows = tuple(graph.add("each_window", {}) for _ in element.value)
    for number, window in enumerate(windows):
        graph[window].window_part = number
    return windows


def zipped(graph: Graph, call: Call) -> Data:
    structure = call.kwargs.get("datasets", call.args[0] if len(call.args) == 1 else tuple(call.args))
    datasets = [dataset(graph, each) for each in leaves(structure)]
    if graph.outer is not None:
        return _zipped_windows(graph, datasets)
    if not datasets or isinstance(structure, list):
        raise Unreadable("zip needs a tuple or a dict of Datasets.", needs_python=False)
    joined = datasets[0]
    for other in datasets[1:]:
        joined = graph.add("zip", {}, joined, other)
    if isinstance(structure, tuple) and len(structure) == len(datasets) == 2:
        return joined
    last = len(datasets) - 1
    places = iter("x" + "[0]" * (last - number) + ("[1]" if number > 0 else "") for number in range(last + 1))

    def written(item: Any) -> str:
        if isinstance(item, dict):
            return (
                "{" + ", ".join(f"{literal(str(key))}: {written(each)}" for key, each in item.items()) + "}"
            )
        return (
            f"({', '.join(map(written, item))},)".replace(",)", ")", len(item) > 1)
            if isinstance(item, tuple | list)
            else next(places)
        )

    graph.remark("A zip card takes two chains, so a map puts the parts in place.")
    return graph.add("map", {"expression": written(structure)}, joined)


def _zipped_windows(graph: Graph, datasets: list[Data]) -> Data:
    chains = [[graph[each] for each in graph.upwards(data)][::-1] for data in datasets]
    numbers = [chain[0].window_part for chain in chains]
    stages = [[(each.kind, each.params) for each in chain[1:]] for chain in chains]
    together = all(
        each == stages[0] and not any("expression" in params for _, params in each) for each in stages
    )
    if numbers != list(range(len(graph.outer.arguments))) or not together:
        raise Unreadable("In a nested chain, zip is read only for the parts of a window, each treated alike.")
    chains[0][0].window_part = None
    return datasets[0]


def sampled(graph: Graph, call: Call) -> Data:
    given = call.bound(
        "datasets", weights=None, seed=None, stop_on_empty_dataset=False, rerandomize_each_iteration=False
    )
    datasets, weights = given.pop("datasets"), given.pop("weights") or [1, 1]
    pair = (
        isinstance(datasets, list | tuple)
        and isinstance(weights, list | tuple)
        and len(datasets) == len(weights) == 2
    )
    if not pair or not all(isinstance(each, int | float) and each > 0 for each in weights):
        raise Unreadable("The card for sample_from_datasets takes two Datasets, with weights above 0.")
    given["rerandomize_each_iteration"] = given["rerandomize_each_iteration"] is True
    settings = {**given, "weight": weights[0] if math.isclose(sum(weights), 1) else weights[0] / sum(weights)}
    return graph.add("sample_from_datasets", settings, *(dataset(graph, each) for each in datasets))
