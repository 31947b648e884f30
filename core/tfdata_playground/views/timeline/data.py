"""Timed results as data, for `--json`."""

from dataclasses import asdict
from typing import Any

from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.runs import Lane, Recording
from tfdata_playground.views.timeline import causes
from tfdata_playground.views.timeline.method import device_label
from tfdata_playground.views.timeline.pace import compile_seconds, pace
from tfdata_playground.views.timeline.prediction import cores_to_feed
from tfdata_playground.views.timeline.request import Timeline, Tuning
from tfdata_playground.views.timeline.tables import longest_kernels
from tfdata_playground.views.timeline.totals import (
    epochs,
    input_bound,
    op_shares,
    three_timings,
    totals,
    tracing_slowdown,
)
from tfdata_playground.views.timeline.verdict import arithmetic


def timeline_data(timeline: Timeline, devices: Devices, simulated_input: bool) -> dict[str, Any]:
    timings = three_timings(timeline)
    judged, now = causes.verdict(timeline), pace(timeline.timed)
    return {
        "device": device_label(timeline, devices),
        "step": timeline.step,
        "simulated": timeline.step_simulated or simulated_input,
        "seconds": timeline.timed.seconds,
        "steps": len(timeline.timed.steps),
        "truncated": timeline.timed.truncated,
        **asdict(totals(timeline)),
        "cause": judged.cause,
        "could_not_tell": judged.doubt or None,
        "bottleneck": _place(_to_change(timeline, judged)),
        "slow_stage": _place(judged.lane),
        "advice": [remedy.label for remedy in timeline.remedies],
        "busy_share": None if timeline.stepless else arithmetic(timeline).busy,
        "input_seconds": timeline.alone.input_seconds,
        "machine_busy": timeline.is_busy,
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
        "verdict": None if judged.doubt else _bound(timeline, judged),
        "seconds_per_batch": {name.replace(" ", "_"): seconds for name, seconds in timings.items()},
        "epochs": [asdict(epoch) for epoch in epochs(timeline.timed)],
        "cores_needed": cores_to_feed(timeline)[0],
        "tracing_slowdown": tracing_slowdown(timeline),
        "rewrites": timeline.rewrites,
        "other_cores": timeline.other_cores,
    }


def _bound(timeline: Timeline, judged: causes.Verdict) -> str:
    return (
        "input-bound"
        if judged.cause in ("epoch-start", "first-epoch") or input_bound(timeline)
        else "model-bound"
    )


def _place(lane: Lane | None) -> dict[str, Any] | None:
    return None if lane is None else {"name": lane.name, "line": lane.line}


def _to_change(timeline: Timeline, judged: causes.Verdict) -> Lane | None:
    """A shuffle that stalls could stand above the slow stage, unless that is the source."""
    stage = timeline.stage_of(judged.lane)
    return judged.buffer if judged.buffer and stage and stage.inputs else judged.lane


def tuning_data(tuning: Tuning, code: str | None) -> dict[str, Any]:
    """`code` is a document's source with the changes made."""
    return {
        "speedup": tuning.speedup,
        "changes": tuning.descriptions,
        "spread": [min(tuning.gains), max(tuning.gains)],
        "batches_per_second": {"original": tuning.original, "tuned": tuning.original * tuning.speedup},
        "tried": [asdict(trial) for trial in tuning.trials],
        "step": tuning.step,
        "code": code,
        "diff": tuning.diff or None,
    }


def recording_data(recording: Recording) -> dict[str, Any]:
    judged = causes.recorded_verdict(recording)
    lane = judged.lane if judged else None
    return {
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
        "kernels": [{"name": name, "seconds": seconds} for name, seconds in longest_kernels(recording)],
        "stages": [
            {"name": each.name, "busy_seconds": each.busy, "own_seconds": each.work}
            for each in recording.lanes
        ],
        "wait_share": covered(recording.waits) / recording.seconds if judged else None,
        "verdict": judged and ("input-bound" if judged.cause else "model-bound"),
        "cause": judged and judged.cause,
        "bottleneck": lane and {"name": lane.name, "line": None},
    }
