"""From targets to a Chain. Generated code, a user's script and a live Dataset take the same way."""

import contextlib
import functools
import io
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tensorflow as tf

from tfdata_playground.changes import Change
from tfdata_playground.engine import internals
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.explain import explain
from tfdata_playground.engine.graph.ops import upstream
from tfdata_playground.engine.graph.usage import Feed, Strategy, Usage
from tfdata_playground.engine.internals.iterators import dataset_behind
from tfdata_playground.engine.loading.script_failures import lines_in, script_failure
from tfdata_playground.engine.ops.describing import Describer, unread
from tfdata_playground.engine.ops.nests import opened
from tfdata_playground.engine.plain.dealing import Cluster
from tfdata_playground.engine.plain.failures import GENERATED_FILE, Failure
from tfdata_playground.engine.plain.intake import Intake, Taken
from tfdata_playground.engine.plain.specs import MODEL
from tfdata_playground.engine.plain.targets import Generated, Live, Script, Target
from tfdata_playground.engine.replay.diffs import diff
from tfdata_playground.engine.replay.rearrange import rearranged
from tfdata_playground.engine.scripts import adapting
from tfdata_playground.engine.scripts.model_start import leading_layers
from tfdata_playground.engine.scripts.run import ScriptRun
from tfdata_playground.engine.scripts.strategies import distribution_of, step_on_empty_batch
from tfdata_playground.engine.scripts.taking import ScriptData, take, usage
from tfdata_playground.engine.scripts.training import is_pydataset
from tfdata_playground.engine.source.discarding import discarded_at
from tfdata_playground.engine.source.origins import Dataset, Origin
from tfdata_playground.errors import PlaygroundError


@dataclass(frozen=True)
class Loaded:
    chain: Chain | None
    """After a failure, the stages above it, if there are any."""
    failure: Failure | None = None
    model_layers: Callable[[Any], Any] | None = None
    """What the model does to a batch of images first."""
    model: Any = None
    """The one that a script was about to train."""
    diff: str = ""
    """A script's changes as an edit of its text, if they can be written as one."""
    as_written: Chain | None = None
    """A script's pipeline before its changes."""
    intake: Intake = field(default_factory=Intake)
    runs: Mapping[Path, ScriptRun] = field(default_factory=dict)
    """Those of the scripts, so that none has to be run again for its model."""
    strategy: Strategy = field(default_factory=Strategy)
    usage: Callable[[], Usage] = Usage
    """Only the Doctor asks for it, and finding it may build more of a script's Datasets."""


@dataclass(frozen=True)
class Purpose:
    scratch: str
    placement: str | None = None
    """Without one this is a preview: no copy to a device, and no simulated cost."""
    show_model: tuple[type, ...] = ()
    """The kinds of target that get the layers at the start of their model as a last stage, to be looked at."""
    together: bool = False
    """Keep a script's evaluation data beside its training data."""
    outline: bool = False
    """Keep all of a script's outputs."""
    looks_inside: tuple[type, ...] = ()
    """The kinds of target whose stages inside `interleave` and `flat_map` are wanted."""


def load(targets: Sequence[Target], purpose: Purpose) -> Loaded:
    """Targets in one script or document are built by one run of it, and so share what they share there."""
    groups: dict[object, list[Any]] = {}
    for target in targets:
        groups.setdefault(_program(target), []).append(target)
    parts: list[Loaded] = []
    for number, group in enumerate(groups.values()):
        loader: Any = {Script: _load_script, Generated: _load_generated, Live: _load_live}[type(group[0])]
        with contextlib.nullcontext() if purpose.placement else internals.without_device_placement():
            parts.append(loader(group, f"{number}:" if number else "", purpose))
        if parts[-1].failure:
            return replace(parts[-1], failure=replace(parts[-1].failure, target=targets.index(group[0])))
    return parts[0] if len(parts) == 1 else _joined(parts)


def _program(target: Target) -> object:
    if isinstance(target, Script):
        return replace(target, name="")
    return target.source if isinstance(target, Generated) else None


def _joined(parts: Sequence[Loaded]) -> Loaded:
    ends: dict[str, Any] = {}
    taken: list[Taken] = []
    chains = [part.chain for part in parts if part.chain]
    for number, (part, chain) in enumerate(zip(parts, chains, strict=True), 1):
        names = {name: f"{name} {number}" if name in ends else name for name in chain.ends}
        ends |= {names[name]: end for name, end in chain.ends.items()}
        taken += [
            replace(each, output=names[each.output]) for each in part.intake.taken if each.output in names
        ]
    intake = Intake(
        tuple(taken),
        tuple(note for part in parts for note in part.intake.notes),
        tuple(reason for part in parts for reason in part.intake.unseen),
        frozenset(call for part in parts for call in part.intake.unseen_calls),
    )
    return Loaded(Chain(ends, unread=[op for chain in chains for op in chain.unread]), intake=intake)


