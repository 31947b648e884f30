"""Which Datasets a script is reading, so that a training loop's data can be told from a preview's."""

import ast
import itertools
import re
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

from tfdata_playground.engine.internals import argument_of, inputs_of, iterators, origin_of
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.source.frames import user_sites
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.source.source_text import call_at, loop_around

LONGEST_PEEK = 5
"""A loop over `take` of up to this many stands for the whole Dataset: it is a trial of the step."""
_READ = "_playground_read"


@dataclass(eq=False)
class Read:
    dataset: Dataset
    iterator: Callable[[], Any]
    """A weak reference. A loop that has ended or was left has dropped its iterator."""
    site: Site | None
    advanced: int = 0
    """When it last gave an element, on a count of all such events."""
    ended: bool = False
    element: Any = None
    """The latest."""


class Reads:
    def __init__(self) -> None:
        self._reads: list[Read] = []
        self._clock = itertools.count(1)

    def started(self, iterable: Any, iterator: Any, frames: Sequence[FrameType]) -> None:
        dataset = outside_graphs(iterable)
        if dataset is None:
            return
        iterators.count_pass(dataset)
        # What adapt, evaluate and predict read is not the data of a loop.
        if not any(
            frame.f_globals.get("__name__", "").startswith(("keras.", "tf_keras.")) for frame in frames
        ):
            site = next(iter(user_sites(frames)), None)
            self._reads.append(Read(_without_peek(dataset, site), weakref.ref(iterator), site))
            vars(iterator)[_READ] = self._reads[-1]

    def advanced(self, iterator: Any, ended: bool, element: Any = None) -> None:
        if read := vars(iterator).get(_READ):
            read.advanced, read.ended, read.element = next(self._clock), ended, element

    def latest_element(self, dataset: Dataset) -> Any:
        reads = [read for read in self._reads if read.dataset is dataset]
        return max(reads, key=lambda read: read.advanced).element if reads else None

    def in_use(self, frames: Sequence[FrameType]) -> list[list[Dataset]]:
        """The Datasets of the loops under way, the latest first. Those of one loop, as with `zip`, go together."""
        in_graphs = [
            [dataset] for dataset in map(dataset_of, iterators.given_to_graphs(frames)) if dataset is not None
        ]
        going = [
            read for read in self._reads if read.advanced and not read.ended and read.iterator() is not None
        ]
        loops: dict[object, list[Dataset]] = {}
        for read in sorted(going, key=lambda read: -read.advanced):
            loops.setdefault(read.site and (read.site.file, read.site.line), []).insert(0, read.dataset)
        return [*in_graphs, *loops.values()]

    def restarted_at(self, dataset: Dataset, frames: Sequence[FrameType]) -> Site | None:
        """Where the loop that `frames` are in calls `next(iter(name))`, if that gave the step its batch."""
        reads = [read for read in self._reads if read.dataset is dataset and read.advanced]
        if not reads or any(dataset in datasets for datasets in self.in_use(frames)):
            return None
        site = max(reads, key=lambda read: read.advanced).site
        found, loop = call_at(site), loop_around(site)
        if not (found and loop and loop in map(loop_around, user_sites(frames))):
            return None
        written = re.fullmatch(r"next\(iter\((\w+)\)\)", ast.unparse(found[0].parent(found[1])))
        assigned = {n.id for n in ast.walk(loop) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        return site if written and written[1] not in assigned else None

    def earlier(self) -> list[list[Dataset]]:
        """As `in_use`, for all that were read: `next(iter(ds))` and `list(ds)` keep no iterator."""
        return [
            [read.dataset] for read in sorted(self._reads, key=lambda read: -read.advanced) if read.advanced
        ]


def outside_graphs(value: Any) -> Dataset | None:
    dataset = iterators.dataset_behind(value)
    return None if dataset is None else iterators.built_outside_graphs(dataset)


def dataset_of(value: Any) -> Dataset | None:
    """For a Dataset, a distributed one, or an iterator over either."""
    iterator = iterators.iterator_behind(value)
    read = vars(iterator).get(_READ) if isinstance(iterator, iterators.ITERATORS) else None
    return read.dataset if read else outside_graphs(value)


def _without_peek(dataset: Dataset, site: Site | None) -> Dataset:
    origin = origin_of(dataset)
    if not (
        site and origin and origin.method == "take" and origin.sites and origin.sites[0].line == site.line
    ):
        return dataset
    return inputs_of(dataset)[0] if 0 <= int(argument_of(dataset, "_count")) <= LONGEST_PEEK else dataset
