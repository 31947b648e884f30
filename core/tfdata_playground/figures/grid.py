"""The Images page's picture: the same images by stage, then by epoch."""

from collections.abc import Sequence
from html import escape

from tfdata_playground import words
from tfdata_playground.analysis.pictures import Ranges, changing_stages, range_fault, repeats
from tfdata_playground.codegen.layout import ValueRange
from tfdata_playground.figures.elements import class_name
from tfdata_playground.figures.palette import stage_colour
from tfdata_playground.figures.thumbnails import thumbnail
from tfdata_playground.results.probes import Picture, Pictures


def grid_html(pictures: Pictures, ranges: Ranges, classes: Sequence[str]) -> str:
    stages, last = changing_stages(pictures), pictures.stages[-1].key
    groups = f'<th colspan="{len(stages)}">By stage, in epoch 1</th>' if stages else ""
    heads = [
        f'<th style="--stage: {stage_colour(s.name)}" class="stage">{escape(s.name)}</th>' for s in stages
    ]
    heads += [f'<th class="epoch e{epoch}">epoch {epoch + 1}</th>' for epoch in range(pictures.epochs)]
    rows = []
    for example_id in pictures.ids:
        shots = [shot for (_, _, seen_id), shot in pictures.seen.items() if seen_id == example_id]
        label = next((class_name(classes, s.label) for s in reversed(shots) if s.label is not None), "")
        cells = [_cell(pictures.seen.get((s.key, 0, example_id)), ranges.get(s.key)) for s in stages]
        cells += [
            _cell(
                pictures.seen.get((last, e, example_id)),
                ranges.get(last),
                e,
                repeats(pictures, example_id, e),
            )
            for e in range(pictures.epochs)
        ]
        rows.append(f'<tr><th class="label"><span>{escape(label)}</span></th>{"".join(cells)}</tr>')
    return (
        f'<div class="scroll"><table class="grid" style="--columns: {len(heads)}">'
        f'<tr class="groups"><th></th>{groups}<th class="e0" colspan="{pictures.epochs}">What the model gets</th></tr>'
        f"<tr><th></th>{''.join(heads)}</tr>{''.join(rows)}</table></div>"
    )


def _cell(
    shot: Picture | None, meant: ValueRange | None, epoch: int | None = None, same_as: int | None = None
) -> str:
    kind = "" if epoch is None else f"epoch e{epoch}"
    if shot is None:
        return f'<td class="{kind}"><div class="frame"><small>not in this epoch</small></div></td>'
    value = shot.value
    fault = range_fault(value, meant)
    marks = (
        f'<span class="mark same"><i>same </i>as epoch {same_as + 1}</span>' if same_as is not None else ""
    )
    marks += f'<span class="mark fault">{fault}</span>' if fault else ""
    shape, span = words.shape(value.shape), f"{words.number(value.low)} to {words.number(value.high)}"
    image = f'<img alt="{shape} image" src="{thumbnail(value, meant, 200, shot.mask)}">'
    return (
        f'<td class="{kind}"><div class="frame">{image}{marks}</div>'
        f"<small><span>{shape}</span> <span>{value.dtype}</span></small>"
        f'<small class="{"faulty" if fault else ""}">{span}</small></td>'
    )
