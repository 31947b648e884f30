"""A page of the app as HTML, from the same requests and the same blocks, without its controls."""

from collections.abc import Container, Sequence
from functools import partial
from typing import Any

from markupsafe import Markup

from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons import measures
from tfdata_playground.lessons.course import guide
from tfdata_playground.lessons.figure import guide_html
from tfdata_playground.lessons.rehearsal import VIEWS
from tfdata_playground.playable.runs import Runs
from tfdata_playground.subject.base import Shown
from tfdata_playground.tfrecord.framing import FOOTER, HEADER
from tfdata_playground.tfrecord.wire import pieces
from tfdata_playground.views.blocks import Block, Code, Headline, Note, Picture
from tfdata_playground.views.blocks.html import as_html, columns_html
from tfdata_playground.views.blocks.markup import join
from tfdata_playground.views.build.epoch import FindWindows
from tfdata_playground.views.build.epoch_figure import epoch_blocks, series_blocks
from tfdata_playground.views.build.figure import preview_blocks
from tfdata_playground.views.build.request import BuildSettings
from tfdata_playground.views.doctor import verdict as doctor
from tfdata_playground.views.doctor.curves import training_blocks
from tfdata_playground.views.doctor.figure import diagnosis_blocks
from tfdata_playground.views.images import figure as images
from tfdata_playground.views.images.request import draw_check
from tfdata_playground.views.images.verdict import DrawCheck
from tfdata_playground.views.links import PAGES, View
from tfdata_playground.views.orders.figure import survey_blocks
from tfdata_playground.views.records import figure as records
from tfdata_playground.views.records.example_builder import example_source
from tfdata_playground.views.records.hexview import hex_html
from tfdata_playground.views.records.verdict import example_size
from tfdata_playground.views.replicas import figure as replicas
from tfdata_playground.views.shuffle import figure as shuffle
from tfdata_playground.views.shuffle.request import ShuffleSettings
from tfdata_playground.views.timeline import figure as timeline
from tfdata_playground.views.timeline.windows import axis_seconds
from tfdata_playground.workspace import differences
from tfdata_playground.workspace.answers import Answer, Side

HEIGHT = 380
ONLY_LIVE = ("Strength", "What if", "Tune", "Parse")
"""These tabs are forms. The page's first tab stands in for them."""


def ask(runs: Runs, page: str, sides: Sequence[Side], view: View) -> list[Answer[Any]]:
    """A page that is not about the chain still gets a preview, for the cards."""
    make = VIEWS.get((page, view.tab)) or VIEWS.get((page, "")) or measures.preview
    answers = []
    for side in sides:
        request = (measures.preview if side.subject.problem else make)(side.subject, runs.conditions(view))
        assert isinstance(request, Probe)
        answers.append(runs.answer(side, request, partial=make is measures.preview and page == "Build"))
    return answers


def drawn(
    runs: Runs, page: str, answers: Sequence[Answer[Any]], view: View, axis: float | None = None
) -> Markup:
    """`axis` is the Timeline's, where several states are to share one."""
    tab = PAGES[page].open_tab(view.tab)
    notes = [Note(f"The tab {tab} needs the app. This is the page's first.")] if tab in ONLY_LIVE else []
    if whole := _for_the_whole_page(runs, page, tab, answers, view):
        return as_html([*notes, *whole])
    differing = differences.between(*answers) if len(answers) > 1 else (set[str](),)
    columns = []
    for answer, marked in zip(answers, differing, strict=True):
        blocks: list[Block] = [differences.heading(answer.side, marked)] if len(answers) > 1 else []
        blocks += failure(answer)
        if page == "Timeline" and answer.shown:
            blocks += _timeline(answer.shown, tab, axis or shared_axis(answers), compact=len(answers) > 1)
        elif answer.shown:
            other = next((each.shown for each in answers if each is not answer), None)
            blocks += _for_one_side(runs, page, tab, answer, other, view, marked)
        columns.append(as_html(blocks))
    is_beside = len(columns) > 1 and (page, tab) != ("Timeline", "Overlap")
    return as_html(notes) + (columns_html(columns) if is_beside else join(columns))


