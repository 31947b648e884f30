"""A preview, or the first whole elements, as blocks and as data."""

import contextlib
import json
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.engine.plain.specs import StageInfo, spec_text
from tfdata_playground.subject import LiveSubject, Subject
from tfdata_playground.views.blocks import Block, Code, Headline, Method, Note, Picture, Table
from tfdata_playground.views.build import verdict
from tfdata_playground.views.build.flow import flow_html
from tfdata_playground.views.build.request import Preview

MOST_VALUES = 64


def preview_blocks(
    preview: Preview,
    subject: Subject,
    findings: Sequence[Finding] = (),
    differing: Container[str] = (),
    clickable: bool = True,
) -> list[Block]:
    html = flow_html(preview, subject.flows, differing, clickable and not isinstance(subject, LiveSubject))
    return [
        Headline.of(verdict.headline(preview, findings)),
        Picture("flow", html, [_stage_table(preview.stages)]),
        Method(*verdict.method(preview)),
    ]


def elements_blocks(stages: Sequence[StageInfo], elements: list[Any], notes: Sequence[str]) -> list[Block]:
    lines = [words.shorten(_element_text(element), 300) for element in elements]
    return [_stage_table(stages), Code("\n".join(lines) or "No elements.", "json"), Note(*notes)]


def elements_data(stages: Sequence[StageInfo], elements: list[Any], notes: Sequence[str]) -> dict[str, Any]:
    described = [
        {
            "name": stage.name,
            "line": stage.line,
            "spec": spec_text(stage.spec),
            "cardinality": stage.cardinality,
            "file": stage.spot and stage.spot.file,
        }
        for stage in stages
    ]
    return {"stages": described, "elements": elements, "notes": list(notes)}


def _stage_table(stages: Sequence[StageInfo]) -> Table:
    spots = [stage.spot for stage in stages if stage.spot]
    plain = len({spot.file for spot in spots}) < 2 and not any(spot.cell for spot in spots)
    rows = [
        (s.name, str(s.line or "") if plain else verdict.where(s), spec_text(s.spec), verdict.cardinality(s))
        for s in stages
    ]
    return Table(("Stage", "Line", "Element spec", "Cardinality"), rows)


def _element_text(element: Any) -> str:
    """As JSON, but a large array of numbers, such as a picture, as its shape and range."""
    if isinstance(element, dict):
        return (
            "{"
            + ", ".join(
                f"{json.dumps(key, ensure_ascii=False)}: {_element_text(item)}"
                for key, item in element.items()
            )
            + "}"
        )
    if not isinstance(element, list):
        return json.dumps(element, ensure_ascii=False)
    with contextlib.suppress(ValueError):  # its parts differ in shape
        array = np.array(element)
        if array.size > MOST_VALUES and array.dtype.kind in "biuf":
            return f"<{words.shape(array.shape)}, {words.number(array.min())} to {words.number(array.max())}>"
    return "[" + ", ".join(map(_element_text, element)) + "]"
