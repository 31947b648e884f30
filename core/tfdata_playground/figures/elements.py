"""Examples and batches as HTML, each kind in a fitting form. All text from data is escaped here."""

import os
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from tfdata_playground import words
from tfdata_playground.analysis.pictures import range_fault
from tfdata_playground.codegen.layout import Flow, Part, ValueRange
from tfdata_playground.figures.palette import class_colours
from tfdata_playground.figures.thumbnails import thumbnail
from tfdata_playground.results.ids import related
from tfdata_playground.results.probes import Element, Example, Value
from tfdata_playground.results.specs import StageInfo, leaves

VALUES_SHOWN = 12
ROWS_SHOWN = 3
Vocabularies = Mapping[str, Sequence[str]]


def image_range(flow: Flow | None) -> ValueRange | None:
    return next((part.value_range for part in flow.parts if part.role == "image"), None) if flow else None


def class_name(classes: Sequence[str], label: int) -> str:
    return classes[label] if 0 <= label < len(classes) else str(label)


class ElementPainter:
    """Draws the elements of one stage. `flow` says what their parts mean, where that is known."""

    def __init__(
        self, stage: StageInfo, flow: Flow | None, follow: int | None, vocabularies: Vocabularies
    ) -> None:
        self._stage, self._follow, self._vocabularies = stage, follow, vocabularies
        self._paths = [path for path, _ in leaves(stage.spec)]
        known = list(flow.parts) if flow else []
        self._parts = known if len(known) == len(self._paths) else [Part()] * len(self._paths)
        self._colours = class_colours(len(flow.classes) if flow else 0)

    def elements(self, elements: Sequence[Element]) -> str:
        values = [
            value for element in elements[:1] for example in element.examples[:1] for value in example.values
        ]
        if any(value.is_image for value in values):
            return "".join(map(self._in_line, elements))
        if isinstance(self._stage.spec, dict) and all(len(path) == 1 for path in self._paths) and values:
            return self._table(elements)
        sequences = any(value.shape for value in values)
        if self._stage.batch_dims and sequences:
            return "".join(map(self._stacked, elements))
        return "".join(map(self._in_line, elements))

    def example(self, example: Example) -> str:
        pieces = list(zip(self._paths, self._parts, example.values, strict=True))
        texts = [_named(path, self._plain(part, value)) for path, part, value in pieces]
        images = [(part, value) for _, part, value in pieces if value.is_image and part.role != "mask"]
        style, classes = "", ["chip", "followed"] if self._is_followed(example) else ["chip"]
        for _, part, value in pieces:
            if part.role == "label" and value.shape == () and value.data[0] in range(len(self._colours)):
                style = f' style="border-bottom: 3px solid {self._colours[int(value.data[0])]}"'
        if images:
            mask = next((value for _, part, value in pieces if part.role == "mask" and value.is_image), None)
            classes.append(
                "picture faulty" if any(range_fault(v, p.value_range) for p, v in images) else "picture"
            )
            content = "".join(
                f'<img alt="" src="{thumbnail(v, p.value_range, 64, mask)}">' for p, v in images
            )
        else:
            content = ", ".join(
                escape(_named(path, "")) + self._html(part, value) for path, part, value in pieces
            )
        title = escape(words.shorten(", ".join(texts), 600))
        attributes = (
            f'class="{" ".join(classes)}"{_identity(example)}{style} title="{title}" aria-label="{title}"'
        )
        return f"<button {attributes}>{content}</button>"

    def _is_followed(self, example: Example) -> bool:
        return example.id is not None and self._follow is not None and related(example.id, self._follow)

    def _in_line(self, element: Element) -> str:
        chips = "".join(map(self.example, element.examples))
        if not self._stage.batch_dims:
            return chips
        return f'<span class="batch">{chips}{_rest(element, len(element.examples))}</span>'

    def _stacked(self, element: Element) -> str:
        """A batch of sequences as a matrix, so that its padding shows as a shape."""
        shown = element.examples[: ROWS_SHOWN + (element.size == ROWS_SHOWN + 1)]
        return f'<span class="batch stacked">{"".join(map(self.example, shown))}{_rest(element, len(shown))}</span>'

    def _table(self, elements: Sequence[Element]) -> str:
        assert isinstance(self._stage.spec, dict)
        batched = self._stage.batch_dims > 0
        examples = elements[0].examples if batched else [element.examples[0] for element in elements]
        columns = [self._paths.index((key,)) for key in self._stage.spec]
        head = "".join(f"<th>{escape(key)}</th>" for key in self._stage.spec)
        rows = [
            f'<tr{_identity(example)} tabindex="0" class="{"followed" if self._is_followed(example) else ""}">'
            + "".join(
                f"<td>{self._html(self._parts[n], example.values[n], quoted=False)}</td>" for n in columns
            )
            + "</tr>"
            for example in examples[:ROWS_SHOWN]
        ]
        table = f'<table class="rows"><tr>{head}</tr>{"".join(rows)}</table>'
        return f'<span class="batch">{table}{_rest(elements[0], len(rows))}</span>' if batched else table

    def _html(self, part: Part, value: Value, quoted: bool = True) -> str:
        if value.shape == () or len(value.shape) > 1:
            text = self._plain(part, value)
            return escape(words.shorten(text if quoted else text.strip('"'), 60))
        real = len(value.data) if value.length is None else value.length
        items = [escape(self._item(part, item)) for item in value.data[:VALUES_SHOWN]]
        tag = "token" if part.vocabulary else "item"
        shown = " ".join(
            f'<span class="{tag if n < real else "pad"}">{item}</span>' for n, item in enumerate(items)
        )
        return f"[{shown}{f' … {value.shape[0]:,} in all' if value.shape[0] > VALUES_SHOWN else ''}]"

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
            return f"{item:.4g}"
        vocabulary = self._vocabularies.get(part.vocabulary or "", ())
        word = vocabulary[item] if vocabulary and 0 <= item < len(vocabulary) else ""
        return f"{item}:{word}" if word else str(item)


def _identity(example: Example) -> str:
    return "" if example.id is None else f' data-id="{example.id}"'


def _named(path: tuple[str, ...], text: str) -> str:
    return f"{path[-1]}: {text}" if path and not path[-1].isdigit() else text


def _rest(element: Element, shown: int) -> str:
    notes = [f"+{element.size - shown:,} more"] if element.size > shown else []
    notes += [f"{element.padding:.0%} padding"] if element.padding else []
    return f"<small>{', '.join(notes)}</small>" if notes else ""
