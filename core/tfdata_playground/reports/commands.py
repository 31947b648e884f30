"""The commands' results: as data for `--json`, and as text."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from tfdata_playground import words
from tfdata_playground.analysis import causes
from tfdata_playground.analysis.devices import choose, label
from tfdata_playground.analysis.lanes import covered
from tfdata_playground.analysis.pace import compile_seconds, pace
from tfdata_playground.analysis.prediction import cores_to_feed
from tfdata_playground.analysis.timeline import (
    epochs,
    input_bound,
    op_shares,
    three_timings,
    totals,
    tracing_slowdown,
)
from tfdata_playground.reports import stage_summaries, timing_summaries, verdicts
from tfdata_playground.results.probes import Devices
from tfdata_playground.results.specs import StageInfo, spec_text
from tfdata_playground.results.timings import Recording, Timeline, Tuning

MOST_VALUES = 64
Report = tuple[dict[str, Any], RenderableType]


def run_report(stages: Sequence[StageInfo], elements: list[Any], notes: Sequence[str] = ()) -> Report:
    data = {
        "stages": [
            {
                "name": s.name,
                "line": s.line,
                "spec": spec_text(s.spec),
                "cardinality": s.cardinality,
                "file": s.spot and s.spot.file,
            }
            for s in stages
        ],
        "elements": elements,
        "notes": list(notes),
    }
    files = {s.spot.file for s in stages if s.spot}
    plain = len(files) < 2 and not any(s.spot and s.spot.cell for s in stages)
    rows = [
        (
            s.name,
            str(s.line or "") if plain else stage_summaries.where(s),
            spec_text(s.spec),
            stage_summaries.cardinality(s),
        )
        for s in stages
    ]
    lines = [Text(words.shorten(_element_text(element), 300)) for element in elements]
    table = text_table(("Stage", "Line", "Element spec", "Cardinality"), rows)
    return data, Group(
        table,
        Text(),
        *(lines or [Text("No elements.")]),
        *(Text(f"\n{words.printable(note)}") for note in notes),
    )


def _element_text(element: Any) -> str:
    """As JSON, but a large array of numbers, such as a picture, as its shape and range."""
    if isinstance(element, dict):
        return (
            "{"
            + ", ".join(
                f"{json.dumps(key, ensure_ascii=False)}: {_element_text(item)}"
                for key, item in element.items()
            )
            + "}"
        )
    if not isinstance(element, list):
        return json.dumps(element, ensure_ascii=False)
    with contextlib.suppress(ValueError):  # its parts differ in shape
        array = np.array(element)
        if array.size > MOST_VALUES and array.dtype.kind in "biuf":
            return f"<{words.shape(array.shape)}, {words.number(array.min())} to {words.number(array.max())}>"
    return "[" + ", ".join(map(_element_text, element)) + "]"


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
    rate, name = list(verdicts.figures(timeline, simulated_input).items())[-1][::-1]
    return data, Group(
        *map(Text, timeline.notes),
        Text(verdicts.cause(timeline)[0], style="bold"),
        Text(f"{verdicts.arithmetic(timeline)} That is {rate} {name}."),
        Text(verdicts.apart(timeline)),
        Text(),
        text_table(*timing_summaries.stage_table(timeline)),
        Text(),
        text_table(*timing_summaries.phase_table(timeline)),
        Text(),
        Text(timing_summaries.cores_needed(timeline)),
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
        Text(timing_summaries.tuning_verdict(tuning), style="bold"),
        Text(timing_summaries.comparison_method(tuning.step, tuning.whole_epochs, epoch_count)),
        Text(),
        text_table(*timing_summaries.trial_table(tuning)),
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
        Text(verdicts.recorded(recording)[0], style="bold"),
        Text(),
        text_table(*timing_summaries.recording_table(recording)),
        Text(),
        Text(timing_summaries.recording_source(recording)),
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
        notes.append(timing_summaries.device_use(timeline))
    if timeline.rewrites:
        notes.append(f"TensorFlow {words.listing(timeline.rewrites)}.")
    if timeline.lanes_end is not None:
        notes.append(f"The stages' lanes cover only the first {words.duration(timeline.lanes_end)}.")
    if timeline.other_jobs:
        notes.append(f"{words.count(timeline.other_jobs, 'preview')} ran at the same time.")
    if timeline.other_cores >= 0.25:
        notes.append(f"Other programs kept {timeline.other_cores:.1f} cores busy meanwhile.")
    return " ".join(notes)


def devices_report(devices: Devices) -> Report:
    data = {
        "device": label(devices, choose(devices, None)),
        "cores": devices.cores,
        "gpus": devices.gpus,
        "why_no_gpu": devices.why_no_gpu or None,
        "how_to_get_one": devices.how_to_get_one or None,
    }
    lines = [label(devices, device) for device in ["CPU:0", *(f"GPU:{n}" for n in range(len(devices.gpus)))]]
    if not devices.gpus:
        lines.append(f"No GPU. {devices.why_no_gpu} {devices.how_to_get_one}")
    return data, Text("\n".join(lines))


def text_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """A terminal's control characters in a cell are shown, and not obeyed."""
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(words.printable(cell)) for cell in row))
    return table