def _load_live(targets: Sequence[Live], prefix: str, purpose: Purpose) -> Loaded:
    datasets = {target.name: dataset_behind(target.dataset) for target in targets}
    for target in targets:
        if datasets[target.name] is None:
            kind = type(target.dataset).__name__
            advice = " Wrap it with tf.data.Dataset.from_generator." if is_pydataset(target.dataset) else ""
            return Loaded(
                None, Failure(f"{target.name} is a value of type {kind}, not a tf.data.Dataset.{advice}")
            )

    def identify(origin: Origin) -> tuple[str, str]:
        return str(origin.call), origin.method

    chain = _chain(datasets, identify)
    if purpose.placement:  # its copies are timed, and need names in the profiler's trace
        for number, op in enumerate(op for op in chain.ops if op.origin is None):
            op.origin = Origin(f"n{number}", number, op.name, None)
        chain = Chain(chain.ends, {op.origin.tag: op.key for op in chain.ops if op.origin})
    chain = opened(chain) if Live in purpose.looks_inside else chain
    return Loaded(
        chain, model=(targets[0].fit or {}).get("model"), usage=functools.partial(_live_usage, targets)
    )


def _live_usage(targets: Sequence[Live]) -> Usage:
    """As if the model's `fit` were given the first Dataset, and the second as its validation data."""
    given, (train, *others) = targets[0].fit, (target.name for target in targets)
    if not given:
        return Usage()
    steps, validation_steps = given["steps_per_epoch"], given["validation_steps"]
    feeds = [Feed("fit", train, steps=steps, steps_known=steps is not None, epochs=given["epochs"])]
    feeds += [
        Feed("validation", name, steps=validation_steps, steps_known=validation_steps is not None)
        for name in others[:1]
    ]
    feeds += [Feed("evaluate", name, steps_known=False) for name in others[1:]]
    return Usage(
        given["model"], not getattr(given["model"], "built", True), borrowed=True, feeds=tuple(feeds)
    )


def _load_generated(targets: Sequence[Generated], prefix: str, purpose: Purpose) -> Loaded:
    target, placement = targets[0], purpose.placement
    lines = {line: prefix + key for line, key in target.lines}
    names = {prefix + key: name for key, name in target.names}

    def identify(origin: Origin) -> tuple[str, str]:
        return (lines[origin.line], names[lines[origin.line]]) if origin.line else (MODEL, "in the model")

    namespace: dict[str, Any] = {"__name__": "pipeline"}
    layers = None
    with (
        internals.recording(GENERATED_FILE, lines.__contains__) as made,
        adapting.noting() as adapted,
        contextlib.redirect_stdout(io.StringIO()),  # adapting a layer prints a progress bar
    ):
        try:
            exec(compile(target.source, GENERATED_FILE, "exec"), namespace)
            # A document may come from a link, so the address in it is never called from here.
            namespace.update(
                SIMULATE_COST=placement is not None, DEVICE=placement or "/cpu:0", DISPATCHER=None
            )
            _mark_reusable(namespace, target, placement, Generated in purpose.looks_inside)
            # Generated code has no Python control flow on tensors, so AutoGraph would only cost time.
            built = tf.autograph.experimental.do_not_convert(namespace["build"])()
            datasets, failure = (
                {t.output or "ds": built[t.output] if t.output else built for t in targets},
                None,
            )
            if target.model_input is not None:
                layers = namespace["make_model_augmentation"]()
            if layers and target.model_input is not None and Generated in purpose.show_model:
                datasets = {name: _through(ds, layers, target.model_input) for name, ds in datasets.items()}
        except Exception as error:
            keys = [lines[line] for line in lines_in(error, GENERATED_FILE) if line in lines]
            failure = Failure(explain(str(error)), keys[-1] if keys else None)
            latest = {identify(origin)[0]: dataset for origin, dataset in _with_origins(made)}
            reached = [latest[key] for key in target.path if key in latest and key not in keys]
            datasets = {"ds": reached[-1]} if reached else {}
    chain = _chain(datasets, identify, made) if datasets else None
    if chain and Generated in purpose.looks_inside:
        chain = opened(chain, identify)
    return Loaded(chain, failure, layers, usage=lambda: Usage(adapted=tuple(adapted)))


def _through(dataset: Any, layers: Callable[[Any], Any], index: int) -> Any:
    def apply(*element: Any) -> Any:
        tensors = tf.nest.flatten(element)
        tensors[index] = layers(tensors[index])
        return tf.nest.pack_sequence_as(dataset.element_spec, tensors)

    return dataset.map(tf.autograph.experimental.do_not_convert(apply))


