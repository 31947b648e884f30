"""The Build page's picture: a row for each stage, with its spec and its first elements."""

from collections.abc import Container, Mapping
from html import escape

from tfdata_playground import words
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.figures.elements import ElementPainter
from tfdata_playground.figures.palette import stage_colour
from tfdata_playground.reports import stage_summaries
from tfdata_playground.results.probes import Preview, StageSample
from tfdata_playground.results.specs import MODEL, Spec, StageInfo, TensorInfo, leaves, spec_text

VOCABULARY_SHOWN = 1_000


def flow_html(preview: Preview, flows: Mapping[str, Flow], differing: Container[str] = ()) -> str:
    by_key = {stage.key: stage for stage in preview.stages}
    rows = [
        _row(
            stage,
            by_key.get(next(iter(stage.inputs), "")),
            preview,
            flows.get(stage.inputs[0] if stage.key == MODEL else stage.key),
            stage.key in differing,
        )
        for stage in preview.stages
    ]
    head = (
        '<div class="row head"><span>After each stage</span><span>One element, followed</span>'
        "<span>First elements. Click one to follow it.</span></div>"
    )
    return f'<div class="flow">{head}{"".join(rows)}</div>'


def marked_spec(spec: Spec, before: Spec | None) -> str:
    """The spec, with each tensor that is new or different marked."""
    earlier = dict(leaves(before)) if before is not None else None

    def leaf(path: tuple[str, ...], info: TensorInfo) -> str:
        changed = earlier is not None and earlier.get(path) != info
        return f"<mark>{escape(str(info))}</mark>" if changed else escape(str(info))

    return spec_text(spec, leaf, escape)


def _row(
    stage: StageInfo, before: StageInfo | None, preview: Preview, flow: Flow | None, differs: bool
) -> str:
    sample = preview.samples.get(stage.key)
    facts = [
        stage_summaries.cardinality(stage, sample.count if sample else None),
        stage_summaries.bytes_each(sample) if sample else "",
    ]
    summary = " · ".join(filter(None, facts))
    spec = marked_spec(stage.spec, before.spec if before else None)
    about = (
        f'<div class="about"><div title="{summary}"><b>{escape(stage.name)}</b> <small>{summary}</small></div>'
        f'<code title="{escape(spec_text(stage.spec))}">{spec}</code></div>'
    )
    if sample is None:
        cells = '<div></div><div class="elements"><small>no result</small></div>'
    else:
        painter = ElementPainter(stage, flow, preview.follow, {s.key: s.vocabulary for s in preview.stages})
        elements = painter.elements(sample.elements) or "<small>nothing comes out</small>"
        more = "" if sample.count == len(sample.elements) else "<small>…</small>"
        cells = f'{_followed(stage, sample, painter)}<div class="elements">{elements}{more}</div>'
    if sample and stage.vocabulary:
        cells += _vocabulary(stage, sample)
    style = f"--stage: {stage_colour(stage.name)}"
    kind = "row differs" if differs else "row"
    return f'<div class="{kind}" data-stage="{escape(stage.key)}" style="{style}">{about}{cells}</div>'


def _vocabulary(stage: StageInfo, sample: StageSample) -> str:
    listed = enumerate(stage.vocabulary[:VOCABULARY_SHOWN])
    tokens = " ".join(
        f'<span class="token">{number}:{escape(word or "(padding)")}</span>' for number, word in listed
    )
    rest = f" and {len(stage.vocabulary) - VOCABULARY_SHOWN:,} more" * (
        len(stage.vocabulary) > VOCABULARY_SHOWN
    )
    summary = f"<summary>{escape(stage_summaries.vocabulary(stage, sample))}</summary>"
    return f'<details class="vocabulary">{summary}<code>{tokens}{rest}</code></details>'


def _followed(stage: StageInfo, sample: StageSample, painter: ElementPainter) -> str:
    if sample.followed is None:
        return (
            f'<div class="trail lost"><small>{"dropped here" if sample.dropped else "not seen"}</small></div>'
        )
    position, example = sample.followed
    place = f"in batch {position + 1:,}" if stage.batch_dims else words.ordinal(position)
    return f'<div class="trail">{painter.example(example)}<small>{place}</small></div>'
