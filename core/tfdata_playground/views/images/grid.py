"""The same pictures by stage, then by epoch."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.engine.plain.values import range_fault
from tfdata_playground.views.blocks.markup import NO_HTML, fill, join
from tfdata_playground.views.blocks.palette import RULE, stage_colour
from tfdata_playground.views.images.comparing import at_stage, changing_stages, equal, repeats
from tfdata_playground.views.images.frames import Framer, Meaning
from tfdata_playground.views.images.request import Pictures, Shot


@dataclass(frozen=True)
class _Column:
    title: str
    stage: str
    shots: list[Shot | None]
    colour: str = RULE
    epoch: int | None = None
    """For a column of what the model gets."""
    differs: bool = False


def grid_html(pictures: Pictures, meaning: Meaning, other: Pictures | None = None) -> Markup:
    """Beside `other`, the columns that differ from it come first."""
    framer = Framer(meaning, ((key, shot) for (key, _, _), shot in pictures.seen.items()))
    stages, epochs = _stage_columns(pictures, other), _epoch_columns(pictures, other)
    groups = [(f"By stage, in epoch {pictures.first_epoch + 1}", stages), ("What the model gets", epochs)]
    if any(column.differs for column in epochs):
        groups.reverse()
    groups = [(title, group) for title, group in groups if group]
    columns = [column for _, group in groups for column in group]
    gaps = [groups[-1][1][0] is column and len(groups) > 1 for column in columns]
    titles = [
        fill(Markup('<th colspan="{}" class="{}">{}</th>'), len(group), "gap" if number else "", title)
        for number, (title, group) in enumerate(groups)
    ]
    heads = [_head(column, gap, meaning) for column, gap in zip(columns, gaps, strict=True)]
    rows = [_row(pictures, row, columns, gaps, framer) for row in range(len(pictures.ids))]
    originals = {i: found for i in pictures.ids if (found := pictures.original(i))}
    return fill(
        Markup(
            '<div class="scroll"><table class="grid" style="--columns: {}">'
            '<tr class="groups"><th></th>{}</tr><tr><th></th>{}</tr>{}</table></div>{}'
        ),
        len(columns),
        join(titles),
        join(heads),
        join(rows),
        framer.originals(originals),
    )


def _stage_columns(pictures: Pictures, other: Pictures | None) -> list[_Column]:
    theirs = [(stage.name, at_stage(other, stage.key)) for stage in other.stages] if other else []
    columns = []
    for stage in changing_stages(pictures):
        shots = at_stage(pictures, stage.key)
        matched = any(name == stage.name and equal(shots, found) for name, found in theirs)
        title = stage.function if stage.name == "map" and stage.function not in ("", "lambda") else stage.name
        columns.append(
            _Column(title, stage.key, shots, stage_colour(stage.name), differs=bool(other) and not matched)
        )
    return sorted(columns, key=lambda column: not column.differs)


def _epoch_columns(pictures: Pictures, other: Pictures | None) -> list[_Column]:
    columns = []
    for epoch in range(pictures.epochs):
        shots = [pictures.final(example_id, epoch) for example_id in pictures.ids]
        differs = other is not None and not equal(shots, [other.final(each, epoch) for each in other.ids])
        title = f"epoch {pictures.first_epoch + epoch + 1}"
        columns.append(_Column(title, pictures.stages[-1].key, shots, epoch=epoch, differs=differs))
    return columns


def _head(column: _Column, gap: bool, meaning: Meaning) -> Markup:
    values = [shot.value for shot in column.shots if shot]
    about = NO_HTML
    if values:
        shape = words.shape(values[0].shape) if len({value.shape for value in values}) == 1 else "many sizes"
        low, high = min(value.low for value in values), max(value.high for value in values)
        faulty = any(range_fault(value, meaning.ranges.get(column.stage)) for value in values)
        about = fill(
            Markup('<small><span>{}</span> <span>{}</span></small><small class="{}">{} to {}</small>'),
            shape,
            values[0].dtype,
            ("faulty" if faulty else ""),
            words.number(low),
            words.number(high),
        )
    kind = " ".join(
        [
            "stage" if column.epoch is None else "epoch",
            *(["gap"] if gap else []),
            *(["differs"] if column.differs else []),
        ]
    )
    return fill(
        Markup('<th class="{0}" data-stage="{4}" style="--stage: {1}"><b title="{2}">{2}</b>{3}</th>'),
        kind,
        column.colour,
        column.title,
        about,
        column.stage,
    )


def _row(
    pictures: Pictures, row: int, columns: Sequence[_Column], gaps: Sequence[bool], framer: Framer
) -> Markup:
    example_id = pictures.ids[row]
    cells, label = [], ""
    for column, gap in zip(columns, gaps, strict=True):
        shot, same_as = column.shots[row], None
        if column.epoch is not None:
            earlier = repeats(pictures, example_id, column.epoch, framer.meaning.ranges)
            same_as = None if earlier is None else pictures.first_epoch + earlier + 1
        bar = framer.label(shot) if shot and shot.mix else NO_HTML
        if shot and not shot.mix and shot.label is not None:
            label = framer.label_text(shot)
        frame = framer.frame(column.stage, shot, example_id, same_as)
        cells.append(fill(Markup('<td class="{}">{}{}</td>'), ("gap" if gap else ""), frame, bar))
    return fill(Markup('<tr><th class="label"><span>{}</span></th>{}</tr>'), label, join(cells))
