"""The Shuffle page's picture: order by epoch, input against output, class mix, and other buffer sizes.

It is plain SVG, because a browser takes longer to lay out these seven panels in Plotly than TensorFlow takes to
run the chain. Each panel is drawn in its data's units and stretched to fit.
"""

from collections.abc import Sequence
from html import escape

import numpy as np

from tfdata_playground.analysis.shuffle import GROUP, class_counts, groups, mix
from tfdata_playground.figures.colouring import Colouring
from tfdata_playground.figures.palette import ink_on
from tfdata_playground.results.ids import Ints
from tfdata_playground.results.probes import Epoch, Order

MAX_POINTS = 600
MAX_BATCHES = 60
ROOM_FOR_OTHERS = 350
"""A lower picture leaves out the other buffer sizes."""
NUMBERED = 40
"""Orders up to this long show their numbers."""


def order_html(order: Order, classes: Sequence[str], height: int) -> str:
    colouring, first = Colouring(order.epochs, classes), order.epochs[0]
    batches, unit = groups(first, order.batched), "batch" if order.batched else f"run of {GROUP}"
    spaced = f" ({MAX_POINTS} evenly spaced elements)" * (len(first.positions) > MAX_POINTS)
    cut = f" (first {MAX_BATCHES})" * bool(batches.max() >= MAX_BATCHES)
    scatter = _axes(
        _scatter(first, colouring, 6, titled=True),
        (int(first.positions.min()), "position in the source", int(first.positions.max())),
        (0, "output", len(first.positions) - 1),
    )
    middle = _panel("<b>Input against output</b>, epoch 1", scatter) + _panel(
        f"<b>{'Classes in' if colouring.by_class else 'Origin of'} each {unit}</b>{cut}",
        _bars(batches, colouring.of(first), colouring, unit),
    )
    others = "".join(
        _panel(
            f"<b>Buffer {size:,}:</b> {_quality(epoch, order.batched, unit)}", _scatter(epoch, colouring, 4)
        )
        for size, epoch in order.by_buffer_size.items()
        if height >= ROOM_FOR_OTHERS
    )
    return (
        f'<div class="order" style="height: {height}px">{colouring.legend()}'
        f"{_panel(f'<b>Order by epoch</b>{spaced}', _strips(order, colouring))}"
        f'<div class="middle">{middle}</div>'
        + f'<div class="others">{others}</div>' * bool(others)
        + "</div>"
    )


def _panel(title: str, content: str) -> str:
    return f'<div class="panel"><span>{title}</span>{content}</div>'


def _svg(width: int, height: int, content: str, label: str) -> str:
    box = f'viewBox="0 0 {max(1, width)} {max(1, height)}" preserveAspectRatio="none"'
    return f'<div class="plot"><svg {box} role="img" aria-label="{label}">{content}</svg></div>'


def _axes(plot: str, x: tuple[int, str, int], y: tuple[int, str, int]) -> str:
    """Each axis is its lowest value, its name and its highest value."""
    across, up = (
        f"<span>{low:,}</span><span>{name}</span><span>{high:,}</span>" for low, name, high in (x, y)
    )
    return (
        f'<div class="axes"><small class="up">{up}</small>{plot}<small class="across">{across}</small></div>'
    )


def _quality(epoch: Epoch, batched: bool, unit: str) -> str:
    found = mix(epoch, batched)
    if found.classes > 1:
        return f"{found.classes_per_batch:.1f} classes<i> a {unit}</i>"
    return f"<i>correlation </i>{found.correlation:.2f}"


def _spread(length: int) -> Ints:
    return np.unique(np.linspace(0, length - 1, min(length, MAX_POINTS)).astype(np.int64))


def _strips(order: Order, colouring: Colouring) -> str:
    shown, rows = _spread(max(len(epoch.positions) for epoch in order.epochs)), []
    for number, epoch in enumerate(order.epochs, 1):
        places, name = shown[shown < len(epoch.positions)], f"{'pass' if order.endless else 'epoch'} {number}"
        colours = colouring.of(epoch)[places]
        if len(shown) <= NUMBERED:
            fills = [colouring.colours[colour] for colour in colours]
            cells = "".join(
                f'<span style="background: {fill}; color: {ink_on(fill)}">{position}</span>'
                for fill, position in zip(fills, epoch.positions[places], strict=True)
            )
            strip = f'<div class="cells" style="--cells: {len(shown)}">{cells}</div>'
        else:
            paths = "".join(
                f'<path fill="{fill}" d="{"".join(f"M{x} 0h1v1h-1" for x in np.flatnonzero(colours == colour))}"/>'
                for colour, fill in enumerate(colouring.colours)
            )
            strip = _svg(len(shown), 1, paths, f"The order in {name}")
        rows.append(f"<small>{name}</small>{strip}")
    return f'<div class="strips">{"".join(rows)}</div>'


def _scatter(epoch: Epoch, colouring: Colouring, size: int, titled: bool = False) -> str:
    """A dot is a line of no length with round ends, which stretching leaves round."""
    shown, side = _spread(len(epoch.positions)), 1_000
    stored, colours = epoch.positions[shown], colouring.of(epoch)[shown]
    xs = (stored - epoch.positions.min()) / max(1, np.ptp(epoch.positions)) * side if len(shown) else stored
    ys = side - shown / max(1, len(epoch.positions) - 1) * side
    dots = [f"M{x:.0f} {y:.0f}h0" for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
    if titled:
        paths = [
            f'<path stroke="{colouring.colours[colour]}" d="{dot}">'
            f"<title>stored at {x:,}, comes out at {y:,}</title></path>"
            for dot, colour, x, y in zip(dots, colours.tolist(), stored.tolist(), shown.tolist(), strict=True)
        ]
    else:
        paths = [
            f'<path stroke="{fill}" d="{"".join(dots[n] for n in np.flatnonzero(colours == colour))}"/>'
            for colour, fill in enumerate(colouring.colours)
        ]
    width = size * (1.7 if len(shown) <= NUMBERED else 1 if len(shown) < 300 else 0.7)
    content = f'<g class="dots" stroke-width="{width:.1f}">{"".join(paths)}</g>'
    return _svg(side, side, content, "Stored position against output position")


def _bars(batches: Ints, colours: Ints, colouring: Colouring, unit: str) -> str:
    shown = batches < MAX_BATCHES
    tallest, filled, bars = int(np.bincount(batches[shown]).max()), dict[int, int](), []
    for batch, colour, count in zip(
        *(c.tolist() for c in class_counts(batches[shown], colours[shown])), strict=True
    ):
        filled[batch] = filled.get(batch, 0) + count
        bars.append(
            f'<path fill="{colouring.colours[colour]}" d="M{batch}.07 {tallest - filled[batch]}h.86v{count}h-.86">'
            f"<title>{unit} {batch + 1}: {count:,} of {escape(colouring.names[colour])}</title></path>"
        )
    last = max(filled) + 1
    return _axes(
        _svg(last, tallest, "".join(bars), f"The classes in each {unit}"),
        (1, unit, last),
        (0, "examples", tallest),
    )
