"""What a program does with its Datasets: the model, and the calls of Keras that read them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from tfdata_playground.changes import Change, Give
from tfdata_playground.engine.plain.dealing import Cluster
from tfdata_playground.engine.plain.failures import Site

if TYPE_CHECKING:  # it needs TensorFlow
    from tfdata_playground.engine.graph.chain import Chain

How = Literal["fit", "validation", "evaluate", "predict"]
STEPS: dict[How, str] = {
    "fit": "steps_per_epoch",
    "validation": "validation_steps",
    "evaluate": "steps",
    "predict": "steps",
}


@dataclass(frozen=True)
class Feed:
    """A call that reads one of the outputs."""

    how: How
    output: str
    """Empty for a Dataset that is none of them, and is not made from one."""
    site: Site | None = None
    steps: int | None = None
    steps_known: bool = True
    epochs: int = 1
    added: tuple[str, ...] = ()
    """The methods that lead from the output to what the call is given. For no output, all of its own."""
    as_rows: bool = False
    """The call is given arrays, which Keras batches."""
    labels_apart: bool = False
    """Another loop of the script reads the same Dataset."""
    same_model: bool | None = True
    """Whether the call is of the model that is trained, with its loss. `None` for a loop, or before the training."""

    @property
    def is_peek(self) -> bool:
        """A prediction for a batch or a few, as to see that the model runs."""
        return self.how == "predict" and ("take" in self.added or self.steps == 1) and not self.labels_apart

    @property
    def steps_name(self) -> str:
        return STEPS[self.how]

    def with_steps(self, steps: int | None) -> list[Change]:
        return [Give(self.site.file, self.site.end, self.steps_name, steps)] if self.site else []


@dataclass(frozen=True, eq=False)
class Adapted:
    """A call of a layer's `adapt`."""

    layer: Any
    data: Any
    site: Site | None


@dataclass(frozen=True)
class Strategy:
    """How the first output is distributed."""

    cluster: Cluster = field(default_factory=Cluster)
    build: Callable[[Cluster, int, tuple[Change, ...]], "Chain"] | None = None
    """For `distribute_datasets_from_function`: what that worker's call makes, with these changes."""
    changes: tuple[Change, ...] = ()
    """Those that have been made to the pipeline."""
    seeds_python: bool = False
    python_shuffle: str = ""
    """As in `ScriptRun`."""
    step_on_empty_batch: Callable[[Any], Any] | None = None
    """For a loop: given a batch, it runs the script's step so that a replica gets none of it."""


@dataclass(frozen=True, eq=False)
class Usage:
    model: Any = None
    """The one whose `fit` reads the first output."""
    unbuilt: bool = False
    """It had no weights when it was met."""
    borrowed: bool = False
    """The model is in use by the caller, and must be left as it is."""
    feeds: tuple[Feed, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The other arguments of `fit`."""
    adapted: tuple[Adapted, ...] | None = None
    """`None` where the program was not watched."""
    strategy: Strategy = Strategy()
    checkpointed: tuple[str, ...] = ()
    """The outputs whose iterators are in a `tf.train.Checkpoint`."""
    restarted_at: Site | None = None
    """Where a training loop makes a new iterator of the first output for each step."""

    def of(self, *hows: How) -> list[Feed]:
        return [feed for feed in self.feeds if feed.how in hows]

    def changed(self, changes: tuple[Change, ...]) -> Self:
        feeds = self.feeds
        for change in (each for each in changes if isinstance(each, Give)):
            feeds = tuple(
                replace(feed, steps=change.value) if feed.with_steps(change.value) == [change] else feed
                for feed in feeds
            )
        strategy = replace(self.strategy, changes=self.strategy.changes + changes)
        return replace(self, feeds=feeds, strategy=strategy)
