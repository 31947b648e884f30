"""The Timeline's first picture: batches being prepared, lying ready and being stepped on."""

import json
import math
from collections.abc import Iterator

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows, join
from tfdata_playground.views.blocks.palette import CLASSES, ink_on
from tfdata_playground.views.timeline.request import Timeline
from tfdata_playground.views.timeline.verdict import stepper
from tfdata_playground.views.timeline.windows import EpochWindow, windows

TICKS = 5
SHORTEST_SHOWN = 0.004
"""As a share of the axis. Handing a batch over takes a moment, which is no wait."""
LANES = ("prepares", "ready", "step")


def overlap_html(
    timeline: Timeline, axis: float, before: Timeline | None = None, compact: bool = False
) -> Markup:
    """`axis` is in seconds. The steps of `before` are drawn faintly below this run's."""
    shown, who = windows(timeline), stepper(timeline)
    earlier = {window.epoch: window for window in windows(before)} if before else {}
    names = ["", "CPU prepares", "Ready", who, *(["before your edit"] if before else [])]
    panels = [
        _panel(window, earlier.get(window.epoch) or next(reversed(earlier.values()), None), axis)
        for window in shown
    ]
    unit = "Batch" if timeline.batched else "Element"
    events = [
        [panel, time / axis, text]
        for panel, window in enumerate(shown)
        for time, text in _events(window, axis, who, unit)
    ]
    return fill(
        Markup(
            '<div class="overlap{}" data-events="{}"><div class="lanes"><div class="names">{}</div>{}</div>'
            '<div class="tools"><button class="main" data-do="play">Play</button><button data-do="step">Step</button>'
            '<p class="caption" aria-live="polite"></p></div></div>'
        ),
        " compact" if compact else "",
        json.dumps(events),
        join(fill(Markup("<div>{}</div>"), name) for name in names),
        join(panels),
    )


def _panel(window: EpochWindow, before: EpochWindow | None, axis: float) -> Markup:
    start_up = f", from {words.duration(window.skipped)} on" if window.skipped else ""
    beyond = (
        f" (batch {len(window.steps)} ends at {words.duration(window.seconds)})"
        if window.seconds > axis
        else ""
    )
    idle = zip([0, *window.steps[:-1, 1]], window.steps[:, 0], strict=True)
    ready = [(n, span) for n, span in enumerate(window.ready) if span[1] - span[0] > SHORTEST_SHOWN * axis]
    lanes = [
        _boxes(window.prepared, axis),
        _stacked(ready, axis),
        join(
            [
                *(_idle(*span, axis) for span in idle),
                _boxes(window.steps, axis),
            ]
        ),
    ]
    ghost = NO_HTML
    if before:
        boxes = _boxes(before.steps, axis)
        ghost = fill(Markup('<div class="lane before">{}</div>'), boxes)
    return fill(
        Markup(
            '<div class="panel"><h3>Epoch {}<small>{}{}</small></h3>{}{}'
            '<div class="axis">{}</div><i class="veil"></i></div>'
        ),
        window.epoch + 1,
        start_up,
        beyond,
        fill_rows(Markup('<div class="lane" data-lane="{}">{}</div>'), zip(LANES, lanes, strict=True)),
        ghost,
        _ticks(axis),
    )


def _boxes(spans: Floats, axis: float) -> Markup:
    return join(_box(number, start, end, axis) for number, (start, end) in enumerate(spans))


def _box(number: int, start: float, end: float, axis: float, row: int = 0, rows: int = 1) -> Markup:
    colour = CLASSES[number % len(CLASSES)]
    return fill(
        Markup(
            '<b title="{}: {}" style="left: {:.2f}%; width: {:.2f}%; top: {:.1f}%; height: {:.1f}%; '
            'background: {}; color: {}"><span>{}</span></b>'
        ),
        number + 1,
        words.duration(end - start),
        float(100 * start / axis),
        float(100 * (end - start) / axis),
        100 * row / rows,
        100 / rows,
        colour,
        ink_on(colour),
        number + 1,
    )


def _idle(start: float, end: float, axis: float) -> Markup:
    if end - start < SHORTEST_SHOWN * axis:
        return NO_HTML
    place = float(100 * start / axis), float(100 * (end - start) / axis)
    return fill(Markup('<u style="left: {:.2f}%; width: {:.2f}%"><span>idle</span></u>'), *place)


def _stacked(spans: list[tuple[int, Floats]], axis: float) -> Markup:
    """Batches that lie in the buffer together get a row each."""
    ends: list[float] = []
    rows = []
    for _, (start, end) in spans:
        row = next(
            (row for row, taken in enumerate(ends) if taken <= start + SHORTEST_SHOWN * axis), len(ends)
        )
        ends[row : row + 1] = [end]
        rows.append(row)
    return join(
        _box(n, span[0], span[1], axis, row, len(ends)) for (n, span), row in zip(spans, rows, strict=True)
    )


def _ticks(axis: float) -> Markup:
    rough = axis * 1000 / TICKS
    power = 10 ** math.floor(math.log10(rough))
    gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    marks = (number * gap for number in range(int(0.88 * axis * 1000 / gap) + 1))
    return join(
        fill(Markup('<span style="left: {:.2f}%">{:g} ms</span>'), mark / axis / 10, mark) for mark in marks
    )


def _events(window: EpochWindow, axis: float, who: str, unit: str) -> Iterator[tuple[float, str]]:
    """In the order of time. Each sentence says what has just happened."""
    who = {"GPU (simulated)": "the simulated GPU", "GPU": "the GPU"}.get(who, "the step")
    found = []
    for number, ((began, made), (taken, done)) in enumerate(
        zip(window.prepared, window.steps, strict=True), 1
    ):
        idle = taken - (window.steps[number - 2, 1] if number > 1 else 0)
        ready = f"{unit} {number} is ready after {words.duration(made - began)}"
        if idle > SHORTEST_SHOWN * axis and taken - made <= max(SHORTEST_SHOWN * axis, idle / 2):
            found.append(
                (
                    taken,
                    f"{ready}. {words.capitalized(who)} has been idle for {words.duration(idle)}, and starts on it.",
                )
            )
        else:
            found.append((made, f"{ready}, and lies in the buffer."))
            found.append((taken, f"{words.capitalized(who)} takes {unit.lower()} {number} from the buffer."))
        if number == len(window.steps) or window.steps[number, 0] - done > SHORTEST_SHOWN * axis:
            nothing = ", and has nothing to work on" if number < len(window.steps) else ""
            found.append((done, f"{words.capitalized(who)} has finished {unit.lower()} {number}{nothing}."))
    return iter(sorted((float(time), text) for time, text in found if time <= axis))
