"""The Images page's picture: the same images by stage, then by epoch."""

from collections.abc import Sequence

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.analysis.pictures import Ranges, changing_stages, range_fault, repeats
from tfdata_playground.codegen.layout import ValueRange
from tfdata_playground.figures.elements import class_name
from tfdata_playground.figures.markup import NO_HTML, fill, join
from tfdata_playground.figures.palette import stage_colour
from tfdata_playground.figures.thumbnails import thumbnail
from tfdata_playground.results.probes import Picture, Pictures
from tfdata_playground.results.specs import StageInfo


def grid_html(pictures: Pictures, ranges: Ranges, classes: Sequence[str]) -> Markup:
    stages = changing_stages(pictures)
    by_stage = NO_HTML
    if stages:
        by_stage = Markup('<th colspan="{}">By stage, in epoch 1</th>').format(len(stages))
    heads = [
        Markup('<th style="--stage: {}" class="stage">{}</th>').format(stage_colour(stage.name), stage.name)
        for stage in stages
    ]
    heads += [
        Markup('<th class="epoch e{}">epoch {}</th>').format(epoch, epoch + 1)
        for epoch in range(pictures.epochs)
    ]
    rows = [_row(pictures, example_id, stages, ranges, classes) for example_id in pictures.ids]
    return Markup(
        '<div class="scroll"><table class="grid" style="--columns: {columns}">'
        '<tr class="groups"><th></th>{by_stage}<th class="e0" colspan="{epochs}">What the model gets</th></tr>'
        "<tr><th></th>{heads}</tr>{rows}</table></div>"
    ).format(
        columns=len(heads), by_stage=by_stage, epochs=pictures.epochs, heads=join(heads), rows=join(rows)
    )


def _row(
    pictures: Pictures, example_id: int, stages: Sequence[StageInfo], ranges: Ranges, classes: Sequence[str]
) -> Markup:
    shots = [shot for (_, _, seen_id), shot in pictures.seen.items() if seen_id == example_id]
    label = next((class_name(classes, shot.label) for shot in reversed(shots) if shot.label is not None), "")
    cells = [_cell(pictures.seen.get((stage.key, 0, example_id)), ranges.get(stage.key)) for stage in stages]
    last = pictures.stages[-1].key
    for epoch in range(pictures.epochs):
        shot = pictures.seen.get((last, epoch, example_id))
        cells.append(_cell(shot, ranges.get(last), epoch, repeats(pictures, example_id, epoch)))
    return fill(Markup('<tr><th class="label"><span>{}</span></th>{}</tr>'), label, join(cells))


def _cell(
    shot: Picture | None, meant: ValueRange | None, epoch: int | None = None, same_as: int | None = None
) -> Markup:
    kind = "" if epoch is None else f"epoch e{epoch}"
    if shot is None:
        return Markup('<td class="{}"><div class="frame"><small>not in this epoch</small></div></td>').format(
            kind
        )
    value = shot.value
    shape = words.shape(value.shape)
    fault = range_fault(value, meant)
    frame = [fill(Markup('<img alt="{} image" src="{}">'), shape, thumbnail(value, meant, 200, shot.mask))]
    if same_as is not None:
        frame.append(fill(Markup('<span class="mark same"><i>same </i>as epoch {}</span>'), same_as + 1))
    if fault:
        frame.append(fill(Markup('<span class="mark fault">{}</span>'), fault))
    caption = fill(
        Markup('<small><span>{}</span> <span>{}</span></small><small class="{}">{}</small>'),
        shape,
        value.dtype,
        "faulty" if fault else "",
        f"{words.number(value.low)} to {words.number(value.high)}",
    )
    return fill(Markup('<td class="{}"><div class="frame">{}</div>{}</td>'), kind, join(frame), caption)
