"""The shuffle lab's HTML: the buffer's film, the quality of an order, and ways to mix a large dataset."""

import json
from collections.abc import Sequence

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.views.blocks.markup import join
from tfdata_playground.views.blocks.palette import ink_on
from tfdata_playground.views.blocks.tables import bars_html, table_html
from tfdata_playground.views.shuffle.colouring import Colouring
from tfdata_playground.views.shuffle.film import Film
from tfdata_playground.views.shuffle.quality import Metric
from tfdata_playground.views.shuffle.sizing import Option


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


def options_html(options: Sequence[Option]) -> Markup:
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
    return table_html((headings, rows))
