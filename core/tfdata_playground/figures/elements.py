"""One example, or one batch, as HTML. All text from data is escaped here."""

import os
from collections.abc import Sequence
from html import escape
from typing import Any

from tfdata_playground import words
from tfdata_playground.analysis.pictures import range_fault
from tfdata_playground.figures.palette import class_colours
from tfdata_playground.figures.thumbnails import thumbnail
from tfdata_playground.pipeline.layout import Flow, Part, ValueRange, parts
from tfdata_playground.results import Element, Example, StageInfo, Value, leaves

VALUES_SHOWN = 8


def image_range(flow: Flow | None) -> ValueRange | None:
    return (
        next((part.value_range for _, part in parts(flow.layout) if part.role == "image"), None)
        if flow
        else None
    )


def class_name(classes: Sequence[str], label: int) -> str:
    return classes[label] if 0 <= label < len(classes) else str(label)


class ElementPainter:
    """Draws the elements of one stage. `flow` says what their parts mean, where that is known."""

    def __init__(self, stage: StageInfo, flow: Flow | None, follow: int | None) -> None:
        self._batched, self._follow = stage.batch_dims > 0, follow
        self._paths = [path for path, _ in leaves(stage.spec)]
        known = [part for _, part in parts(flow.layout)] if flow else []
        self._parts = known if len(known) == len(self._paths) else [Part()] * len(self._paths)
        self._classes = flow.classes if flow else ()
        self._colours = class_colours(len(self._classes))

    def element(self, element: Element) -> str:
        chips = "".join(map(self.example, element.examples))
        if not self._batched:
            return chips
        hidden = element.size - len(element.examples)
        return f'<span class="batch">{chips}{f"<small>+{hidden:,}</small>" if hidden else ""}</span>'

    def example(self, example: Example) -> str:
        pieces = list(zip(self._paths, self._parts, example.values, strict=True))
        texts = [self._named(path, self._text(part, value)) for path, part, value in pieces]
        images = [(part, value) for _, part, value in pieces if value.is_image]
        style, classes = "", ["chip", "followed"] if example.id == self._follow else ["chip"]
        for _, part, value in pieces:
            if part.role == "label" and value.shape == () and 0 <= int(value.data[0]) < len(self._colours):
                style = f' style="border-bottom: 3px solid {self._colours[int(value.data[0])]}"'
        if images:
            classes.append(
                "picture faulty" if any(range_fault(v, p.value_range) for p, v in images) else "picture"
            )
            content = "".join(f'<img alt="" src="{thumbnail(v, p.value_range, 64)}">' for p, v in images)
        else:
            content = escape(words.shorten(", ".join(texts), 90))
        title = escape(", ".join(texts))
        identity = "" if example.id is None else f' data-id="{example.id}"'
        attributes = f'class="{" ".join(classes)}"{identity}{style} title="{title}" aria-label="{title}"'
        return f"<button {attributes}>{content}</button>"

    @staticmethod
    def _named(path: tuple[str, ...], text: str) -> str:
        return f"{path[-1]}: {text}" if path and not path[-1].isdigit() else text

    def _text(self, part: Part, value: Value) -> str:
        if value.is_image:
            return f"{words.shape(value.shape)} {value.dtype}, {words.number(value.low)} to {words.number(value.high)}"
        if value.shape == ():
            scalar = value.data[0]
            if part.role in ("path", "mask path") and isinstance(scalar, str):
                return "/".join(scalar.split(os.sep)[-2:])
            return _scalar(scalar)
        shown = " ".join(map(_scalar, value.data[:VALUES_SHOWN]))
        more = " …" if len(value.data) > VALUES_SHOWN else ""
        return f"[{shown}{more}]" + (f" {words.shape(value.shape)}" if more or len(value.shape) > 1 else "")


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    return f"{value:.4g}" if "float" in type(value).__name__ else str(value)
