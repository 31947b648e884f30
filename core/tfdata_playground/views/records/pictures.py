"""Records, parse results and shards as HTML."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup, escape

from tfdata_playground import words
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.tfrecord.inspection import CheckedFile, Inspection
from tfdata_playground.views.blocks import Table
from tfdata_playground.views.blocks.markup import NO_HTML, fill_rows, join
from tfdata_playground.views.blocks.palette import CLASSES, MAX_CLASSES, class_colours, class_name, ink_on
from tfdata_playground.views.blocks.tables import bars_html, figure_html, legend_html, rungs_html, table_html
from tfdata_playground.views.blocks.thumbnails import thumbnail
from tfdata_playground.views.records import verdict
from tfdata_playground.views.records.hexview import hex_html
from tfdata_playground.views.records.request import Parsed, ParseTrial, Written, WrittenShard
from tfdata_playground.views.records.stored_images import SIDE, LabelledBox, StoredImage
from tfdata_playground.views.records.viewing import RecordView

SHARDS_SHOWN = 16
FILES_SHOWN = 12
DAMAGE_SHOWN = 200
"""In the strip of one file."""
CLASSES_SHOWN = 1_000
"""In the bar of one shard."""


def inside_html(found: Inspection, view: RecordView | None) -> Markup:
    """The schema with one record's values beside it, then that record's pictures and bytes."""
    table = verdict.feature_table(found.schema)
    if view is None:
        return table_html(table)
    values = dict(view.values)
    rows = [(*row, values.pop(row[0], "missing")) for row in table.rows]
    rows += [(key, "", "", "", value) for key, value in values.items()]
    shots = NO_HTML
    if view.pictures:
        shots = Markup('<div class="shots">{}</div>').format(join(map(_shot, view.pictures)))
    return Markup(
        '<div class="inside">{table}{shots}</div><details{open}><summary>{place}</summary>{content}</details>'
    ).format(
        table=table_html(Table((*table.headings, f"Record {view.number:,}"), rows)),
        shots=shots,
        open=" open" if view.kind == "other" else "",
        place=verdict.record_place(view),
        content=hex_html(view.pieces) if view.pieces else NO_HTML,
    )


def _shot(shot: StoredImage) -> Markup:
    caption = _caption(shot)
    if shot.value is None:
        return Markup("<figure><figcaption>{}</figcaption></figure>").format(caption)
    labels = sorted({box.label for box in shot.boxes})
    boxes = join(_box(box, CLASSES[(labels.index(box.label) + 1) % len(CLASSES)]) for box in shot.boxes)
    return Markup(
        '<figure><div class="shot"><img alt="{caption}" src="{url}">{boxes}</div>'
        "<figcaption>{caption}</figcaption></figure>"
    ).format(caption=caption, url=thumbnail(shot.value, None, SIDE, shot.mask), boxes=boxes)


def _caption(shot: StoredImage) -> str:
    extras = []
    if shot.boxes:
        extras.append(words.count(len(shot.boxes), "box"))
    if shot.mask:
        extras.append("a mask")
    caption = f"{shot.key}: {shot.caption}"
    return f"{caption}, with {words.listing(extras)}" if extras else caption


def _box(box: LabelledBox, colour: str) -> Markup:
    top, left, bottom, right = box.corners
    inset = f"{top:.2%} {1 - right:.2%} {1 - bottom:.2%} {left:.2%}"
    label = Markup("<b>{}</b>").format(box.label) if box.label else NO_HTML
    return Markup('<span class="box" style="inset: {}; --role: {}; color: {}">{}</span>').format(
        inset, colour, ink_on(colour), label
    )


def damage_html(found: Inspection) -> Markup:
    """Each damaged file as a strip with its damage marked, then the list."""
    files = [file for file in found.files if file.damaged or not found.damaged]
    strips = [(file.path.name, _damage_strip(found, file)) for file in files[:FILES_SHOWN]]
    listed = table_html(verdict.damage_table(found)) if found.damage else NO_HTML
    return figure_html("Each file, from its first record to its last", strips) + listed


def _damage_strip(found: Inspection, file: CheckedFile) -> Markup:
    places = [at.position for path, at in found.damage if path == file.path]
    total = max(1, file.records + file.damaged)
    shares = [((place + 0.5) / total,) for place in places[:DAMAGE_SHOWN]]
    marks = fill_rows(Markup('<i style="left: {:.1%}"></i>'), shares)
    return Markup('<div class="bar"><span class="strip">{}</span>{:,} intact, {:,} damaged</div>').format(
        marks, file.records, file.damaged
    )


def parse_html(trial: ParseTrial) -> Markup:
    specs = [escape(spec).replace("Feature(", Markup("<wbr>Feature<wbr>(")) for spec in trial.specs]
    head = join(Markup("<th><code>{}</code></th>").format(spec) for spec in specs)
    rows = join(
        Markup("<tr><th>{:,}</th><td>{}</td>{}</tr>").format(
            number, words.shorten(stored, 70), join(map(_parsed, cells))
        )
        for number, stored, cells in trial.rows
    )
    return Markup(
        '<div class="scroll"><table class="facts parsed"><tr><th>Record</th><th>Stored</th>{head}</tr>{rows}'
        '<tr class="batched"><th colspan="2">These as one batch</th>{batch}</tr></table></div>'
    ).format(head=head, rows=rows, batch=join(map(_parsed, trial.batch)))


def _parsed(parsed: Parsed) -> Markup:
    if parsed.ok:
        return Markup("<td>{}</td>").format(parsed.text)
    return Markup('<td class="fails">Fails: {}.</td>').format(parsed.text)


def shards_html(written: Written, class_names: Sequence[str]) -> Markup:
    classes = written.classes
    colours = dict(zip(classes, class_colours(len(classes)), strict=True))
    names = {name: class_name(class_names, int(name)) if name.isdecimal() else name for name in classes}
    rows = [
        (shard.name, _shard_bar(shard, classes, names, colours)) for shard in written.shards[:SHARDS_SHOWN]
    ]
    title = "Classes, examples and size of " if classes else "Examples and size of "
    title += "each shard" if len(written.shards) <= SHARDS_SHOWN else f"the first {SHARDS_SHOWN} shards"
    sizes = tuple(
        (rung.name, size, words.size(size))
        for rung, size in zip(written.rates, written.disk_bytes, strict=True)
    )
    return Markup(
        '<div class="shards"><div>{shards}{legend}</div><div>{sizes}{rates}{keys}</div></div>'
    ).format(
        shards=figure_html(title, rows),
        legend=legend_html((names[name], colours[name]) for name in classes if len(classes) <= MAX_CLASSES),
        sizes=bars_html(Bars("On disk, for each example", sizes, marked=())),
        rates=rungs_html("Examples read a second", written.rates),
        keys=table_html(Table(("Feature", "Stored as"), list(written.keys.items()))),
    )


def _shard_bar(
    shard: WrittenShard, classes: Sequence[str], names: Mapping[str, str], colours: Mapping[str, str]
) -> Markup:
    present = [name for name in classes[:CLASSES_SHOWN] if shard.classes[name]]
    mix = fill_rows(
        Markup('<i title="{0}: {1:,}" style="flex: {1}; background: {2}"></i>'),
        [(names[name], shard.classes[name], colours[name]) for name in present],
    )
    return Markup('<div class="bar"><span class="mix">{}</span>{:,} in {}</div>').format(
        mix, shard.records, words.size(shard.size)
    )
