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
from tfdata_playground.analysis.devices import choose, label
from tfdata_playground.analysis.prediction import cores_to_feed
from tfdata_playground.analysis.timeline import (
    epochs,
    input_bound,
    op_shares,
    three_timings,
    totals,
    tracing_slowdown,
    verdict,
)
from tfdata_playground.reports import stage_summaries, timing_summaries
from tfdata_playground.results.probes import Devices
from tfdata_playground.results.specs import StageInfo, spec_text
from tfdata_playground.results.timings import Timeline, Tuning

MOST_VALUES = 64
Report = tuple[dict[str, Any], RenderableType]


def run_report(stages: Sequence[StageInfo], elements: list[Any]) -> Report:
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
    return data, Group(table, Text(), *(lines or [Text("No elements.")]))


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
    data = {
        "device": label(devices, timeline.device),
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
        "bottleneck": found.bottleneck and {"name": found.bottleneck.name, "line": found.bottleneck.line},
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
    rates = f"{words.number(found.batches_per_second)} batches and {words.number(found.examples_per_second)} examples"
    each = ", ".join(f"{name} {words.duration(seconds)}" for name, seconds in timings.items())
    return data, Group(
        Text(verdict(timeline)[0], style="bold"),
        Text(f"{rates} a second. Each batch: {each}."),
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


def method(timeline: Timeline, devices: Devices, simulated_input: bool) -> str:
    """How a timing was made, and what may have disturbed it."""
    found, device = totals(timeline), label(devices, timeline.device)
    if timeline.step_simulated:
        notes = [f"The real pipeline on {device}, feeding a {timeline.step} that only sleeps."]
    else:
        notes = [f"Measured on {device}: {timeline.step}."]
    if simulated_input:
        notes.append("Stages with a simulated cost sleep for it.")
    run = f"{words.count(len(timeline.timed.steps), 'step')} in {words.duration(timeline.timed.seconds)}"
    notes.append(f"A sample: the first {run}." if timeline.timed.truncated else f"{run}.")
    startup = words.duration(found.startup_seconds)
    notes.append(f"With {startup} of epoch start-up, the wait is {found.wait_share_with_startup:.0%}.")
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
