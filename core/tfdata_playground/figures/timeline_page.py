"""The Timeline page as one HTML file that opens offline."""

import base64
from html import escape

from tfdata_playground import words
from tfdata_playground.analysis import traces
from tfdata_playground.analysis.timeline import three_timings, totals, verdict
from tfdata_playground.figures.report import report_html
from tfdata_playground.figures.run_details import journey_figure, series_figure
from tfdata_playground.figures.tables import table_html
from tfdata_playground.figures.timeline import timeline_figure
from tfdata_playground.reports import timing_summaries
from tfdata_playground.results.timings import Timeline


def page_html(timeline: Timeline, title: str, method: str) -> str:
    timings, limit = three_timings(timeline), totals(timeline).bottleneck
    files = {"trace.json": traces.for_perfetto(timeline), "logs.zip": traces.for_tensorboard(timeline)}
    links = [
        f'<a download="{name}" '
        f'href="data:application/octet-stream;base64,{base64.b64encode(content).decode()}">{name}</a>'
        for name, content in files.items()
    ]
    parts = [
        f"<h1>{escape(verdict(timeline)[0])}</h1>",
        table_html((("Each batch", *timings), [(title, *map(words.duration, timings.values()))])),
        timeline_figure(timeline, 450),
        f"<p>{escape(method)} {escape(timing_summaries.cores_needed(timeline))}</p><h2>Stages</h2>",
        table_html(timing_summaries.stage_table(timeline), limit.name if limit else ""),
        table_html(timing_summaries.phase_table(timeline)),
        "<h2>Buffers and memory</h2>",
        series_figure(timeline),
        f"<h2>Batch {timeline.followed + 1:,}, from read to step</h2>",
        journey_figure(timeline),
        f"<p>The trace: {links[0]} for Perfetto, and {links[1]} for TensorBoard's profiler.</p>",
    ]
    return report_html(title, [("", part) for part in parts])