def _mark_reusable(
    namespace: dict[str, Any], target: Generated, placement: str | None, looks_inside: bool
) -> None:
    """A generated function's trace follows from its text and that of the top-level names that it uses."""
    for name, text in target.definitions.items():
        if looks_inside and name.startswith("expand"):  # the Datasets inside it must be seen as they are made
            continue
        if callable(namespace[name]) and name != "build":
            namespace[name] = internals.reusable(namespace[name], placement, *target.with_definitions(text))


def _load_script(targets: Sequence[Script], prefix: str, purpose: Purpose) -> Loaded:
    script, wanted = targets[0], [target.name for target in targets]

    def identify(origin: Origin) -> tuple[str, str]:
        return f"{prefix}{origin.call}", origin.method

    with internals.recording(str(script.path)) as made, contextlib.redirect_stderr(sys.stdout):
        try:
            data = take(script, script.names or wanted, purpose.outline, purpose.scratch)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            return Loaded(None, script_failure(error, script))
    if purpose.placement is None:
        internals.build_datasets_directly()
    chain = as_written = _chain(data.datasets, identify, made)
    edited = diff(chain, script.changes, script.working_folder) if script.changes else ""
    try:
        chain = rearranged(chain, script.changes, purpose.scratch) if script.changes else chain
    except PlaygroundError as error:
        return Loaded(None, Failure(str(error), kind="refused"))
    if not purpose.outline:
        ends = chain.ends if "" in wanted else {name: chain.ends[name] for name in wanted}
        chain = Chain(ends if purpose.together else dict([*ends.items()][:1]), chain.key_of_tag, chain.unread)
    if Script in purpose.looks_inside:
        chain = opened(chain)
    if Script in purpose.show_model:
        chain = _with_model(chain, data)
    return Loaded(
        chain,
        model=data.model,
        diff=edited,
        intake=data.intake,
        runs={script.path: data.run},
        as_written=as_written,
        strategy=_strategy(data, as_written, next(iter(chain.ends)), script, purpose.scratch),
        usage=functools.partial(usage, data),
    )


def _strategy(data: ScriptData, as_written: Chain, output: str, script: Script, scratch: str) -> Strategy:
    cluster, function = distribution_of(data.run, data.datasets[output])
    run = data.run
    strategy = Strategy(
        cluster,
        None,
        script.changes,
        run.seeds_python,
        run.python_shuffle,
        functools.partial(step_on_empty_batch, run),
    )
    if function is None:
        return strategy

    @functools.cache
    def called(workers: int, worker: int, size: int) -> Chain:
        with internals.recording(str(script.path)):
            try:
                dataset = function(tf.distribute.InputContext(workers, worker, size))
            except Exception as error:
                message = script_failure(error, script).message
                raise PlaygroundError(
                    f"its function fails for worker {worker} of {workers}: {message}"
                ) from None
        end = Describer(lambda origin: (str(origin.call), origin.method))(dataset)
        own, first = upstream(end), upstream(as_written.ends[output])
        is_alike = [op.kind for op in own] == [op.kind for op in first]
        for number, op in enumerate(own):  # changes name the stages of the script's own call
            op.key = first[number].key if is_alike else f"worker {op.key}"
        return Chain({output: end})

    def build(cluster: Cluster, worker: int, changes: tuple[Change, ...]) -> Chain:
        chain = called(cluster.workers, worker, cluster.size)
        return rearranged(chain, changes, scratch) if changes else chain

    return replace(strategy, build=build)


def _with_model(chain: Chain, data: ScriptData) -> Chain:
    """The model's random layers work only on what it is trained on."""
    layers, name = leading_layers(data.model), next(iter(chain.ends))
    evaluated = any(each.output == name and each.role != "training" for each in data.intake.taken)
    spec = chain.dataset.element_spec
    images = spec[0] if isinstance(spec, tuple) else spec
    if not layers or evaluated or not isinstance(images, tf.TensorSpec) or images.shape.rank != 4:
        return chain

    def apply(batch: Any) -> Any:
        for layer in layers:
            batch = layer(batch, training=True)
        return batch

    last = Describer(lambda _: (MODEL, "in the model"), [chain.end])(_through(chain.dataset, apply, 0))
    return Chain({name: last}, chain.key_of_tag, chain.unread)


def _with_origins(made: Sequence[Dataset]) -> list[tuple[Origin, Dataset]]:
    return [(origin, dataset) for dataset in made if (origin := internals.origin_of(dataset))]


def _chain(
    datasets: dict[str, Dataset], identify: Callable[[Origin], tuple[str, str]], made: Sequence[Dataset] = ()
) -> Chain:
    describe = Describer(identify)
    ends = {name: describe(dataset) for name, dataset in datasets.items()}
    noted = _with_origins(made)
    thrown_away = [dataset for origin, dataset in noted if not origin.inner and discarded_at(origin)]
    last = unread([*thrown_away, *datasets.values()])
    loose = [op for op in map(describe, last) if op not in ends.values()]
    return Chain(ends, {origin.tag: identify(origin)[0] for origin, _ in noted}, loose)
