"""A preview as blocks: a row for each stage, with its spec and its first elements."""

import contextlib
import json
from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup, escape
from rich.console import Group
from rich.text import Text

from tfdata_playground import words
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.engine.plain.specs import MODEL, Spec, StageInfo, TensorInfo, leaves, spec_text
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows, join
from tfdata_playground.views.blocks.palette import stage_colour
from tfdata_playground.views.blocks.terminal import Report, text_table
from tfdata_playground.views.build import verdict
from tfdata_playground.views.build.elements import ElementPainter
from tfdata_playground.views.build.request import Preview, StageSample

MOST_VALUES = 64


def run_report(stages: Sequence[StageInfo], elements: list[Any], notes: Sequence[str] = ()) -> Report:
    data = {
        "stages": [
            {
                "name": s.name,
                "line": s.line,
                "spec": spec_text(s.spec),
                "cardinality": s.cardinality,
                "file": s.spot and s.spot.file,
            }
            for s in stages
        ],
        "elements": elements,
        "notes": list(notes),
    }
    files = {s.spot.file for s in stages if s.spot}
    plain = len(files) < 2 and not any(s.spot and s.spot.cell for s in stages)
    rows = [
        (
            s.name,
            str(s.line or "") if plain else verdict.where(s),
            spec_text(s.spec),
            verdict.cardinality(s),
        )
        for s in stages
    ]
    lines = [Text(words.shorten(_element_text(element), 300)) for element in elements]
    table = text_table(("Stage", "Line", "Element spec", "Cardinality"), rows)
    return data, Group(
        table,
        Text(),
        *(lines or [Text("No elements.")]),
        *(Text(f"\n{words.printable(note)}") for note in notes),
    )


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


VOCABULARY_SHOWN = 1_000


def flow_html(
    preview: Preview, flows: Mapping[str, Flow], differing: Container[str] = (), clickable: bool = True
) -> Markup:
    by_key = {stage.key: stage for stage in preview.stages}
    rows = []
    for stage in preview.stages:
        before = by_key.get(stage.inputs[0]) if stage.inputs else None
        flow = flows.get(stage.inputs[0] if stage.key == MODEL else stage.key)
        rows.append(_row(stage, before, preview, flow, differs=stage.key in differing))
    start = Markup(
        '<div class="flow"><div class="row head"><span>After each stage</span><span>One element, followed</span>'
        "<span>First elements{}</span></div>"
    ).format(". Click one to follow it." if clickable else "")
    return join([start, *rows, Markup("</div>")])


def marked_spec(spec: Spec, before: Spec | None) -> Markup:
    """The spec, with each tensor that is new or different marked."""
    earlier = dict(leaves(spec if before is None else before))

    def marked(part: Spec, path: tuple[str, ...]) -> Markup:
        if isinstance(part, TensorInfo):
            if earlier.get(path) == part:
                return escape(part)
            return fill(Markup("<mark>{}</mark>"), str(part))
        if isinstance(part, dict):
            entries = [fill(Markup("{}: {}"), key, marked(item, (*path, key))) for key, item in part.items()]
            return "{" + join(entries, ", ") + "}"
        items = [marked(item, (*path, str(number))) for number, item in enumerate(part)]
        return "(" + join(items, ", ") + ")"

    return marked(spec, ())


def _row(
    stage: StageInfo, before: StageInfo | None, preview: Preview, flow: Flow | None, differs: bool
) -> Markup:
    sample = preview.samples.get(stage.key)
    cells = [_about(stage, before, sample, {each.key: each.name for each in preview.stages})]
    if sample is None:
        cells.append(Markup('<div></div><div class="elements"><small>no result</small></div>'))
    else:
        painter = ElementPainter(stage, flow, preview.follow, {s.key: s.vocabulary for s in preview.stages})
        cells += [_followed(stage, sample, painter), _first_elements(sample, painter)]
        if stage.vocabulary:
            cells.append(_vocabulary(stage, sample))
    return fill(
        Markup('<div class="{}" data-stage="{}" style="--stage: {}">{}</div>'),
        "row"
        + (" differs" if differs else "")
        + (" inside" if stage.inside else "")
        + (" skipped" if sample and sample.skipped else ""),
        stage.key,
        stage_colour(stage.name),
        join(cells),
    )


def _about(
    stage: StageInfo, before: StageInfo | None, sample: StageSample | None, readers: Mapping[str, str]
) -> Markup:
    reader = f"inside {readers[stage.inside]}" if stage.inside else ""
    facts = [
        reader,
        verdict.cardinality(stage, sample.count if sample else None),
        verdict.bytes_each(sample) if sample else "",
    ]
    stamp = NO_HTML
    if sample and sample.skipped:
        facts = ["skipped: the cache has its results"]
    elif sample and sample.same_order:
        stamp = Markup('<span class="stamp">same order</span> ')
    return Markup(
        '<div class="about"><div title="{summary}"><b>{name}</b> {stamp}<small>{summary}</small></div>'
        '<code title="{plain_spec}">{spec}</code></div>'
    ).format(
        summary=" · ".join(filter(None, facts)),
        name=stage.name,
        stamp=stamp,
        plain_spec=spec_text(stage.spec),
        spec=marked_spec(stage.spec, before.spec if before else None),
    )


def _first_elements(sample: StageSample, painter: ElementPainter) -> Markup:
    elements = painter.elements(sample.elements) or Markup("<small>nothing comes out</small>")
    more = NO_HTML if sample.count == len(sample.elements) else Markup("<small>…</small>")
    return fill(Markup('<div class="elements">{}{}</div>'), elements, more)


def _vocabulary(stage: StageInfo, sample: StageSample) -> Markup:
    listed = [
        (number, word or "(padding)") for number, word in enumerate(stage.vocabulary[:VOCABULARY_SHOWN])
    ]
    tokens = fill_rows(Markup('<span class="token">{}:{}</span>'), listed, separator=" ")
    hidden = len(stage.vocabulary) - VOCABULARY_SHOWN
    rest = f" and {hidden:,} more" if hidden > 0 else ""
    return Markup('<details class="vocabulary"><summary>{}</summary><code>{}{}</code></details>').format(
        verdict.vocabulary(stage, sample), tokens, rest
    )


def _followed(stage: StageInfo, sample: StageSample, painter: ElementPainter) -> Markup:
    if sample.followed is None:
        fate = "dropped here" if sample.dropped else "not seen"
        return fill(Markup('<div class="trail lost"><small>{}</small></div>'), fate)
    position, example = sample.followed
    place = f"in batch {position + 1:,}" if stage.batch_dims else words.ordinal(position)
    return fill(Markup('<div class="trail">{}<small>{}</small></div>'), painter.example(example), place)
