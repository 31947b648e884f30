"""The Timeline page as one HTML file that opens offline."""

import base64

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.analysis import traces
from tfdata_playground.analysis.timeline import three_timings, totals, verdict
from tfdata_playground.figures.report import report_html
from tfdata_playground.figures.run_details import journey_figure, series_figure
from tfdata_playground.figures.tables import table_html
from tfdata_playground.figures.timeline import timeline_figure
from tfdata_playground.reports import timing_summaries
from tfdata_playground.results.timings import Timeline


def page_html(timeline: Timeline, title: str, method: str) -> Markup:
    timings = three_timings(timeline)
    limit = totals(timeline).bottleneck
    parts = [
        Markup("<h1>{}</h1>").format(verdict(timeline)[0]),
        table_html((("Each batch", *timings), [(title, *map(words.duration, timings.values()))])),
        timeline_figure(timeline, 450),
        Markup("<p>{} {}</p><h2>Stages</h2>").format(method, timing_summaries.cores_needed(timeline)),
        table_html(timing_summaries.stage_table(timeline), limit.name if limit else ""),
        table_html(timing_summaries.phase_table(timeline)),
        Markup("<h2>Buffers and memory</h2>"),
        series_figure(timeline),
        Markup("<h2>Batch {:,}, from read to step</h2>").format(timeline.followed + 1),
        journey_figure(timeline),
        Markup("<p>The trace: {} for Perfetto, and {} for TensorBoard's profiler.</p>").format(
            _download("trace.json", traces.for_perfetto(timeline)),
            _download("logs.zip", traces.for_tensorboard(timeline)),
        ),
    ]
    return report_html(title, [("", part) for part in parts])


def _download(name: str, content: bytes) -> Markup:
    link = Markup('<a download="{name}" href="data:application/octet-stream;base64,{data}">{name}</a>')
    return link.format(name=name, data=base64.b64encode(content).decode())
