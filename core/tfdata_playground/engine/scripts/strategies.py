"""What a script does with `tf.distribute`, and with checkpoints of its iterators."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any
from unittest.mock import patch

import tensorflow as tf

from tfdata_playground.engine.internals import iterators
from tfdata_playground.engine.plain.dealing import Cluster
from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.loop_step import loop_step
from tfdata_playground.engine.scripts.reads import dataset_of
from tfdata_playground.engine.scripts.run import Distributed, ScriptRun, place_of
from tfdata_playground.engine.source.frames import is_users, user_sites
from tfdata_playground.engine.source.origins import Dataset

Original = Callable[..., Any]


@hooks.before("tensorflow:distribute.MultiWorkerMirroredStrategy.__init__")
def _join_cluster(
    run: ScriptRun, original: Original, strategy: Any, cluster_resolver: Any = None, *args: Any, **kwargs: Any
) -> None:
    """It would listen on every interface, and wait for the other workers."""
    jobs = (
        (cluster_resolver or tf.distribute.cluster_resolver.TFConfigClusterResolver())
        .cluster_spec()
        .as_dict()
    )
    if workers := len(jobs.get("chief", ())) + len(jobs.get("worker", ())):
        run.workers = workers
        run.note("The strategy at {place} did not join its cluster, so the script ran as the only worker.")
    with patch.dict(os.environ, TF_CONFIG="{}"):
        original(strategy, None, *args, **kwargs)


@hooks.before("tensorflow:distribute.Strategy.experimental_distribute_dataset")
def _distribute(run: ScriptRun, original: Original, strategy: Any, *args: Any, **kwargs: Any) -> Any:
    distributed = original(strategy, *args, **kwargs)
    run.distributed.append(Distributed(dataset_of(distributed), strategy))
    return distributed


@hooks.before("tensorflow:distribute.Strategy.distribute_datasets_from_function")
def _from_function(
    run: ScriptRun, original: Original, strategy: Any, dataset_fn: Any, *args: Any, **kwargs: Any
) -> Any:
    distributed = original(strategy, dataset_fn, *args, **kwargs)
    run.distributed.append(Distributed(dataset_of(distributed), strategy, dataset_fn))
    return distributed


@hooks.before("numpy:random.seed", "random:seed")
def _seed(run: ScriptRun, original: Original, *args: Any, **kwargs: Any) -> None:
    original(*args, **kwargs)
    run.seeds_python = True


@hooks.before("numpy:random.shuffle", "numpy:random.permutation", "random:shuffle")
def _shuffle(run: ScriptRun, original: Original, *args: Any, **kwargs: Any) -> Any:
    if not (run.seeds_python or run.python_shuffle) and is_users(sys._getframe(2).f_code.co_filename):
        run.python_shuffle = place_of(user_sites(run.frames())[0])
    return original(*args, **kwargs)


@hooks.before("tensorflow:train.Checkpoint.__init__")
def _checkpoint(run: ScriptRun, original: Original, checkpoint: Any, *args: Any, **kwargs: Any) -> None:
    original(checkpoint, *args, **kwargs)
    run.checkpoints.append(checkpoint)


def distribution_of(run: ScriptRun, dataset: Dataset) -> tuple[Cluster, Callable[[Any], Dataset] | None]:
    """Also the function that makes it for each worker, if there is one."""
    own = next((each for each in reversed(run.distributed) if each.dataset is dataset), None)
    strategy = own.strategy if own else getattr(run.step and run.step.model, "distribute_strategy", None)
    return Cluster(
        run.workers, strategy.num_replicas_in_sync if strategy else 1
    ), own.function if own else None


def checkpointed(run: ScriptRun, outputs: Mapping[str, Dataset]) -> tuple[str, ...]:
    held = [
        part for checkpoint in run.checkpoints for part in tf.train.TrackableView(checkpoint).descendants()
    ]
    saved = [dataset_of(part) for part in held if isinstance(part, iterators.ITERATORS)]
    return tuple(name for name, dataset in outputs.items() if any(dataset is each for each in saved))


def step_on_empty_batch(run: ScriptRun, batch: Any) -> Any:
    """What a loop's step returns. `None` if it cannot be called by itself."""
    if not (run.step and run.step.how == "loop" and (found := loop_step(run))):
        return None
    strategy = next((each.strategy for each in run.distributed if each.dataset is run.step.datasets[0]), None)
    if strategy is None or strategy.num_replicas_in_sync == 1:
        return found[1](tf.nest.map_structure(lambda part: part[:0], batch))

    def share(context: Any) -> Any:
        return tf.nest.map_structure(lambda part: part[: 0 if context.replica_id_in_sync_group else 1], batch)

    result = found[1](strategy.experimental_distribute_values_from_function(share))
    return strategy.experimental_local_results(result)
