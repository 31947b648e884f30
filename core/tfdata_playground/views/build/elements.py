"""Examples and batches as HTML, each kind in a fitting form."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup, escape

from tfdata_playground import words
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.doctor.clues.boxes import as_shares
from tfdata_playground.engine.plain.ids import place_in_source, related
from tfdata_playground.engine.plain.specs import StageInfo, leaves
from tfdata_playground.engine.plain.values import Value, range_fault
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows, join
from tfdata_playground.views.blocks.palette import class_colours
from tfdata_playground.views.blocks.signals import sound_url
from tfdata_playground.views.blocks.thumbnails import thumbnail
from tfdata_playground.views.build.request import PICTURES_SHOWN, Element, Example

VALUES_SHOWN = 12
ROWS_SHOWN = 3
USUAL_RATE = 16_000
CHIP = Markup('<button class="{0}"{1}{2} title="{3}" aria-label="{3}">{4}</button>')
IMAGE = Markup('<img alt="" src="{}">')
NUMBER = Markup('<i class="number">{}</i>')
TARGET = Markup('<i class="target">{}</i>')
IDENTITY = Markup(' data-id="{}"')
UNDERLINE = Markup(' style="border-bottom: 3px solid {}"')
Vocabularies = Mapping[str, Sequence[str]]


class ElementPainter:
    """Draws the elements of one stage. `flow` says what their parts mean, where that is known."""

    def __init__(
        self, stage: StageInfo, flow: Flow | None, follow: int | None, vocabularies: Vocabularies
    ) -> None:
        self._stage = stage
        self._follow = follow
        self._vocabularies = vocabularies
        self._paths = [path for path, _ in leaves(stage.spec)]
        known = list(flow.parts) if flow else []
        self._parts = known if len(known) == len(self._paths) else [Part()] * len(self._paths)
        self._rate = flow.sample_rate if flow else None
        self._colours = class_colours(len(flow.classes) if flow else 0)

    def elements(self, elements: Sequence[Element]) -> Markup:
        values = [
            value for element in elements[:1] for example in element.examples[:1] for value in example.values
        ]
        if any(value.is_image for value in values):
            return join(map(self._in_line, elements))
        if isinstance(self._stage.spec, dict) and all(len(path) == 1 for path in self._paths) and values:
            return self._table(elements)
        sequences = any(value.shape for value in values)
        if self._stage.batch_dims and sequences:
            return join(map(self._stacked, elements))
        return join(map(self._in_line, elements))

    def example(self, example: Example) -> Markup:
        pieces = list(zip(self._paths, self._parts, example.values, strict=True))
        if isinstance(self._stage.spec, dict):  # its tensors come sorted by key
            keys = {key: place for place, key in enumerate(self._stage.spec)}
            pieces.sort(key=lambda piece: keys[piece[0][0]])
        images = [(part, value) for _, part, value in pieces if value.is_image and part.role != "mask"]
        classes = "chip followed" if self._is_followed(example) else "chip"
        classes += " repeated" if example.repeated else ""
        if images:
            classes += " picture"
            if any(range_fault(value, part.value_range) for part, value in images):
                classes += " faulty"
            mask = next((value for _, part, value in pieces if part.role == "mask" and value.is_image), None)
            found = (
                value.data for _, part, value in pieces if part.role == "boxes" and value.data.dtype != object
            )
            boxes = next((as_shares(data.reshape(-1, 4), "yxyx", (1, 1)) for data in found), None)
            content = fill_rows(
                IMAGE, [(thumbnail(value, part.value_range, 64, mask, boxes),) for part, value in images]
            )
            if any(value.form == "line" for _, value in images):
                content += join(
                    fill(TARGET, self._plain(part, value)) for _, part, value in pieces if not value.is_image
                )
            content += NO_HTML if example.id is None else fill(NUMBER, place_in_source(example.id))
        else:
            content = join([self._named_value(*piece) for piece in pieces], ", ")
        texts = [_key_prefix(path) + self._plain(part, value) for path, part, value in pieces]
        title = words.shorten(", ".join(texts), 600)
        return fill(CHIP, classes, _identity(example), self._underline(example), title, content)

    def player(self, example: Example) -> Markup:
        """For a sound. A script does not say its rate."""
        samples = next((value.samples for value in example.values if value.samples is not None), None)
        if samples is None:
            return NO_HTML
        title = (
            f"Play it, at {self._rate:,} Hz"
            if self._rate
            else f"Play it, at {USUAL_RATE:,} Hz, which is a guess"
        )
        template = Markup(
            '<button class="listen" title="{0}" aria-label="{0}"></button><audio preload="none" src="{1}"></audio>'
        )
        return fill(template, title, sound_url(samples, self._rate or USUAL_RATE))

    def _is_followed(self, example: Example) -> bool:
        return example.id is not None and self._follow is not None and related(example.id, self._follow)

    def _underline(self, example: Example) -> Markup:
        """The attribute that gives a chip the colour of its class."""
        style = NO_HTML
        for part, value in zip(self._parts, example.values, strict=True):
            if part.role == "label" and value.shape == () and value.data[0] in range(len(self._colours)):
                style = fill(UNDERLINE, self._colours[int(value.data[0])])
        return style

    def _in_line(self, element: Element) -> Markup:
        has_pictures = any(value.is_image for example in element.examples[:1] for value in example.values)
        shown = element.examples[:PICTURES_SHOWN] if has_pictures else element.examples
        chips = join(map(self.example, shown))
        if not self._stage.batch_dims:
            return chips
        return fill(Markup('<span class="batch">{}{}</span>'), chips, _rest(element, len(shown)))

    def _stacked(self, element: Element) -> Markup:
        """A batch of sequences as a matrix, so that its padding shows as a shape."""
        # One more row takes no more room than "+1 more".
        rows = element.size if element.size == ROWS_SHOWN + 1 else ROWS_SHOWN
        shown = element.examples[:rows]
        chips = join(map(self.example, shown))
        return fill(Markup('<span class="batch stacked">{}{}</span>'), chips, _rest(element, len(shown)))

    def _table(self, elements: Sequence[Element]) -> Markup:
        assert isinstance(self._stage.spec, dict)
        batched = self._stage.batch_dims > 0
        examples = elements[0].examples if batched else [element.examples[0] for element in elements]
        columns = [self._paths.index((key,)) for key in self._stage.spec]
        head = fill_rows(Markup("<th>{}</th>"), [(key,) for key in self._stage.spec])
        rows = [self._table_row(example, columns) for example in examples[:ROWS_SHOWN]]
        table = fill(Markup('<table class="rows"><tr>{}</tr>{}</table>'), head, join(rows))
        if not batched:
            return table
        return fill(Markup('<span class="batch">{}{}</span>'), table, _rest(elements[0], len(rows)))

    def _table_row(self, example: Example, columns: Sequence[int]) -> Markup:
        cells = [(self._value(self._parts[n], example.values[n], quoted=False),) for n in columns]
        return fill(
            Markup('<tr{} tabindex="0" class="{}">{}</tr>'),
            _identity(example),
            ("followed" if self._is_followed(example) else "") + (" repeated" if example.repeated else ""),
            fill_rows(Markup("<td>{}</td>"), cells),
        )

    def _named_value(self, path: tuple[str, ...], part: Part, value: Value) -> Markup:
        html = self._value(part, value)
        prefix = _key_prefix(path)
        return prefix + html if prefix else html

    def _value(self, part: Part, value: Value, quoted: bool = True) -> Markup:
        if len(value.shape) != 1:
            text = self._plain(part, value)
            return escape(words.shorten(text if quoted else text.strip('"'), 60))
        unpadded = len(value.data) if value.length is None else value.length
        kind = "token" if part.vocabulary else "item"
        items = [
            (kind if number < unpadded else "pad", self._item(part, item))
            for number, item in enumerate(value.data[:VALUES_SHOWN])
        ]
        spans = fill_rows(Markup('<span class="{}">{}</span>'), items, separator=" ")
        more = f" … {value.shape[0]:,} in all" if value.shape[0] > VALUES_SHOWN else ""
        return fill(Markup("[{}{}]"), spans, more)

    def _plain(self, part: Part, value: Value) -> str:
        if value.is_image:
            return f"{words.shape(value.shape)} {value.dtype}, {words.number(value.low)} to {words.number(value.high)}"
        if value.shape == ():
            scalar = value.data[0]
            is_path = part.role in ("path", "mask path") and isinstance(scalar, str)
            return "/".join(scalar.split(os.sep)[-2:]) if is_path else self._item(part, scalar)
        shown = " ".join(self._item(part, item) for item in value.data[:VALUES_SHOWN])
        more = " …" if len(value.data) > VALUES_SHOWN else ""
        return f"[{shown}{more}]" + (f" {words.shape(value.shape)}" if more or len(value.shape) > 1 else "")

    def _item(self, part: Part, item: Any) -> str:
        """An id is followed by the word that it stands for."""
        if isinstance(item, str):
            return f'"{item}"'
        if "float" in type(item).__name__:
            return float_text(item)
        vocabulary = self._vocabularies.get(part.vocabulary or "", ())
        word = vocabulary[item] if vocabulary and 0 <= item < len(vocabulary) else ""
        return f"{item}:{word}" if word else str(item)


def float_text(value: Any) -> str:
    """A number that was typed is shown whole. A computed one, which uses all of its digits, is cut to four."""
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.4g}"
    whole = np.format_float_positional(value, trim="-")
    if len(whole.replace(".", "").strip("-0")) <= (6 if np.asarray(value).itemsize < 8 else 12):
        return whole
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _identity(example: Example) -> Markup:
    return NO_HTML if example.id is None else fill(IDENTITY, example.id)


def _key_prefix(path: tuple[str, ...]) -> str:
    """A dict's values are shown after their keys. A tuple's stand alone."""
    return f"{path[-1]}: " if path and not path[-1].isdigit() else ""


def _rest(element: Element, shown: int) -> Markup:
    notes = []
    if element.size > shown:
        notes.append(f"+{element.size - shown:,} more")
    if element.padding:
        notes.append(f"{element.padding:.0%} padding")
    return fill(Markup("<small>{}</small>"), ", ".join(notes)) if notes else NO_HTML