def failure(answer: Answer[Any]) -> list[Block]:
    subject = answer.side.subject
    return [Headline(subject.locate(answer.failure, answer.stages), "error")] if answer.failure else []


def shared_axis(answers: Sequence[Answer[Any]]) -> float | None:
    timed = [each.shown.result for each in answers if each.shown and not each.shown.result.stepless]
    return axis_seconds(timed, None) if timed else None


def _for_the_whole_page(
    runs: Runs, page: str, tab: str, answers: Sequence[Answer[Any]], view: View
) -> list[Block]:
    if page == "Lessons":
        return [Picture("guide", guide_html(guide()))]
    if tab == "Size it":
        return shuffle.sizing_blocks(ShuffleSettings.of(view).stored)
    if tab == "What it costs" and not any(answer.failure for answer in answers):
        return training_blocks({each.side.name: each.shown.result for each in answers if each.shown}, HEIGHT)
    if page != "TFRecord" or tab == "Write":
        return []
    given, subject = runs.conditions(view), answers[-1].side.subject
    try:
        if tab == "Build an Example":
            framed = runs.result(measures.typed_example(subject, given))
            bytes_ = Picture("hex", hex_html(pieces(framed[HEADER:-FOOTER]), given.records.framing))
            return [Headline(example_size(framed)), bytes_, Code(example_source(given.records.rows))]
        found = runs.result(measures.checked_files(subject, given))
    except PlaygroundError as error:
        return [Headline(str(error), "error")]
    return records.damage_blocks(found) if tab == "Damage" else records.inside_blocks(found, None)


def _for_one_side(
    runs: Runs,
    page: str,
    tab: str,
    answer: Answer[Any],
    other: Shown[Any] | None,
    view: View,
    marked: Container[str],
) -> list[Block]:
    assert answer.shown is not None
    result, subject = answer.shown.result, answer.side.subject
    match page, tab:
        case "Build", "Whole epoch":
            return epoch_blocks(answer.shown, BuildSettings.of(view).data_size)
        case "Build", _:
            blocks = preview_blocks(result, subject, (), marked, clickable=False)
            if FindWindows.applies(answer.stages) and not answer.failure:
                windows = runs.job(FindWindows.of(subject))
                if windows.result and not windows.failure:
                    blocks += series_blocks(windows.result)
            return blocks[1:2] if answer.failure else blocks
        case "Orders", _:
            return survey_blocks(result, result.judged[0].stages, result.judged[0], None)
        case "Shuffle", "Watch":
            return shuffle.buffer_blocks(result, subject.classes)
        case "Shuffle", _:
            return shuffle.order_blocks(result, subject.classes, HEIGHT, as_measures=tab == "Quality")
        case "Images", _:
            return _images(runs, tab, answer.shown, other, view)
        case "Replicas", "Each GPU":
            return replicas.deal_blocks(result, subject.classes, HEIGHT)
        case "Replicas", _:
            return replicas.resume_blocks(result, subject.classes)
        case "Doctor", "Findings":
            return diagnosis_blocks(result, partial(doctor.place_in, subject))
        case "TFRecord", _:
            return records.written_blocks(result, subject.classes)
    return []


def _images(runs: Runs, tab: str, shown: Shown[Any], other: Shown[Any] | None, view: View) -> list[Block]:
    if reason := images.why_no_pictures(shown):
        return [Headline(reason)]
    check: DrawCheck = None
    if tab != "Variations" and (request := draw_check(shown.subject, shown.stages, runs.limits)):
        job = runs.job(request)
        check = "failed" if job.failure else job.result
    return images.tab_blocks(tab, shown, other, check, view)


def _timeline(shown: Shown[Any], tab: str, axis: float | None, compact: bool) -> list[Block]:
    result = shown.result
    if result.stepless or axis is None:
        return timeline.stepless_blocks(result)
    if tab == "Detail":
        verdict = timeline.cause_blocks(result, shown.subject.simulated, Headline)
        return [*verdict, *timeline.detail_blocks(result, HEIGHT)]
    cause, figures = timeline.cause_blocks(result, shown.subject.simulated)
    return [*timeline.overlap_blocks(result, axis, None, compact), cause, *([] if compact else [figures])]
