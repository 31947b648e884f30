"""Shuffle's blocks: an order, its quality, the buffer's film, and ways to mix a large dataset."""

import json
from collections.abc import Sequence
from functools import lru_cache

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.views.blocks import Block, Headline, Note, Picture, Table
from tfdata_playground.views.blocks.markup import join
from tfdata_playground.views.blocks.palette import ink_on
from tfdata_playground.views.blocks.tables import bars_html
from tfdata_playground.views.claims import headline
from tfdata_playground.views.shuffle import sizing
from tfdata_playground.views.shuffle.colouring import Colouring
from tfdata_playground.views.shuffle.film import Film, film
from tfdata_playground.views.shuffle.panels import order_html
from tfdata_playground.views.shuffle.quality import Metric, measures
from tfdata_playground.views.shuffle.request import BufferRun, Order, Stored
from tfdata_playground.views.shuffle.sizing import Option
from tfdata_playground.views.shuffle.verdict import verdict


def order_blocks(order: Order, classes: Sequence[str], height: int, as_measures: bool = False) -> list[Block]:
    if not order.epochs or not len(order.epochs[0].positions):
        return [Headline("Nothing comes out of this chain, so there is no order to show.")]
    if as_measures:
        picture = Picture("quality", quality_html(measures(order)))
    else:
        picture = Picture("order", order_html(order, classes, height))
    method = Note(
        "Measured on the CPU; stages that cannot change the order were not run.",
        f"A sample: the first {len(order.epochs[0].positions):,} examples of epoch 1."
        if order.truncated
        else "",
        "The chain is endless, so it is cut into passes as long as its data." if order.endless else "",
    )
    return [headline(verdict(order)), picture, method]


def buffer_blocks(run: BufferRun, classes: Sequence[str]) -> list[Block]:
    if not run.places or not len(run.places[0].positions):
        return [Headline("Nothing goes through a shuffle here, so there is no buffer to watch.")]
    try:
        html = film_html(film(run), classes)
    except PlaygroundError as error:
        return [Headline(str(error))]
    method = Note(
        "Epoch 1 of the last shuffle. What goes in, what comes out and the batches are measured; the buffer holds "
        "what is in and not yet out. Numbers are stored positions."
    )
    return [Picture("film", html), method]


@lru_cache(maxsize=64)
def sizing_blocks(data: Stored) -> list[Block]:
    alone, *others = options = sizing.options(data)
    sentence = (
        f"Predicted: a buffer alone needs {words.count(alone.layout.buffer_size, 'element')}, "
        f"{words.size(alone.memory_bytes)} and at least {words.duration(alone.fill_seconds)} to fill."
    )
    if sharded := next((option for option in others if option.layout.shards > 1), None):
        sentence += f" With {sharded.layout.shards:,} shards, {words.size(sharded.memory_bytes)} will do."
    method = Note(
        f"For {data.elements:,} elements of {words.size(data.element_bytes)}, stored {data.order}, in {data.classes:,} "
        f"classes of equal size. Each row is the smallest buffer with which a batch of {data.batch_size:,} holds "
        f"{sizing.WELL:.0%} of the {sizing.full_shuffle(data):,.1f} classes that a full shuffle gives it, "
        f"but never under {sizing.FEWEST_BATCHES} batches, so that the batches differ between epochs. "
        "Shuffle before decoding, where elements are smallest.",
        "Elements this small can take up to twice the memory shown." if data.element_bytes < 200 else "",
    )
    return [Headline(sentence), _options_table(options), method]


def film_html(film: Film, classes: Sequence[str]) -> Markup:
    """The moves as data, for film.js to play."""
    colouring = Colouring([film.inputs], classes)
    moves = {
        "buffer": film.buffer_size,
        "names": [
            f"{position}…" if size > 1 else str(position)
            for position, size in zip(film.inputs.positions.tolist(), film.sizes.tolist(), strict=True)
        ],
        "groups": colouring.of(film.inputs).tolist(),
        "colours": [[colour, ink_on(colour)] for colour in colouring.colours],
        "draws": film.draws,
        "batches": film.batches,
        "batched": film.batched,
        "ofBatches": bool(film.sizes.max(initial=0) > 1),
        "whole": film.whole,
    }
    return Markup('<div class="film" data-moves="{}"></div>').format(json.dumps(moves)) + colouring.legend()


def quality_html(measures: Sequence[Metric]) -> Markup:
    def panel(measure: Metric) -> Markup:
        amounts = {"this chain, measured": measure.measured, "full shuffle, predicted": measure.ideal}
        rows = tuple((name, abs(amount), format(amount, measure.form)) for name, amount in amounts.items())
        bars = bars_html(Bars(measure.meaning, rows, marked=(1,), full=measure.most))
        return Markup('<section class="note"><h3>{}</h3>{}</section>').format(measure.name, bars)

    return Markup('<div class="quality">{}</div>').format(join(map(panel, measures)))


def _options_table(options: Sequence[Option]) -> Table:
    rows = [
        (
            option.name,
            f"{option.layout.buffer_size:,}",
            f"{option.layout.shards:,}, {option.layout.cycle_length} open"
            if option.layout.shards > 1
            else "",
            words.size(option.memory_bytes),
            words.duration(option.fill_seconds) if option.fill_seconds else "no data is read",
            f"{option.classes_per_batch:,.1f}",
            option.catch,
        )
        for option in options
    ]
    headings = (
        "All predicted",
        "Buffer",
        "Shards",
        "Memory",
        "Fills in, at best",
        "Classes in a batch",
        "But",
    )
    return Table(headings, rows)
