"""The classic steps up from a naive pipeline, each measured; and arrays against a Dataset in `Model.fit`."""

import itertools
import math
from collections.abc import Callable, Iterator

import keras
import numpy as np
import tensorflow as tf

from tfdata_playground.doctor import proposals
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.requests import MODELS
from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.scripts.surroundings import restore_keras
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.devices import in_use
from tfdata_playground.engine.timing.models import Fit, fit_to_chain
from tfdata_playground.engine.timing.stopwatch import lap
from tfdata_playground.views.timeline.probe.laps import Changes, Laps
from tfdata_playground.views.timeline.request import ClimbLadder, Ladder

ROUNDS = 3
FIT_BATCHES, FIT_BYTES = 60, 200_000_000


@answer.register
def run(request: ClimbLadder, session: Session) -> Ladder:
    laps, naive = Laps(request, session), proposals.stripped(session.chain())
    lab = laps.lab(naive)
    found = {
        "parallel map": list(proposals.with_calls(proposals.workers(lab.chain), "AUTOTUNE")),
        "prefetch": list(proposals.with_prefetch(lab.chain.end, "AUTOTUNE")),
        "cache": list(proposals.with_cache(lab.chain, lab.calls.is_random)),
    }
    added = {name: options[0].changes for name, options in found.items() if options}
    rungs: dict[str, Changes] = {"naive": (), **added}
    rungs["all together"] = tuple(change for changes in added.values() for change in changes)
    finishes: dict[str, Callable[[Dataset], Dataset]] = dict.fromkeys(rungs, _as_written)
    placement = in_use(request.device)
    has_text = any(
        info.dtype == "string" for info in lab.elements.tensors(lab.chain.end)
    )  # no GPU takes strings
    if placement and placement.scope != "/cpu:0" and request.step_ms is None and not has_text:
        to_device = tf.data.experimental.prefetch_to_device(placement.scope)
        rungs["all, with prefetch_to_device"] = rungs["all together"]
        finishes["all, with prefetch_to_device"] = lambda ds: _as_written(ds).apply(to_device)
    rates: dict[str, list[float]] = {name: [] for name in rungs}
    whole = True
    for number, (_, name) in enumerate(itertools.product(range(ROUNDS), rungs)):
        session.report(progress=0.85 * number / (ROUNDS * len(rungs)))
        measured = laps.run(naive + rungs[name], finishes[name])
        rates[name].append(measured.rate)
        whole &= not measured.truncated
    restore_keras()
    model, fits = _in_fit(laps, placement.scope if placement else "/cpu:0")
    return Ladder(laps.step.description, [Rung.of(*item) for item in rates.items()], whole, model, fits)


def _as_written(dataset: Dataset) -> Dataset:
    """TensorFlow would otherwise climb some of the rungs by itself."""
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_optimization.inject_prefetch = False
    options.experimental_optimization.map_parallelization = False
    return dataset.with_options(options)


def _in_fit(laps: Laps, scope: str) -> tuple[str, list[Rung]]:
    """The pipeline's first batches, held in memory and given to `fit` in the two ways. They must be of one shape."""
    chain = laps.previewed(())
    fit = fit_to_chain(chain, laps.request.model)
    batches = list(_first_batches(laps.session, chain, fit))
    if not chain.end.batch_dims or len({features.shape[1:] for features, _ in batches}) != 1:
        return "", []
    x, y = (np.concatenate(arrays) for arrays in zip(*batches, strict=True))
    size = len(batches[0][0])
    with tf.device(scope):
        model = fit.model()
        model.compile(
            keras.optimizers.SGD(1e-7), keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        )
    dataset = (
        tf.data.Dataset.from_tensor_slices((x, y)).shuffle(len(x)).batch(size).prefetch(tf.data.AUTOTUNE)
    )
    ways = {
        "NumPy arrays": {"x": x, "y": y, "batch_size": size},
        "a Dataset": {"x": dataset, "shuffle": False},
    }
    turns = list(ways) * (1 + ROUNDS)
    watch = lap(laps.session, turns, math.inf, step=lambda name: model.fit(**ways[name], epochs=2, verbose=0))
    rates: dict[str, list[float]] = {name: [] for name in ways}
    for name, tick in zip(turns, watch.ticks, strict=True):
        rates[name].append(2 * math.ceil(len(x) / size) / (tick.done - tick.received))
    # The first round traces the model.
    return MODELS[fit.kind], [Rung.of(name, measured[1:]) for name, measured in rates.items()]


def _first_batches(session: Session, chain: Chain, fit: Fit) -> Iterator[tuple[np.ndarray, ...]]:
    size = 0
    for element in session.fresh(chain).take(FIT_BATCHES):
        session.check()
        yield (batch := tuple(tensor.numpy() for tensor in fit.prepared(*fit.tensors(element))))
        if (size := size + batch[0].nbytes) > FIT_BYTES:
            return
