"""One picture of the Images page as HTML, with its marks, its label and what enlarging it needs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.doctor.clues.boxes import BoxOrder, as_shares
from tfdata_playground.engine.plain.values import likely_range, range_fault
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows, join
from tfdata_playground.views.blocks.palette import class_name, ink_on, label_colours
from tfdata_playground.views.blocks.thumbnails import thumbnail
from tfdata_playground.views.images.comparing import Ranges
from tfdata_playground.views.images.request import Shot

SIDE = 256
"""Of the JPEG, which is also what a click enlarges."""
FRAME = Markup(
    '<button class="frame" data-enlarge="{0}" title="{1}" aria-label="{1}"><img alt="" src="{2}">{3}</button>'
)
MISSING = Markup('<div class="frame"><small>not in this epoch</small></div>')


@dataclass(frozen=True)
class Meaning:
    """What is known about a chain's pictures beside their values."""

    ranges: Ranges
    classes: Sequence[str]
    box_orders: Mapping[str, BoxOrder]
    """For each stage whose boxes are drawn."""


class Framer:
    def __init__(self, meaning: Meaning, shots: Iterable[tuple[str, Shot]]) -> None:
        """`shots` are all that will be drawn, each with its stage: they share ranges and colours."""
        self.meaning = meaning
        by_stage: dict[str, list[Shot]] = {}
        for key, shot in shots:
            by_stage.setdefault(key, []).append(shot)
        self._likely = {key: likely_range([shot.value for shot in found]) for key, found in by_stage.items()}
        everything = [shot for found in by_stage.values() for shot in found]
        labels = {label for shot in everything for label, _ in _shares(shot)}
        known = sorted(labels, key=lambda label: (isinstance(label, str), label))
        self._colours = dict(zip(known, label_colours(known, len(meaning.classes)), strict=True))

    def frame(self, key: str, shot: Shot | None, example_id: int, same_as: int | None = None) -> Markup:
        """`same_as` is the number of an earlier epoch that looks the same."""
        if shot is None:
            return MISSING
        marks = []
        if same_as is not None:
            marks.append(fill(Markup('<span class="mark same"><i>same </i>as epoch {}</span>'), same_as))
        if fault := range_fault(shot.value, self.meaning.ranges.get(key)):
            marks.append(fill(Markup('<span class="mark fault">{}</span>'), fault))
        return fill(FRAME, example_id, self._caption(shot), self._source(key, shot), join(marks))

    def label(self, shot: Shot | None) -> Markup:
        """A bar in the colours of its classes, each as wide as its share."""
        if shot is None or not (shares := _shares(shot)):
            return NO_HTML
        parts = [
            (round(share, 3), self._colours[label], ink_on(self._colours[label]), self._name(label))
            for label, share in shares
        ]
        bar = fill_rows(Markup('<i style="flex: {}; background: {}; color: {}">{}</i>'), parts)
        return fill(Markup('<span class="classes" title="{}">{}</span>'), self.label_text(shot), bar)

    def label_text(self, shot: Shot) -> str:
        if len(shot.mix) > 1:
            return ", ".join(f"{share:.0%} {self._name(label)}" for label, share in shot.mix[:4])
        return "".join(self._name(label) for label, _ in _shares(shot))

    def originals(self, shots: Mapping[int, tuple[str, Shot]]) -> Markup:
        """Hidden until a picture is enlarged."""
        rows = [(i, self._caption(shot), self._source(key, shot)) for i, (key, shot) in shots.items()]
        images = fill_rows(Markup('<img loading="lazy" alt="" data-original="{}" title="{}" src="{}">'), rows)
        return fill(Markup("<div hidden>{}</div>"), images)

    def _name(self, label: int | str) -> str:
        return class_name(self.meaning.classes, label)

    def _caption(self, shot: Shot) -> str:
        value = shot.value
        span = f"{words.number(value.low)} to {words.number(value.high)}"
        return " · ".join(
            filter(None, [self.label_text(shot), f"{words.shape(value.shape)} {value.dtype}", span])
        )

    def _source(self, key: str, shot: Shot) -> str:
        order = self.meaning.box_orders.get(key)
        boxes = as_shares(shot.boxes, order, shot.value.shape) if order and shot.boxes is not None else None
        return thumbnail(shot.value, self.meaning.ranges.get(key), SIDE, shot.mask, boxes, self._likely[key])


def _shares(shot: Shot) -> Sequence[tuple[int | str, float]]:
    return shot.mix or ([] if shot.label is None else [(shot.label, 1.0)])
