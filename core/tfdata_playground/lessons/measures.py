"""What a lesson's claims can speak of: for each name, the run that settles it and how to read the result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfdata_playground.access import Access
from tfdata_playground.engine.plain.requests import Request
from tfdata_playground.engine.plain.specs import spec_text
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.document import Node
from tfdata_playground.stages.order import Shuffle
from tfdata_playground.subject import Subject
from tfdata_playground.tfrecord.framing import OVERHEAD
from tfdata_playground.tfrecord.paths import find_records
from tfdata_playground.views.build import epoch_verdict
from tfdata_playground.views.build.epoch import FindWindows, Series, SurveyEpoch, WholeEpoch
from tfdata_playground.views.build.request import Preview, PreviewStages, TakeElements
from tfdata_playground.views.doctor import costs
from tfdata_playground.views.doctor.request import Diagnose, Train
from tfdata_playground.views.images import comparing
from tfdata_playground.views.images.request import WatchBatches, WatchPictures
from tfdata_playground.views.links import View
from tfdata_playground.views.orders.request import SurveyOrders
from tfdata_playground.views.records.example_builder import example_source
from tfdata_playground.views.records.request import (
    CheckRecords,
    RecordSettings,
    TFRecordSettings,
    WriteExample,
    WriteShards,
    shown_path,
)
from tfdata_playground.views.replicas.request import DealOut, Resume
from tfdata_playground.views.shuffle import quality, verdict
from tfdata_playground.views.shuffle.request import Order, ReadOrder
from tfdata_playground.views.timeline import causes
from tfdata_playground.views.timeline.pace import pace
from tfdata_playground.views.timeline.request import TimeRun
from tfdata_playground.views.timeline.totals import epochs
from tfdata_playground.views.timeline.verdict import Rounded

ELEMENTS = 200


@dataclass(frozen=True)
class Conditions:
    """What a scene's runs depend on, besides its chains."""

    view: View
    access: Access
    limits: Limits
    device: str
    device_chosen: bool = False

    @property
    def records(self) -> RecordSettings:
        return TFRecordSettings.of(self.view).records


MakeRequest = Callable[[Subject, Conditions], Request[Any]]


@dataclass(frozen=True)
class Measure:
    request: MakeRequest
    read: Callable[[Any, Subject], Any]
    form: str = ""
    """How to show a number."""


def preview(subject: Subject, given: Conditions) -> Request[Any]:
    return PreviewStages.of(subject, given.view)


def elements(subject: Subject, _: Conditions) -> Request[Any]:
    return TakeElements(subject.target, ELEMENTS)


def whole_epoch(subject: Subject, _: Conditions) -> Request[Any]:
    return SurveyEpoch(subject.target)


def windows(subject: Subject, _: Conditions) -> Request[Any]:
    return FindWindows.of(subject)


def order(subject: Subject, _: Conditions) -> Request[Any]:
    return ReadOrder(subject.target)


def images(subject: Subject, given: Conditions) -> Request[Any]:
    return WatchPictures.of(subject, given.view)


def batches(subject: Subject, given: Conditions) -> Request[Any]:
    return WatchBatches.of(subject, given.view)


def deal(subject: Subject, given: Conditions) -> Request[Any]:
    return DealOut.of(subject, given.view)


def resumption(subject: Subject, given: Conditions) -> Request[Any]:
    return Resume.of(subject, given.view)


def timing(subject: Subject, given: Conditions) -> Request[Any]:
    return replace(TimeRun.of(subject, given.view, given.device), device_chosen=given.device_chosen)


def diagnosis(subject: Subject, given: Conditions) -> Request[Any]:
    return Diagnose.of(subject, given.view, given.limits)


def survey(subject: Subject, given: Conditions) -> Request[Any]:
    return SurveyOrders.of(subject, given.view, given.limits)


def training(subject: Subject, _: Conditions) -> Request[Any]:
    return Train.of(subject)


def typed_example(_: Subject, given: Conditions) -> Request[Any]:
    return WriteExample(example_source(given.records.rows))


