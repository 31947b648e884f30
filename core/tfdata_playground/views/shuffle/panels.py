"""The Shuffle page's picture: order by epoch, input against output, class mix, and other buffer sizes.

It is plain SVG, because a browser takes longer to lay out these seven panels in Plotly than TensorFlow takes to
run the chain. Each panel is drawn in its data's units and stretched to fit.
"""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup, escape

from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows, join
from tfdata_playground.views.blocks.palette import ink_on
from tfdata_playground.views.shuffle.colouring import Colouring
from tfdata_playground.views.shuffle.request import Epoch, Order
from tfdata_playground.views.shuffle.verdict import GROUP, class_counts, groups, mix

MAX_POINTS = 600
MAX_BATCHES = 60
ROOM_FOR_OTHERS = 350
"""A lower picture leaves out the other buffer sizes."""
NUMBERED = 40
"""Orders up to this long show their numbers."""
SIDE = 1_000
"""The width and height of a scatter plot, in its own units."""


def order_html(order: Order, classes: Sequence[str], height: int) -> Markup:
    colouring = Colouring(order.epochs, classes)
    unit = "batch" if order.batched else f"run of {GROUP}"
    return Markup(
        '<div class="order" style="height: {height}px">{legend}{epochs}'
        '<div class="middle">{scatter}{mix}</div>{others}</div>'
    ).format(
        height=height,
        legend=colouring.legend(),
        epochs=_epochs_panel(order, colouring),
        scatter=_scatter_panel(order.epochs[0], colouring),
        mix=_mix_panel(order, colouring, unit),
        others=_buffer_panels(order, colouring, unit) if height >= ROOM_FOR_OTHERS else NO_HTML,
    )


def _epochs_panel(order: Order, colouring: Colouring) -> Markup:
    title = Markup("<b>Order by epoch</b>")
    if len(order.epochs[0].positions) > MAX_POINTS:
        title += f" ({MAX_POINTS} evenly spaced elements)"
    return _panel(title, _strips(order, colouring))


def _scatter_panel(epoch: Epoch, colouring: Colouring) -> Markup:
    plot = _axes(
        _scatter(epoch, colouring, 6, titled=True),
        (int(epoch.positions.min()), "stored position", int(epoch.positions.max())),
        (0, "output", len(epoch.positions) - 1),
    )
    return _panel(Markup("<b>Input against output</b>, epoch 1"), plot)


def _mix_panel(order: Order, colouring: Colouring, unit: str) -> Markup:
    first = order.epochs[0]
    batches = groups(first, order.batched)
    title = Markup("<b>{} each {}</b>").format("Classes in" if colouring.by_class else "Origin of", unit)
    if batches.max() >= MAX_BATCHES:
        title += f" (first {MAX_BATCHES})"
    return _panel(title, _bars(batches, colouring.of(first), colouring, unit))


def _buffer_panels(order: Order, colouring: Colouring, unit: str) -> Markup:
    panels = []
    for size, epoch in order.by_buffer_size.items():
        title = Markup("<b>Buffer {:,}:</b> {}").format(size, _quality(epoch, order.batched, unit))
        panels.append(_panel(title, _scatter(epoch, colouring, 4)))
    return Markup('<div class="others">{}</div>').format(join(panels)) if panels else NO_HTML


def _panel(title: Markup, content: Markup) -> Markup:
    return fill(Markup('<div class="panel"><span>{}</span>{}</div>'), title, content)


def _svg(width: int, height: int, content: Markup, label: str) -> Markup:
    template = Markup(
        '<div class="plot"><svg viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" aria-label="{}">'
        "{}</svg></div>"
    )
    return fill(template, max(1, width), max(1, height), label, content)


def _axes(plot: Markup, x: tuple[int, str, int], y: tuple[int, str, int]) -> Markup:
    """Each axis is its lowest value, its name and its highest value."""
    axis = Markup("<span>{:,}</span><span>{}</span><span>{:,}</span>")
    return Markup(
        '<div class="axes"><small class="up">{up}</small>{plot}<small class="across">{across}</small></div>'
    ).format(up=axis.format(*y), plot=plot, across=axis.format(*x))


def _quality(epoch: Epoch, batched: bool, unit: str) -> Markup:
    found = mix(epoch, batched)
    if found.classes > 1:
        return Markup("{:.1f} classes<i> a {}</i>").format(found.classes_per_batch, unit)
    return Markup("<i>correlation </i>{:.2f}").format(found.correlation)


def _spread(length: int) -> Ints:
    return np.unique(np.linspace(0, length - 1, min(length, MAX_POINTS)).astype(np.int64))


