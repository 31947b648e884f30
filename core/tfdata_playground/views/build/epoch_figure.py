"""A whole epoch, and the windows of a series, as blocks."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.blocks import Block, Cause, Controls, Headline, Note, Picture, Table
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows
from tfdata_playground.views.blocks.palette import MAX_CLASSES, SIDES, class_colours, label_colours
from tfdata_playground.views.blocks.tables import bars_html, legend_html, table_html
from tfdata_playground.views.build import buckets
from tfdata_playground.views.build import epoch_verdict as verdict
from tfdata_playground.views.build.epoch import Classes, Lengths, Memory, Series, Side, WholeEpoch
from tfdata_playground.views.claims import headline

NOTHING = "This chain has no classes, no padding and no buffer, so a whole epoch has nothing more to show."
MEMORY_METHOD = "Memory is an element's measured size and about 200 B of bookkeeping, times their number."
BUCKETING = "bucket_by_sequence_length"
BINS, LISTED, DRAWN_WINDOWS, POINTS = 60, 3, 14, 900
RECT = Markup('<rect x="{:.4f}" y="{:.4f}" width="{:.4f}" height="{:.4f}" fill="{}"/>')
PLOT = Markup('<svg viewBox="0 0 1 1" preserveAspectRatio="none" role="img" aria-label="{}">{}</svg>')


def epoch_blocks(shown: Shown[WholeEpoch], examples: int | None) -> list[Block]:
    """`examples` is the size for which memory is predicted. Each part begins with its own sentence."""
    found, blocks = shown.result, list[Block]()
    if found.lengths:
        blocks += _lengths(found.lengths, boundaries_of(shown))
    if found.classes:
        blocks += _classes(found.classes, shown.subject.classes)
    if found.memory:
        blocks += _memory(found.memory, examples)
    counts = [
        *([len(found.lengths.lengths)] if found.lengths and not found.lengths.complete else []),
        *([int(found.classes.through.sum())] if found.classes and not found.classes.complete else []),
    ]
    method = Note(
        "Measured on the CPU, in epoch 1." if found.classes or found.lengths else "",
        f"A sample: the first {min(counts):,} examples." if counts else "",
        MEMORY_METHOD if found.memory else "",
        *found.unsettled,
    )
    if not blocks:
        return [Headline(" ".join(found.unsettled) or NOTHING)]
    first, *rest = blocks
    assert isinstance(first, Headline)
    return [Headline(first.text, first.tone), *rest, method]


def boundaries_of(shown: Shown[WholeEpoch]) -> list[int]:
    """A card says what they are. A script's are told from its batches."""
    found = shown.result.lengths
    if found is None or not any(
        (stage.key, stage.name) == (found.stage, BUCKETING) for stage in shown.stages
    ):
        return []
    card = next((node for node in shown.subject.nodes if node.id == found.stage), None)
    return (
        list(map(int, re.findall(r"\d+", str(card.params["boundaries"]))))
        if card
        else buckets.seen_boundaries(found)
    )


def _classes(found: Classes, classes: Sequence[str]) -> Iterator[Block]:
    names, counts = verdict.names_of(found, classes), found.through.sum(axis=1)
    colours = label_colours(found.labels.tolist(), len(classes))
    stored = counts if found.stored is None else found.stored
    rows = [
        (
            names[row],
            "" if found.stored is None else f"{stored[row]:,}",
            f"{counts[row]:,}",
            f"{found.different[row]:,}" if found.most_repeats.max() > 1 else "",
            f"{found.most_repeats[row]:,}" if found.most_repeats.max() > 1 else "",
        )
        for row in np.argsort(stored, kind="stable")[:LISTED]
    ]
    table = Table(
        ("Rarest" if len(names) > LISTED else "Class", "Source", "Epoch", "Different", "Most repeats"), rows
    )
    source = NO_HTML if found.stored is None else _captioned("Source", _stacks(stored[:, None], colours))
    legend = legend_html(zip(names, colours, strict=True)) if len(names) <= MAX_CLASSES else NO_HTML
    html = Markup('<div class="by-class"><div class="shares">{}{}</div>{}{}</div>').format(
        source,
        _captioned("The epoch, from start to end", _stacks(found.through, colours)),
        table_html(table),
        legend,
    )
    yield headline(verdict.classes_verdict(found, classes), Cause)
    yield Picture("classes", html, [table])


def _stacks(counts: np.ndarray, colours: Sequence[str]) -> Markup:
    shares, width = counts / np.maximum(1, counts.sum(axis=0)), 1 / counts.shape[1]
    tops = 1 - np.cumsum(shares, axis=0)
    cells = [
        (part * width, float(tops[row, part]), width, float(shares[row, part]), colours[row])
        for row, part in np.argwhere(counts).tolist()
    ]
    return fill(PLOT, "The classes' shares", fill_rows(RECT, cells))


def _captioned(caption: str, plot: Markup) -> Markup:
    return fill(Markup("<figure>{}<figcaption>{}</figcaption></figure>"), plot, caption)


