"""The Timeline's first picture: batches being prepared, lying ready and being stepped on."""

import json
import math

import numpy as np
from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.engine.plain.lanes import rows_of
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows, join
from tfdata_playground.views.blocks.palette import CLASSES, ink_on
from tfdata_playground.views.timeline.request import Timeline
from tfdata_playground.views.timeline.verdict import stepper, unit
from tfdata_playground.views.timeline.windows import EpochWindow, Work, windows

TICKS = 5
SHORTEST_SHOWN = 0.004
"""As a share of the axis. Handing a batch over takes a moment, which is no wait."""
MOST_ROWS = 12
NARROWEST_BREAK, WIDEST_BREAK = 10, 26
"""In percent of a panel."""
LANE = Markup('<div class="lane" data-lane="{}">{}</div>')
BOX = Markup(
    '<b title="{}" style="left: {:.2f}%; width: {:.2f}%; top: {:.1f}%; height: {:.1f}%; background: {}; color: {}">'
    "<span>{}</span></b>"
)
Bar = tuple[int, float, float]
"""A batch's number, a start and an end."""


def overlap_html(
    timeline: Timeline, axis: float, before: Timeline | None = None, compact: bool = False
) -> Markup:
    """`axis` is in seconds. The steps of `before` are drawn faintly below this run's."""
    shown, who = windows(timeline), stepper(timeline)
    earlier = {window.epoch: window for window in windows(before)} if before else {}
    calls = {
        f"{work.name}: {work.calls} calls": None for window in shown for work in window.work if work.name
    }
    names = [("title", ""), ("prepares", "CPU prepares" + fill_rows(Markup("<small>{}</small>"), zip(calls)))]
    names += [("ready", "In the buffer")] if timeline.prefetched else []
    names += [("step", who), *([("before", "before your edit")] if before else [])]
    longest = max(window.skipped for window in shown)
    panels = [
        _panel(
            timeline,
            window,
            earlier.get(window.epoch) or next(reversed(earlier.values()), None),
            axis,
            longest,
        )
        for window in shown
    ]
    events = [
        [panel, time / axis, text]
        for panel, window in enumerate(shown)
        for time, text in _events(timeline, window, axis)
    ]
    other_run = (
        ""
        if timeline.timed is timeline.traced
        else "From a run under the profiler. The figures are from one without it."
    )
    return fill(
        Markup(
            '<div class="overlap{}" data-events="{}"><div class="lanes"><div class="names">{}</div>{}</div>'
            '<div class="tools"><button class="main" data-do="play">Play</button><button data-do="step">Step</button>'
            '<p class="caption" aria-live="polite"></p><small>{}</small></div></div>'
        ),
        (" compact" if compact else "") + (" parallel" if calls else ""),
        json.dumps(events),
        fill_rows(Markup('<div class="{}">{}</div>'), names),
        join(panels),
        other_run,
    )


def _panel(
    timeline: Timeline, window: EpochWindow, before: EpochWindow | None, axis: float, longest: float
) -> Markup:
    """`longest` is the longest break in the picture."""
    drawn = int((window.steps[:, 0] < axis).sum())
    total = f" of {window.total:,}" if window.total else ""
    part = "" if drawn == window.total else f", the first {drawn}{total}"
    idle = zip([0, *window.steps[:-1, 1]], window.steps[:, 0], strict=True)
    lanes = [("prepares", _work(window.work, axis))]
    if timeline.prefetched:
        ready = [bar for bar in _numbered(window.ready) if bar[2] - bar[1] > SHORTEST_SHOWN * axis]
        lanes.append(("ready", _in_rows([("In the buffer", ready)], axis)))
    steps = _in_rows([("Step", _numbered(window.steps))], axis)
    lanes.append(("step", join(_idle(*span, axis) for span in idle) + steps))
    if before:
        lanes.append(("before", _in_rows([("Step", _numbered(before.steps))], axis)))
    return fill(
        Markup(
            '<div class="panel" style="--break: {:.0f}%"><h3>Epoch {}<small>{}</small></h3>{}'
            '<div class="under-way">{}<div class="axis">{}</div><i class="veil"></i></div></div>'
        ),
        window.skipped and NARROWEST_BREAK + (WIDEST_BREAK - NARROWEST_BREAK) * window.skipped / longest,
        window.epoch + 1,
        part,
        _break(window, [name for name, _ in lanes]),
        fill_rows(LANE, lanes),
        _ticks(window.skipped, axis),
    )


def _break(window: EpochWindow, lanes: list[str]) -> Markup:
    """The wait for the first batch, squeezed to leave room for the others."""
    if not window.skipped:
        return NO_HTML
    waited = words.duration(window.skipped + float(window.steps[0, 0]))
    filled = {
        "prepares": _box("Start-up", (0, 0, window.skipped), window.skipped, 0, 1),
        "step": _idle(0, 1, 1, f"idle {waited}"),
    }
    return fill(
        Markup('<div class="start-up">{}<div class="axis"><span>0</span></div></div>'),
        fill_rows(LANE, [(name, filled.get(name, NO_HTML)) for name in lanes]),
    )


