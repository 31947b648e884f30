"""Timed results as data, for `--json`."""

from dataclasses import asdict

from rich.console import Group
from rich.text import Text

from tfdata_playground import words
from tfdata_playground.engine.plain.devices import Devices, label
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.runs import Recording
from tfdata_playground.views.blocks.terminal import Report, text_table
from tfdata_playground.views.timeline import causes, tables
from tfdata_playground.views.timeline.pace import (
    compile_seconds,
    epochs,
    input_bound,
    op_shares,
    pace,
    three_timings,
    totals,
    tracing_slowdown,
)
from tfdata_playground.views.timeline.prediction import cores_to_feed
from tfdata_playground.views.timeline.request import Timeline, Tuning
from tfdata_playground.views.timeline.verdict import apart, arithmetic, cause, figures, recorded


def profile_report(timeline: Timeline, devices: Devices, simulated_input: bool) -> Report:
    found, timings = totals(timeline), three_timings(timeline)
    judged, now = causes.verdict(timeline), pace(timeline.timed)
    data = {
        "device": device_label(timeline, devices),
        "step": timeline.step,
        "simulated": timeline.step_simulated or simulated_input,
        "seconds": timeline.timed.seconds,
        "steps": len(timeline.timed.steps),
        "truncated": timeline.timed.truncated,
        "batches_per_second": found.batches_per_second,
        "examples_per_second": found.examples_per_second,
        "wait_share": found.wait_share,
        "wait_share_with_startup": found.wait_share_with_startup,
        "startup_seconds": found.startup_seconds,
        "cause": judged.cause,
        "bottleneck": judged.lane and {"name": judged.lane.name, "line": judged.lane.line},
        "pace": {
            "epoch": now.epoch + 1,
            "wait_seconds": now.wait,
            "step_seconds": now.step,
            "seconds": now.seconds,
            "batches_per_second": now.rate,
        },
        "compile_seconds": timeline.step_build_seconds
        + compile_seconds(timeline.timed, timeline.alone.step_seconds),
        "notes": list(timeline.notes),
        "stages": [
            {
                "name": lane.name,
                "line": lane.line,
                "busy_seconds": lane.busy,
                "own_seconds": lane.work,
                "calls": lane.calls,
                "elements": lane.elements,
                "bytes": lane.elements * lane.element_bytes or None,
                "parallelism": lane.parallelism or 1,
                "ops": dict(op_shares(lane)),
            }
            for lane in timeline.lanes
        ],
        "verdict": "input-bound" if input_bound(timeline) else "model-bound",
        "seconds_per_batch": {name.replace(" ", "_"): seconds for name, seconds in timings.items()},
        "epochs": [asdict(epoch) for epoch in epochs(timeline.timed)],
        "cores_needed": cores_to_feed(timeline)[0],
        "tracing_slowdown": tracing_slowdown(timeline),
        "rewrites": timeline.rewrites,
        "other_cores": timeline.other_cores,
    }
    rate, name = list(figures(timeline, simulated_input).items())[-1][::-1]
    return data, Group(
        *map(Text, timeline.notes),
        Text(cause(timeline)[0], style="bold"),
        Text(f"{arithmetic(timeline)} That is {rate} {name}."),
        Text(apart(timeline)),
        Text(),
        text_table(*tables.stage_table(timeline)),
        Text(),
        text_table(*tables.phase_table(timeline)),
        Text(),
        Text(tables.cores_needed(timeline)),
        Text(method(timeline, devices, simulated_input)),
    )


def tune_report(tuning: Tuning, epoch_count: int, code: str | None) -> Report:
    """`code` is a document's source with the changes made."""
    data = {
        "speedup": tuning.speedup,
        "changes": tuning.descriptions,
        "spread": [min(tuning.gains), max(tuning.gains)],
        "batches_per_second": {"original": tuning.original, "tuned": tuning.original * tuning.speedup},
        "tried": [asdict(trial) for trial in tuning.trials],
        "step": tuning.step,
        "code": code,
        "diff": tuning.diff or None,
    }
    return data, Group(
        Text(tables.tuning_verdict(tuning), style="bold"),
        Text(tables.comparison_method(tuning.step, tuning.whole_epochs, epoch_count)),
        Text(),
        text_table(*tables.trial_table(tuning)),
        Text(f"\n{code or tuning.diff}".rstrip()),
    )


def recording_report(recording: Recording) -> Report:
    judged = causes.recorded_verdict(recording)
    lane = judged.lane if judged else None
    data = {
        "file": recording.file,
        "seconds": recording.seconds,
        "devices": [
            {
                "name": each.name,
                "events": each.calls,
                "busy_seconds": each.busy,
                "utilization": each.busy / recording.seconds,
            }
            for each in recording.device_lanes
        ],
        "stages": [
            {"name": each.name, "busy_seconds": each.busy, "own_seconds": each.work}
            for each in recording.lanes
        ],
        "wait_share": covered(recording.waits) / recording.seconds if judged else None,
        "verdict": judged and ("input-bound" if judged.cause else "model-bound"),
        "cause": judged and judged.cause,
        "bottleneck": lane and {"name": lane.name, "line": None},
    }
    return data, Group(
        Text(recorded(recording)[0], style="bold"),
        Text(),
        text_table(*tables.recording_table(recording)),
        Text(),
        Text(tables.recording_source(recording)),
    )


def device_label(timeline: Timeline, devices: Devices) -> str:
    """That on which the step really ran: a script or a backend may have chosen it."""
    if timeline.device.startswith("GPU"):
        return f"GPU {timeline.device.partition(':')[2]}, {timeline.device_name}"
    return label(devices, timeline.device)


def method(timeline: Timeline, devices: Devices, simulated_input: bool) -> str:
    """How a timing was made, and what may have disturbed it."""
    device = device_label(timeline, devices)
    if timeline.step_simulated:
        notes = [f"The real pipeline on {device}, feeding a {timeline.step} that only sleeps."]
    else:
        notes = [f"Measured on {device}: {timeline.step}."]
    if timeline.timed.waits_inferred:
        notes.append(
            "The step reads its batches inside a graph, so a wait is its time beyond the step alone."
        )
    if simulated_input:
        notes.append("Stages with a simulated cost sleep for it.")
    if timeline.timed.truncated:
        notes.append("The run is a sample: it was stopped before its epochs ended.")
    if not timeline.detailed:
        return " ".join(notes)
    alone = ", ".join(
        f"{name} {words.duration(each)}" for name, each in list(three_timings(timeline).items())[:-1]
    )
    notes.append(f"In short runs of their own: {alone}.")
    slower = f"{slowdown:.0%} slower" if (slowdown := tracing_slowdown(timeline)) > 0.005 else "no slower"
    notes.append(f"The stages' times are from a second, traced run, which was {slower}.")
    if len(timeline.traced.steps) < len(timeline.timed.steps):
        notes.append(f"It covers the first {words.count(len(timeline.traced.steps), 'step')}.")
    if timeline.device.startswith("GPU"):
        notes.append(tables.device_use(timeline))
    if timeline.rewrites:
        notes.append(f"TensorFlow {words.listing(timeline.rewrites)}.")
    if timeline.lanes_end is not None:
        notes.append(f"The stages' lanes cover only the first {words.duration(timeline.lanes_end)}.")
    if timeline.other_jobs:
        notes.append(f"{words.count(timeline.other_jobs, 'preview')} ran at the same time.")
    if timeline.other_cores >= 0.25:
        notes.append(f"Other programs kept {timeline.other_cores:.1f} cores busy meanwhile.")
    return " ".join(notes)
