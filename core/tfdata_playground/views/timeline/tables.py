"""Timed results as tables."""

from collections import defaultdict

from tfdata_playground import words
from tfdata_playground.engine.plain.runs import Lane, Recording
from tfdata_playground.views.blocks import Table
from tfdata_playground.views.timeline import causes
from tfdata_playground.views.timeline.pace import paces
from tfdata_playground.views.timeline.request import Served, Timeline, Tuning
from tfdata_playground.views.timeline.totals import op_shares

KERNELS_LISTED = 10


def stage_table(timeline: Timeline) -> Table:
    rows = [
        (
            lane.name,
            str(lane.line or ""),
            words.duration(lane.work),
            f"{lane.calls:,}",
            f"{lane.elements:,}",
            words.size(lane.elements * lane.element_bytes) if lane.element_bytes else "",
            _parallelism(lane),
            ", ".join(f"{op} {share:.0%}" for op, share in op_shares(lane)),
        )
        for lane in timeline.lanes
    ]
    headings = (
        "Stage",
        "Line",
        "Own time",
        "Calls",
        "Elements",
        "Bytes out",
        "Parallel calls",
        "Costliest ops",
    )
    limit = causes.verdict(timeline).lane
    return Table(headings, rows, limit.name if limit else "")


def _parallelism(lane: Lane) -> str:
    chosen = " (AUTOTUNE)" if "parallelism" in lane.series else ""
    return f"{lane.work / lane.busy:.1f} of {lane.parallelism}{chosen}" if lane.parallelism else "1"


def phase_table(timeline: Timeline) -> Table:
    rows: list[tuple[str, ...]] = [
        ("Building and tracing the pipeline", words.duration(timeline.build_seconds), "", ""),
        ("Tracing and warming up the step", words.duration(timeline.step_build_seconds), "", ""),
    ]
    run = timeline.timed
    for epoch in paces(run):
        (asked, received), done = run.waits[epoch.first], run.steps[epoch.first + epoch.count - 1, 1]
        each = (words.duration(epoch.seconds), f"{epoch.wait_share:.0%}") if epoch.count > 1 else ("", "")
        rows.append(
            (
                f"Epoch {epoch.epoch + 1}: waiting for the first batch",
                words.duration(received - asked),
                "",
                "",
            )
        )
        rows.append(
            (
                f"Epoch {epoch.epoch + 1}: {words.count(epoch.count, 'step')}",
                words.duration(done - received),
                *each,
            )
        )
    return Table(("Phase", "Time", "Each batch", "Waiting"), rows)


def trial_table(tuning: Tuning) -> Table:
    rows: list[tuple[str, ...]] = [
        (trial.description, words.number(trial.rate) if trial.rate else "", trial.outcome)
        for trial in tuning.trials
    ]
    return Table(("Tried", "Batches a second", "Outcome"), rows)


def delivery_table(served: Served) -> Table:
    named = [(f"Sharding {delivery.policy}", delivery) for delivery in served.deliveries]
    named += [("DYNAMIC, and a worker is killed", served.after_death)] if served.after_death else []
    rows = [
        (
            name,
            *(f"{n:,}" for n in (d.expected, d.received, d.duplicates, d.missing)),
            "ends" if d.ended else "hangs, waiting for the dead worker",
        )
        for name, d in named
    ]
    return Table(("One epoch", "Examples", "Received", "Duplicates", "Missing", "The epoch"), rows)


def recording_table(recording: Recording) -> Table:
    rows = [
        (lane.name, f"{lane.calls:,}", words.duration(lane.busy), f"{lane.busy / recording.seconds:.1%}")
        for lane in [*recording.lanes, *recording.device_lanes]
    ]
    return Table(("Lane", "Events", "Busy", "Share of the time"), rows)


def longest_kernels(recording: Recording) -> list[tuple[str, float]]:
    """By name, with all of their seconds on all GPUs."""
    seconds: dict[str, float] = defaultdict(float)
    for lane in recording.device_lanes:
        for name, own in lane.ops if lane.name.endswith("kernels") else ():
            seconds[name] += own
    return sorted(seconds.items(), key=lambda item: -item[1])[:KERNELS_LISTED]


def kernel_tables(recording: Recording) -> list[Table]:
    total = sum(lane.work for lane in recording.device_lanes if lane.name.endswith("kernels"))
    rows = [
        (words.shorten(name, 90), words.duration(seconds), f"{seconds / total:.1%}")
        for name, seconds in longest_kernels(recording)
        if total
    ]
    return [Table(("Longest kernels", "Time in all", "Share of the kernels' time"), rows)] if rows else []