def checked_files(subject: Subject, given: Conditions) -> Request[Any]:
    return CheckRecords(find_records([shown_path(given.records, subject.nodes)], given.access))


def shards(subject: Subject, given: Conditions) -> Request[Any]:
    return WriteShards.of(subject, given.records.sharding)


def _padding(found: Preview, _: Subject) -> float:
    return float(np.mean([element.padding or 0 for element in found.samples[found.stages[-1].key].elements]))


def _unknown_tokens(found: Preview, _: Subject) -> float | None:
    counted = [sample for sample in found.samples.values() if sample.tokens]
    return counted[0].unknown_tokens / counted[0].tokens if counted else None


def _parallel_calls(_: Preview, subject: Subject) -> object:
    return next((calls for node in subject.nodes if (calls := node.params.get("num_parallel_calls"))), 1)


def _simulated_ms(_: Preview, subject: Subject) -> float:
    return sum(getattr(node.definition.parse(node.params), "cost_ms", 0) for node in subject.nodes)


def _batched_above(nodes: Sequence[Node], place: int) -> int:
    """How many examples an element holds there."""
    return math.prod(getattr(node.definition.parse(node.params), "batch_size", 1) for node in nodes[:place])


def _ms_per_example(_: Preview, subject: Subject) -> float:
    """A simulated cost is for each call, and so shrinks below a batch."""
    costs = (getattr(node.definition.parse(node.params), "cost_ms", 0) for node in subject.nodes)
    return sum(cost / _batched_above(subject.nodes, place) for place, cost in enumerate(costs))


def _buffered(_: Preview, subject: Subject) -> int:
    shuffles = ((place, node) for place, node in enumerate(subject.nodes) if node.kind == "shuffle")
    return sum(
        Shuffle.parse(node.params).buffer_size * _batched_above(subject.nodes, place)
        for place, node in shuffles
    )


def _cached(_: Preview, subject: Subject) -> list[str]:
    kinds = [node.kind for node in subject.nodes]
    return kinds[: max((place for place, kind in enumerate(kinds) if kind == "cache"), default=0)]


def _rarest_share(found: WholeEpoch, _: Subject) -> float | None:
    if found.classes is None:
        return None
    counts = found.classes.through.sum(axis=1)
    return float(counts.min() / counts.sum())


def _cached_bytes(found: WholeEpoch, _: Subject) -> int:
    buffers = found.memory.buffers if found.memory else ()
    return max(buffer.element_bytes for buffer in buffers if buffer.name == "cache")


def _overlapping(found: Series, _: Subject) -> int:
    train, val = found.sides
    return int(epoch_verdict.sharing(val, train, len(found.values)).sum())


def _first_pass_whole(found: Order, _: Subject) -> bool:
    positions = found.epochs[0].positions
    distinct = len(np.unique(positions))
    return len(np.unique(positions[:distinct])) == distinct


def _mix(found: Order) -> verdict.Mix:
    return verdict.mix(found.epochs[0], found.batched)


