"""Contact sheets: whole batches, one picture's versions, and one augmentation from none to strong."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from tfdata_playground.views.blocks.markup import NO_HTML, fill, join
from tfdata_playground.views.images.comparing import repeats
from tfdata_playground.views.images.frames import Framer, Meaning
from tfdata_playground.views.images.request import Batches, Pictures, Shot, ShotBatch

UNBATCHED_COLUMNS = 8
CELL = Markup("<div>{}{}</div>")
SHELF = Markup('<div class="shelf"><span class="lead">{}</span><div class="frames">{}</div></div>')


@dataclass(frozen=True)
class SheetStep:
    """A row of the sweep."""

    value: float
    pictures: Pictures | None
    current: bool = False
    """The chain has this strength."""
    problem: str = ""


def batches_html(found: Batches, meaning: Meaning) -> Markup:
    first, last = found.stages[0].key, found.stages[-1].key
    shots = [(last, shot) for batch in found.batches for shot in batch.pictures]
    framer = Framer(meaning, [*shots, *((first, shot) for shot in found.originals.values())])

    def cells(batch: ShotBatch) -> Markup:
        pairs = zip(batch.ids, batch.pictures, strict=True)
        return join(fill(CELL, framer.frame(last, shot, each), framer.label(shot)) for each, shot in pairs)

    if found.stages[-1].batch_dims:
        columns = max(len(batch.pictures) for batch in found.batches)
        rows = join(fill(SHELF, _batch_title(batch), cells(batch)) for batch in found.batches)
    else:
        columns, rows = UNBATCHED_COLUMNS, fill(SHELF, "", join(map(cells, found.batches)))
    originals = framer.originals({each: (first, shot) for each, shot in found.originals.items()})
    return fill(
        Markup('<div class="sheet batches" style="--columns: {}">{}</div>{}'), columns, rows, originals
    )


def _batch_title(batch: ShotBatch) -> Markup:
    rest = f": the first {len(batch.pictures)} of {batch.size:,}" if batch.size > len(batch.pictures) else ""
    return fill(Markup("<b>batch {:,}</b>{}"), batch.number, rest)


def variations_html(pictures: Pictures, meaning: Meaning) -> Markup:
    framer, example_id = Framer(meaning, _shots(pictures)), pictures.ids[0]
    original = pictures.original(example_id)
    lead = NO_HTML
    if original:
        lead = fill(
            Markup("{}<small>the original</small><b>{}</b>"),
            framer.frame(*original, example_id),
            framer.label_text(original[1]),
        )
    shelf = fill(SHELF, lead, _versions(pictures, framer, marked=True))
    originals = framer.originals({example_id: original} if original else {})
    return fill(Markup('<div class="sheet variations" style="--columns: 6">{}</div>{}'), shelf, originals)


def sweep_html(steps: Sequence[SheetStep], name: str, meaning: Meaning) -> Markup:
    """A click on a row's title chooses its value."""
    made = [step.pictures for step in steps if step.pictures and step.pictures.ids]
    framer = Framer(meaning, (shot for pictures in made for shot in _shots(pictures)))
    rows = []
    for step in steps:
        title = fill(
            Markup(
                '<button data-choose="strength {0}" aria-pressed="{1}"><small>{2}</small><b>{0:g}</b></button>'
            ),
            step.value,
            str(step.current).lower(),
            name,
        )
        if step.pictures and step.pictures.ids:
            rows.append(fill(SHELF, title, _versions(step.pictures, framer, marked=False)))
        else:
            rows.append(
                fill(SHELF, title, fill(Markup('<p class="waiting">{}</p>'), step.problem or "Running…"))
            )
    originals = {each.ids[0]: found for each in made[:1] if (found := each.original(each.ids[0]))}
    columns = made[0].epochs if made else 1
    return fill(
        Markup('<div class="sheet sweep" style="--columns: {}">{}</div>{}'),
        columns,
        join(rows),
        framer.originals(originals),
    )


def _shots(pictures: Pictures) -> list[tuple[str, Shot]]:
    return [(key, shot) for (key, _, _), shot in pictures.seen.items()]


def _versions(pictures: Pictures, framer: Framer, marked: bool) -> Markup:
    """With `marked`, a version that has come before says so."""
    example_id, cells = pictures.ids[0], []
    for epoch in range(pictures.epochs):
        shot = pictures.final(example_id, epoch)
        earlier = repeats(pictures, example_id, epoch, framer.meaning.ranges) if marked else None
        same_as = None if earlier is None else pictures.first_epoch + earlier + 1
        frame = framer.frame(pictures.stages[-1].key, shot, example_id, same_as)
        cells.append(fill(CELL, frame, framer.label(shot) if shot and shot.mix else NO_HTML))
    return join(cells)
