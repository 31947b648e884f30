"""Records, parse results and shards as HTML. All text is escaped here."""

from collections.abc import Sequence
from html import escape

from tfdata_playground import words
from tfdata_playground.figures.colouring import MAX_CLASSES
from tfdata_playground.figures.elements import class_name
from tfdata_playground.figures.hexview import hex_html
from tfdata_playground.figures.palette import CLASSES, class_colours, ink_on
from tfdata_playground.figures.tables import bars_html, figure_html, legend_html, rungs_html, table_html
from tfdata_playground.figures.thumbnails import thumbnail
from tfdata_playground.reports import record_summaries
from tfdata_playground.results.findings import Bars
from tfdata_playground.results.records import Parsed, ParseTrial, Written
from tfdata_playground.tfrecord.inspection import Inspection
from tfdata_playground.tfrecord.stored_images import SIDE, Box, Shot
from tfdata_playground.tfrecord.viewing import RecordView

SHARDS_SHOWN, FILES_SHOWN = 16, 12


def inside_html(found: Inspection, view: RecordView | None) -> str:
    """The schema with one record's values beside it, then that record's pictures and bytes."""
    headings, rows = record_summaries.feature_table(found.schema)
    values = dict(view.values) if view else {}
    rows = [(*row, values.pop(row[0], "missing" * bool(view))) for row in rows]
    rows += [(key, "", "", "", value) for key, value in values.items()]
    table = table_html(((*headings, f"Record {view.number:,}" if view else ""), rows))
    if view is None:
        return table
    shots = f'<div class="shots">{"".join(map(_shot, view.pictures))}</div>' * bool(view.pictures)
    content = hex_html(view.pieces) if view.pieces else ""
    return (
        f'<div class="inside">{table}{shots}</div><details{" open" * (view.kind == "other")}>'
        f"<summary>{escape(record_summaries.record_place(view))}</summary>{content}</details>"
    )


def _shot(shot: Shot) -> str:
    extras = [words.count(len(shot.boxes), "box")] * bool(shot.boxes) + ["a mask"] * bool(shot.mask)
    caption = escape(f"{shot.key}: {shot.caption}" + f", with {words.listing(extras)}" * bool(extras))
    if shot.value is None:
        return f"<figure><figcaption>{caption}</figcaption></figure>"
    labels = sorted({box.label for box in shot.boxes})
    boxes = "".join(_box(box, CLASSES[(labels.index(box.label) + 1) % len(CLASSES)]) for box in shot.boxes)
    image = f'<img alt="{caption}" src="{thumbnail(shot.value, None, SIDE, shot.mask)}">'
    return f'<figure><div class="shot">{image}{boxes}</div><figcaption>{caption}</figcaption></figure>'


def _box(box: Box, colour: str) -> str:
    top, left, bottom, right = box.corners
    place = f"inset: {top:.2%} {1 - right:.2%} {1 - bottom:.2%} {left:.2%}"
    label = f"<b>{escape(box.label)}</b>" * bool(box.label)
    return f'<span class="box" style="{place}; --role: {colour}; color: {ink_on(colour)}">{label}</span>'


def damage_html(found: Inspection) -> str:
    """Each damaged file as a strip with its damage marked, then the list."""
    strips = []
    for file in [file for file in found.files if file.damaged or not found.damaged][:FILES_SHOWN]:
        places = [at.position for path, at in found.damage if path == file.path]
        total = max(1, file.records + file.damaged)
        marks = "".join(f'<i style="left: {(place + 0.5) / total:.1%}"></i>' for place in places[:200])
        strip = f'<span class="strip">{marks}</span>{file.records:,} intact, {file.damaged:,} damaged'
        strips.append((file.path.name, f'<div class="bar">{strip}</div>'))
    listed = table_html(record_summaries.damage_table(found)) if found.damage else ""
    return figure_html("Each file, from its first record to its last", strips) + listed


def parse_html(trial: ParseTrial) -> str:
    def cell(parsed: Parsed) -> str:
        return (
            f"<td>{escape(parsed.text)}</td>"
            if parsed.ok
            else f'<td class="fails">Fails: {escape(parsed.text)}.</td>'
        )

    head = "".join(f"<th><code>{escape(spec).replace('(', '<wbr>(')}</code></th>" for spec in trial.specs)
    rows = "".join(
        f"<tr><th>{number:,}</th><td>{escape(words.shorten(stored, 70))}</td>{''.join(map(cell, cells))}</tr>"
        for number, stored, cells in trial.rows
    )
    batch = (
        f'<tr class="batched"><th colspan="2">These as one batch</th>{"".join(map(cell, trial.batch))}</tr>'
    )
    return f'<table class="facts parsed"><tr><th>Record</th><th>Stored</th>{head}</tr>{rows}{batch}</table>'


def shards_html(written: Written, class_names: Sequence[str]) -> str:
    classes = written.classes
    colours = dict(zip(classes, class_colours(len(classes)) if len(classes) != 1 else CLASSES, strict=False))
    names = {name: class_name(class_names, int(name)) if name.isdecimal() else name for name in classes}
    rows = []
    for shard in written.shards[:SHARDS_SHOWN]:
        mix = "".join(
            f'<i title="{escape(names[name])}: {count:,}" style="flex: {count}; background: {colours[name]}"></i>'
            for name in classes[:1_000]
            if (count := shard.classes[name])
        )
        amount = f"{shard.records:,} in {words.size(shard.size)}"
        rows.append((shard.name, f'<div class="bar"><span class="mix">{mix}</span>{amount}</div>'))
    legend = legend_html((names[name], colours[name]) for name in classes if len(classes) <= MAX_CLASSES)
    title = "Classes, examples and size of " if classes else "Examples and size of "
    title += "each shard" if len(written.shards) <= SHARDS_SHOWN else f"the first {SHARDS_SHOWN} shards"
    sizes = tuple(
        (rung.name, size, words.size(size))
        for rung, size in zip(written.rates, written.disk_bytes, strict=True)
    )
    return (
        f'<div class="shards"><div>{figure_html(title, rows)}'
        f"{legend}</div><div>"
        f"{bars_html(Bars('On disk, for each example', sizes, marked=()))}"
        f"{rungs_html('Examples read a second', written.rates)}"
        f"{table_html((('Feature', 'Stored as'), list(written.keys.items())))}</div></div>"
    )
