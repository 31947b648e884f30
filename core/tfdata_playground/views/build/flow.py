"""The Build page's picture: a row for each stage, with its spec and its first elements."""

import math
from collections.abc import Container, Mapping

from markupsafe import Markup, escape

from tfdata_playground import words
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.engine.plain.specs import (
    MODEL,
    Form,
    Spec,
    StageInfo,
    TensorInfo,
    has_form,
    leaves,
    looks_like_image,
    spec_text,
)
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows, join
from tfdata_playground.views.blocks.palette import stage_colour
from tfdata_playground.views.build import verdict
from tfdata_playground.views.build.elements import VALUES_SHOWN, ElementPainter
from tfdata_playground.views.build.request import Preview, StageSample

VOCABULARY_SHOWN = 1_000
LONGEST_TOKENS = 512
SIGNALS: tuple[Form, ...] = ("line", "sound", "spectrogram")


def flow_html(
    preview: Preview, flows: Mapping[str, Flow], differing: Container[str] = (), clickable: bool = True
) -> Markup:
    by_key = {stage.key: stage for stage in preview.stages}
    rows = []
    for stage in preview.stages:
        before = by_key.get(stage.inputs[0]) if stage.inputs else None
        flow = flows.get(stage.inputs[0] if stage.key == MODEL else stage.key)
        rows.append(_row(stage, before, preview, flow, stage.key in differing, clickable))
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
    stage: StageInfo,
    before: StageInfo | None,
    preview: Preview,
    flow: Flow | None,
    differs: bool,
    clickable: bool,
) -> Markup:
    sample = preview.samples.get(stage.key)
    cells = [_about(stage, before, sample, {each.key: each.name for each in preview.stages})]
    if sample is None:
        cells.append(Markup('<div></div><div class="elements"><small>no result</small></div>'))
    else:
        painter = ElementPainter(stage, flow, preview.follow, {s.key: s.vocabulary for s in preview.stages})
        cells += [
            _followed(stage, preview, painter),
            _first_elements(sample, painter, _other_form(stage, sample) if clickable else NO_HTML),
        ]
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


def _first_elements(sample: StageSample, painter: ElementPainter, button: Markup) -> Markup:
    elements = painter.elements(sample.elements) or Markup("<small>nothing comes out</small>")
    more = NO_HTML if sample.count == len(sample.elements) else Markup("<small>…</small>")
    return fill(Markup('<div class="elements">{}{}{}</div>'), button, elements, more)


def _other_form(stage: StageInfo, sample: StageSample) -> Markup:
    """A button that draws the row in the next form that fits. Photos and short rows of numbers have none."""
    values = [
        value
        for element in sample.elements[:1]
        for example in element.examples[:1]
        for value in example.values
    ]
    value = max(values, key=lambda value: math.prod(value.shape), default=None)
    if value is None or (math.prod(value.shape) <= VALUES_SHOWN and not value.form):
        return NO_HTML
    is_picture = looks_like_image(value.shape, value.dtype)
    signals = [form for form in SIGNALS if has_form(value.shape, value.dtype, form)]
    if not signals or ("float" not in value.dtype and not value.form and value.shape[0] <= LONGEST_TOKENS):
        return NO_HTML
    forms = [*(["picture"] if is_picture else []), *signals, "numbers"]
    now = value.form or ("picture" if value.is_image else "numbers")
    then = forms[(forms.index(now) + 1) % len(forms)]
    template = Markup('<button class="drawn-as" data-choose="{} {}" title="Draw this row as: {}">{}</button>')
    return fill(template, then, stage.key, then, now)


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


def _followed(stage: StageInfo, preview: Preview, painter: ElementPainter) -> Markup:
    sample = preview.samples[stage.key]
    if sample.followed is None:
        fate = verdict.fate(preview, stage.key)
        return fill(Markup('<div class="trail lost"><small>{}</small></div>'), fate)
    position, example = sample.followed
    place = f"in batch {position + 1:,}" if stage.batch_dims else words.ordinal(position)
    return fill(
        Markup('<div class="trail">{}{}<small>{}</small></div>'),
        painter.example(example),
        painter.player(example),
        place,
    )