def _lengths(found: Lengths, boundaries: Sequence[int]) -> Iterator[Block]:
    fixed = [] if np.ptp(found.widths) or boundaries else [int(found.widths[0])]
    most = max([int(found.lengths.max()), *fixed]) + 1
    step = -(-most // BINS)
    counts, end = np.bincount(found.lengths // step), -(-most // step) * step
    bars = [
        (
            n * step / end,
            1 - count / int(counts.max()),
            0.9 * step / end,
            count / int(counts.max()),
            SIDES[bool(fixed) and n * step > fixed[0]],
        )
        for n, count in enumerate(counts.tolist())
    ]
    marks = [
        (100 * (length + bool(fixed)) / end, f"{'length ' if fixed else ''}{length:,}")
        for length in (*boundaries, *fixed)
        if length < end
    ]
    plot = fill(PLOT, "A histogram of the lengths", fill_rows(RECT, bars)) + fill_rows(
        Markup('<i style="left: {:.2f}%">{}</i>'), marks
    )
    usual = f"Half have {np.median(found.lengths):,.0f} or less, and the longest {found.lengths.max():,}."
    caption = f"Examples by length, from 0 to {end - 1:,}. {usual}"
    yield headline([verdict.padding_of(found)], Cause)
    yield Picture(
        "lengths", fill(Markup('<div class="lengths">{}</div>'), _captioned(caption, plot)), [Note(caption)]
    )
    yield Controls("lengths")


def _memory(found: Memory, examples: int | None) -> Iterator[Block]:
    claim, rows = verdict.memory_verdict(found, examples), []
    for buffer in found.buffers:
        count, size = verdict.held(buffer, claim.examples)
        each = f"× {words.size(buffer.element_bytes)}"
        each += ", which the cache holds already" if buffer.own_bytes < buffer.element_bytes else ""
        text = "endless" if size == math.inf else f"{words.size(size)}: {count:,.0f} {each}"
        rows.append((buffer.name, found.machine_bytes if size == math.inf else size, text))
    rows.append(("this machine", found.machine_bytes, words.size(found.machine_bytes)))
    marked = tuple(number for number, row in enumerate(rows[:-1]) if row[1] > found.machine_bytes / 2)
    caption = "" if found.counted or examples else "The source was not counted to its end. Type its size."
    yield headline([claim], Cause)
    table = Table(("Buffer", "Predicted"), [(name, text) for name, _, text in rows])
    yield Picture(
        "memory",
        fill(Markup('<div class="error">{}</div>'), bars_html(Bars(caption, tuple(rows), marked))),
        [table],
    )
    yield Controls("memory")


def series_blocks(found: Series) -> list[Block]:
    sentence = headline(verdict.series_verdict(found), Cause)
    if not found.sides or not np.isfinite(found.values).any():
        return [sentence]
    steps, colours = len(found.values), [*SIDES, *class_colours(len(found.sides))[2:]]
    at = np.unique(np.linspace(0, steps - 1, POINTS).astype(int))
    low, high = np.nanmin(found.values), np.nanmax(found.values)
    heights = 0.97 - 0.94 * (found.values[at] - low) / ((high - low) or 1)
    drawn = np.isfinite(heights)
    moves = np.where(np.concatenate([[False], drawn[:-1]]), "L", "M")
    path = "".join(
        f"{move}{x / steps:.4f} {y:.3f}"
        for move, x, y in zip(moves[drawn], at[drawn], heights[drawn], strict=True)
    )
    painted = list(zip(found.sides, colours, strict=False))
    shades = [cell for side, colour in painted for cell in _stretches(side, steps, colour)]
    plot = fill(Markup('<g opacity="0.22">{}</g><path d="{}"/>'), fill_rows(RECT, shades), path)
    bars = fill_rows(RECT, [cell for side, colour in painted for cell in _lane(side, steps, colour)])
    span = f"{words.number(low)} to {words.number(high)}"
    caption = (
        f"{steps:,} steps, from {span}. Below them are some of the windows, and a tick for each one's target."
    )
    html = Markup(
        '<div class="series"><figure>{}{}</figure><div class="key">{}<small>{}</small></div></div>'
    ).format(
        fill(PLOT, "The series", plot),
        fill(PLOT, "Some of its windows", bars),
        legend_html((side.name, colour) for side, colour in painted),
        caption,
    )
    return [sentence, Picture("series", html)]


def _stretches(side: Side, steps: int, colour: str) -> list[tuple[float, int, float, int, str]]:
    """The parts of the series that its windows and their targets cover."""
    reach = verdict.reach(side)
    runs = np.split(side.starts, np.flatnonzero(np.diff(side.starts) > reach) + 1)
    return [
        (int(run[0]) / steps, 0, int(run[-1] + reach - run[0]) / steps, 1, colour)
        for run in runs[:POINTS]
        if len(run)
    ]


def _lane(side: Side, steps: int, colour: str) -> list[tuple[float, float, float, float, str]]:
    """Neighbours at both ends, which show the shift and the border, and a few between them."""
    count, ends = len(side.starts), DRAWN_WINDOWS // 3
    between = np.linspace(ends, count - ends - 1, DRAWN_WINDOWS - 2 * ends).round().astype(int)
    chosen = range(count) if count <= DRAWN_WINDOWS else [*range(ends), *between, *range(count - ends, count)]
    cells, height = [], 1 / DRAWN_WINDOWS
    for row, start in enumerate(side.starts[list(chosen)].tolist()):
        cells.append((start / steps, row * height, side.span / steps, 0.7 * height, colour))
        for ahead in side.ahead[:1]:
            width = max(0.003, (side.ahead[-1] - ahead + 1) / steps)
            cells.append(
                ((start + side.span - 1 + ahead) / steps, row * height, width, 0.7 * height, "currentColor")
            )
    return cells
