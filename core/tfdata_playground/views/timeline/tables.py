"""Timed results as tables."""

from tfdata_playground import words
from tfdata_playground.engine.plain.runs import Lane, Recording
from tfdata_playground.views.blocks import Table
from tfdata_playground.views.timeline import causes
from tfdata_playground.views.timeline.request import Served, Timeline, Tuning
from tfdata_playground.views.timeline.totals import epochs, op_shares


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
    for number, epoch in enumerate(epochs(timeline.timed), 1):
        rows.append((f"Epoch {number}: filling buffers", words.duration(epoch.startup_seconds), "", ""))
        each = epoch.seconds_per_batch
        running = words.duration(each * max(1, epoch.steps - 1))
        rows.append((f"Epoch {number}: running", running, words.duration(each), f"{epoch.wait_share:.0%}"))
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
