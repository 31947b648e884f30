"""Timed results as sentences and tables, for the page and the commands alike."""

from tfdata_playground import words
from tfdata_playground.engine.plain.runs import Lane, Recording
from tfdata_playground.views.blocks.tables import Table
from tfdata_playground.views.timeline.pace import epochs, op_shares
from tfdata_playground.views.timeline.prediction import cores_to_feed
from tfdata_playground.views.timeline.request import Served, Timeline, Tuning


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
    return (
        "Stage",
        "Line",
        "Own time",
        "Calls",
        "Elements",
        "Bytes out",
        "Parallel calls",
        "Costliest ops",
    ), rows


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
    return ("Phase", "Time", "Each batch", "Waiting"), rows


def cores_needed(timeline: Timeline) -> str:
    cores, serial = cores_to_feed(timeline)
    step = words.duration(timeline.alone.step_seconds)
    if serial:
        held = "is held to one thread, or to Python's interpreter"
        return f"Predicted: more cores would not keep a step of {step} fed, because {serial.name} {held}."
    return f"Predicted: to keep a step of {step} fed, the input needs {words.count(cores, 'core')} to itself."


def device_use(timeline: Timeline) -> str:
    """For a run on a GPU."""
    kernels = next((lane for lane in timeline.device_lanes if "kernels" in lane.name), None)
    memory = timeline.memory.get("GPU")
    peak = f" Its memory peaked at {words.size(memory[:, 1].max())}." if memory is not None else ""
    if kernels is None:
        return (
            f"The profiler saw no GPU kernels, which needs CUPTI, so the step is timed from the host.{peak}"
        )
    return f"Kernels kept the GPU busy {kernels.busy / timeline.traced.seconds:.0%} of the time.{peak}"


def tuning_verdict(tuning: Tuning) -> str:
    if not tuning.changes:
        return (
            f"No gain: nothing that was tried beats {words.number(tuning.original)} batches a second "
            "and keeps the data."
        )
    tuned = words.number(tuning.original * tuning.speedup)
    return (
        f"{tuning.speedup:.2f} times as fast: from {words.number(tuning.original)} to {tuned} batches a second. In "
        f"{len(tuning.pairs)} alternating pairs of runs, "
        f"the gain was {min(tuning.gains):.2f} to {max(tuning.gains):.2f}."
    )


def comparison_method(step: str, whole_epochs: bool, epochs: int) -> str:
    runs = (
        f"{words.count(epochs, 'epoch')} from empty caches"
        if whole_epochs
        else "a part of an epoch, after its first batch"
    )
    return f"Measured against the {step}. Each run is {runs}."


def trial_table(tuning: Tuning) -> Table:
    rows: list[tuple[str, ...]] = [
        (trial.description, words.number(trial.rate) if trial.rate else "", trial.outcome)
        for trial in tuning.trials
    ]
    return ("Tried", "Batches a second", "Outcome"), rows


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
    return ("One epoch", "Examples", "Received", "Duplicates", "Missing", "The epoch"), rows


def recording_table(recording: Recording) -> Table:
    rows = [
        (lane.name, f"{lane.calls:,}", words.duration(lane.busy), f"{lane.busy / recording.seconds:.1%}")
        for lane in [*recording.lanes, *recording.device_lanes]
    ]
    return ("Lane", "Events", "Busy", "Share of the time"), rows


def recording_source(recording: Recording) -> str:
    others = f" It is the newest of {recording.other_files + 1} there." if recording.other_files else ""
    return f"Recorded elsewhere, in {recording.file}.{others}"
