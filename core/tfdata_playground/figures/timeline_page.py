"""The Timeline page as one HTML file that opens offline."""

import base64
from html import escape

import plotly.io

from tfdata_playground import words
from tfdata_playground.analysis import summaries, traces
from tfdata_playground.analysis.timeline import three_timings, totals, verdict
from tfdata_playground.figures.inside import journey_figure, series_figure
from tfdata_playground.figures.tables import table_html
from tfdata_playground.figures.timeline import timeline_figure
from tfdata_playground.timings import Timeline

STYLE = """
body { max-width: 70rem; margin: 1.5rem auto; padding: 0 1rem; font: 1rem/1.4 system-ui, sans-serif; }
h1 { font-size: 1.3rem; }
h2 { margin-top: 2rem; font-size: 1.1rem; }
table { margin-bottom: 1rem; border-collapse: collapse; }
th, td { padding: 0.2rem 1.2rem 0.2rem 0; border-bottom: 1px solid #ddd; text-align: left; }
.marked { font-weight: 700; }
"""


def page_html(timeline: Timeline, title: str, method: str) -> str:
    figures = (timeline_figure(timeline, 450), series_figure(timeline), journey_figure(timeline))
    lanes, series, journey = (
        figure.update_layout(template=plotly.io.templates["plotly_white"]).to_html(
            full_html=False, include_plotlyjs=number == 0, validate=False
        )
        for number, figure in enumerate(figures)
    )
    timings, limit = three_timings(timeline), totals(timeline).bottleneck
    files = {"trace.json": traces.for_perfetto(timeline), "logs.zip": traces.for_tensorboard(timeline)}
    links = [
        f'<a download="{name}" '
        f'href="data:application/octet-stream;base64,{base64.b64encode(content).decode()}">{name}</a>'
        for name, content in files.items()
    ]
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{STYLE}</style>
<h1>{escape(verdict(timeline)[0])}</h1>
{table_html((("Each batch", *timings), [(title, *map(words.duration, timings.values()))]))}
{lanes}
<p>{escape(method)} {escape(summaries.cores_needed(timeline))}</p>
<h2>Stages</h2>
{table_html(summaries.stage_table(timeline), limit.name if limit else "")}
{table_html(summaries.phase_table(timeline))}
<h2>Buffers and memory</h2>
{series}
<h2>Batch {timeline.followed + 1:,}, from read to step</h2>
{journey}
<p>The trace: {links[0]} for Perfetto, and {links[1]} for TensorBoard's profiler.</p>
</html>
"""
