"""The parts of the Timeline page, for the app and for the report that `profile --html` writes."""

import base64

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.analysis import traces
from tfdata_playground.analysis.timeline import three_timings, totals, verdict
from tfdata_playground.figures.report import Block
from tfdata_playground.figures.run_details import journey_figure, series_figure
from tfdata_playground.figures.sentences import figures_html, headline_html, note_html, view_html
from tfdata_playground.figures.tables import table_html
from tfdata_playground.figures.timeline import timeline_figure
from tfdata_playground.reports import timing_summaries
from tfdata_playground.results.timings import Timeline


def headline_figures(timeline: Timeline, simulated_input: bool, with_examples: bool = True) -> dict[str, str]:
    kind = "simulated" if timeline.step_simulated or simulated_input else "measured"
    found = totals(timeline)
    unit = "batches" if timeline.batched else "steps"
    figures = {label: words.duration(each) for label, each in three_timings(timeline).items()}
    figures[f"{unit} a second, {kind}"] = words.number(found.batches_per_second)
    if with_examples:
        figures["examples a second"] = words.number(found.examples_per_second)
    return figures


def stage_tables(timeline: Timeline) -> Markup:
    limit = totals(timeline).bottleneck
    stages = table_html(timing_summaries.stage_table(timeline), limit.name if limit else "")
    return stages + table_html(timing_summaries.phase_table(timeline))


def report_blocks(timeline: Timeline, simulated_input: bool, method: str) -> list[Block]:
    sentence, concern = verdict(timeline)
    parts = [
        headline_html(sentence, "concern" if concern else "plain"),
        figures_html(headline_figures(timeline, simulated_input)),
        timeline_figure(timeline, 450),
        note_html(f"{method} {timing_summaries.cores_needed(timeline)}"),
        Markup("<h2>Stages</h2>"),
        view_html(stage_tables(timeline)),
        Markup("<h2>Buffers and memory</h2>"),
        series_figure(timeline),
        Markup("<h2>Batch {:,}, from read to step</h2>").format(timeline.followed + 1),
        journey_figure(timeline),
        Markup("<p>The trace: {} for Perfetto, and {} for TensorBoard's profiler.</p>").format(
            _download("trace.json", traces.for_perfetto(timeline)),
            _download("logs.zip", traces.for_tensorboard(timeline)),
        ),
    ]
    return [("", part) for part in parts]


def _download(name: str, content: bytes) -> Markup:
    link = Markup('<a download="{name}" href="data:application/octet-stream;base64,{data}">{name}</a>')
    return link.format(name=name, data=base64.b64encode(content).decode())
