"""The parts of the Timeline page, for the app and for the report that `profile --html` writes."""

import base64

from markupsafe import Markup

from tfdata_playground.engine.plain.runs import Recording
from tfdata_playground.views.blocks.file import Block
from tfdata_playground.views.blocks.html import figures_html, headline_html, note_html, view_html
from tfdata_playground.views.blocks.tables import table_html
from tfdata_playground.views.timeline import tables, traces
from tfdata_playground.views.timeline.causes import verdict
from tfdata_playground.views.timeline.charts import (
    journey_figure,
    recording_figure,
    series_figure,
    timeline_figure,
)
from tfdata_playground.views.timeline.overlap import overlap_html
from tfdata_playground.views.timeline.request import Timeline
from tfdata_playground.views.timeline.verdict import apart, arithmetic, cause, figures, recorded
from tfdata_playground.views.timeline.windows import axis_seconds


def stage_tables(timeline: Timeline) -> Markup:
    limit = verdict(timeline).lane
    stages = table_html(tables.stage_table(timeline), limit.name if limit else "")
    return stages + table_html(tables.phase_table(timeline))


def overlap_parts(timeline: Timeline, simulated_input: bool) -> list[Markup]:
    sentence, concern = cause(timeline)
    return [
        headline_html(arithmetic(timeline)),
        view_html(overlap_html(timeline, axis_seconds([timeline], None))),
        headline_html(sentence, "concern" if concern else "plain"),
        figures_html(figures(timeline, simulated_input)),
        note_html(" ".join([*timeline.notes, apart(timeline)])),
    ]


def report_blocks(timeline: Timeline, simulated_input: bool, method: str) -> list[Block]:
    parts = [
        *overlap_parts(timeline, simulated_input),
        Markup("<h2>Detail</h2>"),
        timeline_figure(timeline, 450),
        note_html(f"{method} {tables.cores_needed(timeline)}"),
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


def recording_blocks(recording: Recording) -> list[Block]:
    sentence, concern = recorded(recording)
    parts = [
        headline_html(sentence, "concern" if concern else "plain"),
        recording_figure(recording),
        view_html(table_html(tables.recording_table(recording))),
        note_html(tables.recording_source(recording)),
    ]
    return [("", part) for part in parts]


def _download(name: str, content: bytes) -> Markup:
    link = Markup('<a download="{name}" href="data:application/octet-stream;base64,{data}">{name}</a>')
    return link.format(name=name, data=base64.b64encode(content).decode())