MEASURES = {
    "elements": Measure(elements, lambda found, _: found),
    "count": Measure(elements, lambda found, _: len(found), ","),
    "values": Measure(elements, lambda found, _: sorted(found)),
    "sorted": Measure(elements, lambda found, _: found == sorted(found)),
    "members": Measure(elements, lambda found, _: [sorted(batch) for batch in found]),
    "sorted_batches": Measure(elements, lambda found, _: sum(batch == sorted(batch) for batch in found), ","),
    "error": Measure(preview, lambda *_: ""),
    "stages": Measure(preview, lambda found, _: [stage.name for stage in found.stages]),
    "spec": Measure(preview, lambda found, _: spec_text(found.stages[-1].spec)),
    "cardinality": Measure(preview, lambda found, _: found.stages[-1].cardinality),
    "padding": Measure(preview, _padding, ".0%"),
    "unknown_tokens": Measure(preview, _unknown_tokens, ".0%"),
    "parallel_calls": Measure(preview, _parallel_calls),
    "simulated_ms": Measure(preview, _simulated_ms, "g"),
    "ms_per_example": Measure(preview, _ms_per_example, "g"),
    "buffered": Measure(preview, _buffered, ","),
    "cached": Measure(preview, _cached),
    "deterministic": Measure(
        preview, lambda _, subject: all(node.params.get("deterministic", True) for node in subject.nodes)
    ),
    "rarest_share": Measure(whole_epoch, _rarest_share, ".0%"),
    "cached_bytes": Measure(whole_epoch, _cached_bytes, ","),
    "overlapping_windows": Measure(windows, _overlapping, ","),
    "examples": Measure(order, lambda found, _: len(found.epochs[0].positions), ","),
    "buffer_size": Measure(order, lambda found, _: found.buffer_size, ","),
    "classes_per_batch": Measure(order, lambda found, _: _mix(found).classes_per_batch, ".1f"),
    "correlation": Measure(order, lambda found, _: _mix(found).correlation, ".2f"),
    "furthest_ahead": Measure(order, lambda found, _: quality.furthest_ahead(found.epochs[0]), ","),
    "mates_kept": Measure(
        order, lambda found, _: quality.mates_kept(found.epochs[0], found.epochs[1], found.batched), ".0%"
    ),
    "same_order": Measure(order, lambda found, _: verdict.order_repeats(found)),
    "first_pass_whole": Measure(order, _first_pass_whole),
    "same_pictures": Measure(images, lambda found, _: comparing.frozen(found)),
    "same_boxes": Measure(images, lambda found, _: comparing.boxes_stand_still(found)),
    "mask_values": Measure(images, lambda found, _: comparing.mask_values(found), ","),
    "first_wait_share": Measure(timing, lambda found, _: epochs(found.timed)[0].wait_share, ".0%"),
    "wait_share": Measure(timing, lambda found, _: Rounded.of(pace(found.timed)).wait_share, ".0%"),
    "batches_per_second": Measure(timing, lambda found, _: Rounded.of(pace(found.timed)).rate, ".3g"),
    "cause": Measure(timing, lambda found, _: causes.verdict(found).cause or ""),
    "empty_batches": Measure(deal, lambda found, _: int((found.sizes == 0).sum()), ","),
    "seen_twice": Measure(deal, lambda found, _: found.seen_twice, ","),
    "never_seen": Measure(deal, lambda found, _: found.never_seen.count, ","),
    "twice_after_restart": Measure(resumption, lambda found, _: found.restarts["plain"].seen_twice, ","),
    "twice_after_skip": Measure(resumption, lambda found, _: found.restarts["skip"].seen_twice, ","),
    "twice_after_restore": Measure(resumption, lambda found, _: found.restarts["checkpoint"].seen_twice, ","),
    "checkpoint_bytes": Measure(resumption, lambda found, _: found.checkpoint[0], ","),
    "findings": Measure(
        diagnosis, lambda found, _: sorted({each.rule for each in found.findings if each.severity != "note"})
    ),
    "right_orders": Measure(
        survey, lambda found, _: sum(each.outcome == "right" for each in found.judged), ","
    ),
    "wrong_orders": Measure(
        survey, lambda found, _: sum(each.outcome == "wrong" for each in found.judged), ","
    ),
    "example_bytes": Measure(typed_example, lambda found, _: len(found) - OVERHEAD, ","),
    "record_bytes": Measure(typed_example, lambda found, _: len(found), ","),
    "intact_records": Measure(checked_files, lambda found, _: found.records, ","),
    "damaged_places": Measure(checked_files, lambda found, _: found.damaged, ","),
    "classes_per_shard": Measure(shards, lambda found, _: found.classes_per_shard, ".1f"),
    "times_smaller": Measure(shards, lambda found, _: found.disk_bytes[1] / found.disk_bytes[0], ".1f"),
    "times_faster": Measure(shards, lambda found, _: found.rates[0].rate / found.rates[1].rate, ".1f"),
    "accuracy": Measure(training, lambda found, _: costs.Spread.of(found.true).mean, ".1%"),
    "overstatement": Measure(training, lambda found, _: costs.overstatement(found), ".1%"),
}
