"""Timed results as blocks."""

from dataclasses import replace
from functools import partial

from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.runs import Recording
from tfdata_playground.engine.plain.speedup import is_faster
from tfdata_playground.views.blocks import (
    Block,
    Cause,
    Code,
    Downloads,
    Figures,
    Fold,
    Headline,
    Note,
    Picture,
)
from tfdata_playground.views.blocks.tables import rungs_html
from tfdata_playground.views.claims import headline
from tfdata_playground.views.timeline import charts, method, tables, traces, verdict
from tfdata_playground.views.timeline.overlap import overlap_html
from tfdata_playground.views.timeline.reasons import SlowStage, input_pace, reasons
from tfdata_playground.views.timeline.request import Ladder, Served, Timeline, Tuning
from tfdata_playground.views.timeline.windows import axis_seconds


def run_blocks(
    timeline: Timeline, simulated_input: bool, devices: Devices, detail: bool = True
) -> list[Block]:
    """All that there is to say of a run. The page has the parts on its tabs."""
    if timeline.stepless:
        return [*stepless_blocks(timeline), tables.stage_table(timeline)]
    return [
        *overlap_blocks(timeline, axis_seconds([timeline], None)),
        *cause_blocks(timeline, simulated_input),
        Note(verdict.apart(timeline)),
        *(detail_blocks(timeline, 450) if detail else ()),
        Note(method.method(timeline, devices, simulated_input)),
    ]


def stepless_blocks(timeline: Timeline) -> list[Block]:
    return [headline([input_pace(timeline)]), headline(reasons(timeline), Cause)]


def overlap_blocks(
    timeline: Timeline, axis: float, before: Timeline | None = None, compact: bool = False
) -> list[Block]:
    said = headline([verdict.arithmetic(timeline)])
    return [
        *(Headline(note, "concern") for note in timeline.notes),
        replace(said, text=f"Still measuring. {said.text}") if timeline.pending else said,
        Picture("overlap", overlap_html(timeline, axis, before, compact)),
    ]


def cause_blocks(
    timeline: Timeline, simulated_input: bool, kind: type[Headline] = Cause
) -> tuple[Headline, Figures]:
    said = reasons(timeline)
    if simulated_input:  # its costliest op would be the Python that sleeps, and not the stage's own
        said = [replace(claim, costliest=None) if isinstance(claim, SlowStage) else claim for claim in said]
    return headline(said, kind), Figures(verdict.figures(timeline, simulated_input))


def detail_blocks(timeline: Timeline, height: int, seconds: float | None = None) -> list[Block]:
    """`seconds` fixes the axis, so that two runs can share one."""
    files = [
        ("Trace for Perfetto", "trace.json", partial(traces.for_perfetto, timeline)),
        ("Trace for TensorBoard", "logs.zip", partial(traces.for_tensorboard, timeline)),
    ]
    inside = [charts.series_figure(timeline), charts.journey_figure(timeline), Downloads(files)]
    return [
        charts.timeline_figure(timeline, height, seconds),
        tables.stage_table(timeline),
        tables.phase_table(timeline),
        Note(
            ""
            if timeline.timed is timeline.traced
            else "Stages are from the traced run, phases from the other.",
            "Bytes are elements times the size of the first few.",
            method.cores_needed(timeline),
        ),
        Fold("Buffers, memory and one batch's way", inside),
    ]


def recording_blocks(recording: Recording) -> list[Block]:
    return [
        Headline.of(verdict.recorded(recording)),
        charts.recording_figure(recording),
        tables.recording_table(recording),
        *tables.kernel_tables(recording),
        Note(method.recording_source(recording)),
    ]


def tuning_blocks(tuning: Tuning, epochs: int, code: Code) -> list[Block]:
    how = method.comparison_method(tuning.step, tuning.whole_epochs, epochs)
    return [Headline(method.tuning_verdict(tuning)), tables.trial_table(tuning), Note(how), code]


def ladder_blocks(found: Ladder, epochs: int) -> list[Block]:
    bars = rungs_html("Batches a second: the median of 3 runs, and their range", found.rungs)
    if found.in_fit:
        bars += rungs_html(
            f"Its first batches held in memory, in model.fit with a {found.fit_model}", found.in_fit
        )
    naive, *others = found.rungs
    gains = any(is_faster(list(zip(naive.runs, rung.runs, strict=True))) for rung in others)
    how = Note(
        method.comparison_method(found.step, found.whole_epochs, epochs),
        "TensorFlow's own optimizations are off.",
        ""
        if gains
        else "No rung clearly beats the first: the step or the cores set the pace. Try a short simulated step.",
        "" if found.whole_epochs else "A cache saves nothing in a run that ends in epoch 1.",
        "" if found.in_fit else "model.fit was not timed: that needs batches of one shape.",
    )
    return [Picture("ladder", bars), how]


def service_blocks(served: Served, is_local: bool) -> list[Block]:
    unit = "Batches" if served.batched else "Elements"
    shared = (
        "These workers share this machine's cores, so they show the cost of a service more than its gain."
    )
    return [
        Picture(
            "service", rungs_html(f"{unit} a second, measured with no step or simulated cost", served.rates)
        ),
        tables.delivery_table(served)
        if served.deliveries
        else Note("An epoch is too long to compare for duplicates."),
        Note(shared if is_local else ""),
    ]