def _numbered(spans: Floats) -> list[Bar]:
    return [(number, start, end) for number, (start, end) in enumerate(spans.tolist())]


def _work(work: list[Work], axis: float) -> Markup:
    """A row for each parallel call. The other stages share one, which is left out if there is nothing to see in it."""
    groups = [(each.name or "Preparing", _bars(each, axis)) for each in work]
    *parallel, (_, rest) = groups
    is_idle = sum(end - start for _, start, end in rest) < 10 * SHORTEST_SHOWN * axis
    return _in_rows(parallel if parallel and is_idle else groups, axis)


def _bars(work: Work, axis: float) -> list[Bar]:
    """Calls for one batch that are too short to tell apart are drawn as one."""
    least, bars = SHORTEST_SHOWN * axis, list[Bar]()
    rows = rows_of(work.spans).tolist() if work.calls > 1 else [0] * len(work.spans)
    latest: dict[tuple[int, int], int] = {}
    for batch, row, (start, end) in zip(work.batches.tolist(), rows, work.spans.tolist(), strict=True):
        place = latest.get((batch, row))
        if (
            place is not None
            and start - bars[place][2] < least
            and (end - start < 3 * least or bars[place][2] - bars[place][1] < least)
        ):
            bars[place] = batch, bars[place][1], max(end, bars[place][2])
        else:
            latest[batch, row] = len(bars)
            bars.append((batch, start, end))
    return [
        (batch, start, end)
        for batch, start, end in bars
        if end > 0 and (end - start > least / 4 or work.calls == 1)
    ]


def _in_rows(groups: list[tuple[str, list[Bar]]], axis: float) -> Markup:
    """Bars that overlap get a row each, and each group lies below the one before."""
    placed, count = [], 0
    for name, bars in groups:
        shown = sorted((bar for bar in bars if bar[1] < axis), key=lambda bar: bar[1])
        spans = np.array([(start, max(start, end - SHORTEST_SHOWN * axis)) for _, start, end in shown])
        rows = np.minimum(rows_of(spans.reshape(-1, 2)), MOST_ROWS - 1).tolist()
        placed += [(name, bar, count + row) for bar, row in zip(shown, rows, strict=True)]
        count += max(rows, default=-1) + 1
    return join(_box(name, bar, axis, row, count) for name, bar, row in placed)


def _box(name: str, bar: Bar, axis: float, row: int, rows: int) -> Markup:
    number, start, end = bar
    colour, left = CLASSES[number % len(CLASSES)], max(0, start)
    title = f"{name}, {number + 1}: {words.duration(end - start)}"
    place = 100 * left / axis, 100 * (end - left) / axis, 100 * row / rows, 100 / rows
    return fill(BOX, title, *place, colour, ink_on(colour), number + 1)


def _idle(start: float, end: float, axis: float, text: str = "idle") -> Markup:
    if end - start < SHORTEST_SHOWN * axis or start > axis:
        return NO_HTML
    place = float(100 * start / axis), float(100 * (end - start) / axis)
    return fill(Markup('<u style="left: {:.2f}%; width: {:.2f}%"><span>{}</span></u>'), *place, text)


def _ticks(start: float, axis: float) -> Markup:
    """In milliseconds from the start of the epoch."""
    rough = axis * 1000 / TICKS
    power = 10 ** math.floor(math.log10(rough))
    gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    numbers = range(math.ceil(start * 1000 / gap), int((start + 0.86 * axis) * 1000 / gap) + 1)
    marks = [((number * gap / 1000 - start) / axis * 100, f"{number * gap:,.10g}") for number in numbers]
    return fill_rows(Markup('<span style="left: {:.2f}%">{} ms</span>'), marks)


def _events(timeline: Timeline, window: EpochWindow, axis: float) -> list[tuple[float, str]]:
    """In the order of time. Each sentence says what has just happened."""
    who = {"GPU (simulated)": "The simulated GPU", "GPU": "The GPU"}.get(stepper(timeline), "The step")
    least, noun, found = SHORTEST_SHOWN * axis, unit(timeline), []
    for place, (made, worked, (taken, done)) in enumerate(
        zip(window.made, window.worked, window.steps, strict=True)
    ):
        number, idle = place + 1, taken - (window.steps[place - 1, 1] if place else -window.skipped)
        ready = f"{noun.capitalize()} {number} is ready" + (
            f" after {words.duration(worked)} of work" if worked else ""
        )
        if timeline.prefetched and taken - made > max(least, idle / 2):
            found += [
                (made, f"{ready}, and lies in the buffer."),
                (taken, f"{who} takes {noun} {number} from the buffer."),
            ]
        else:
            early = ", much of it done ahead" if worked > 2 * idle else ""
            found.append(
                (taken, f"{ready}{early}. {who} has been idle for {words.duration(idle)}, and starts on it.")
            )
        if number < len(window.steps) and window.steps[number, 0] - done > least:
            found.append((done, f"{who} has finished {noun} {number}, and has nothing to work on."))
    return sorted((max(0.0, float(time)), text) for time, text in found if time <= axis)