def _strips(order: Order, colouring: Colouring) -> Markup:
    shown = _spread(max(len(epoch.positions) for epoch in order.epochs))
    rows = []
    for number, epoch in enumerate(order.epochs, 1):
        name = f"pass {number}" if order.endless else f"epoch {number}"
        places = shown[shown < len(epoch.positions)]
        colours = colouring.of(epoch)[places]
        if len(shown) <= NUMBERED:
            cells = _numbered_cells(epoch.positions[places], colours, colouring)
            strip = fill(Markup('<div class="cells" style="--cells: {}">{}</div>'), len(shown), cells)
        else:
            strip = _svg(len(shown), 1, _stripes(colours, colouring), f"The order in {name}")
        rows.append((name, strip))
    return fill(Markup('<div class="strips">{}</div>'), fill_rows(Markup("<small>{}</small>{}"), rows))


def _numbered_cells(positions: Ints, colours: Ints, colouring: Colouring) -> Markup:
    inks = [ink_on(colour) for colour in colouring.colours]
    cells = [
        (colouring.colours[colour], inks[colour], position)
        for colour, position in zip(colours.tolist(), positions.tolist(), strict=True)
    ]
    return fill_rows(Markup('<span style="background: {}; color: {}">{}</span>'), cells)


def _stripes(colours: Ints, colouring: Colouring) -> Markup:
    paths = [
        (colour, "".join(f"M{x} 0h1v1h-1" for x in np.flatnonzero(colours == number).tolist()))
        for number, colour in enumerate(colouring.colours)
    ]
    return fill_rows(Markup('<path fill="{}" d="{}"/>'), paths)


def _scatter(epoch: Epoch, colouring: Colouring, size: int, titled: bool = False) -> Markup:
    """A dot is a line of no length with round ends, which stretching leaves round."""
    shown = _spread(len(epoch.positions))
    stored = epoch.positions[shown]
    colours = colouring.of(epoch)[shown]
    xs = (stored - epoch.positions.min()) / max(1, np.ptp(epoch.positions)) * SIDE if len(shown) else stored
    ys = SIDE - shown / max(1, len(epoch.positions) - 1) * SIDE
    if titled:
        escaped = [escape(colour) for colour in colouring.colours]  # once for each colour, not for each dot
        strokes = [escaped[colour] for colour in colours.tolist()]
        paths = fill_rows(
            Markup(
                '<path stroke="{}" d="M{:.0f} {:.0f}h0"><title>stored at {:,}, comes out at {:,}</title></path>'
            ),
            zip(strokes, xs.tolist(), ys.tolist(), stored.tolist(), shown.tolist(), strict=True),
        )
    else:
        dots = [f"M{x:.0f} {y:.0f}h0" for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
        by_colour = [
            (colour, "".join(dots[n] for n in np.flatnonzero(colours == number).tolist()))
            for number, colour in enumerate(colouring.colours)
        ]
        paths = fill_rows(Markup('<path stroke="{}" d="{}"/>'), by_colour)
    content = fill(
        Markup('<g class="dots" stroke-width="{:.1f}">{}</g>'), size * _dot_scale(len(shown)), paths
    )
    return _svg(SIDE, SIDE, content, "Stored position against output position")


def _dot_scale(dots: int) -> float:
    """A few dots are drawn larger, and a crowd smaller."""
    if dots <= NUMBERED:
        return 1.7
    return 1 if dots < MAX_POINTS / 2 else 0.7


def _bars(batches: Ints, colours: Ints, colouring: Colouring, unit: str) -> Markup:
    shown = batches < MAX_BATCHES
    tallest = int(np.bincount(batches[shown]).max())
    counts = [column.tolist() for column in class_counts(batches[shown], colours[shown])]
    # Once for each class, not for each bar.
    fills = [escape(colour) for colour in colouring.colours]
    names = [escape(name) for name in colouring.names]
    filled: dict[int, int] = {}
    bars = []
    for batch, colour, count in zip(*counts, strict=True):
        filled[batch] = filled.get(batch, 0) + count
        outline = f"M{batch}.07 {tallest - filled[batch]}h.86v{count}h-.86"
        bars.append((fills[colour], outline, f"{unit} {batch + 1}", count, names[colour]))
    paths = fill_rows(Markup('<path fill="{}" d="{}"><title>{}: {:,} of {}</title></path>'), bars)
    last = max(filled) + 1
    return _axes(
        _svg(last, tallest, paths, f"The classes in each {unit}"), (1, unit, last), (0, "examples", tallest)
    )
