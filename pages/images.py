"""Images: pictures by stage, whole batches, one picture's versions, and an augmentation's strength."""

from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import controls, runs, text
from pages.widgets.asking.answers import Answer, Reply, Shown, Side
from pages.widgets.asking.asker import Asker
from pages.widgets.components import following, picture
from pages.widgets.images import dials, strength
from pages.widgets.images.meaning import augmentation, legend, meaning_of
from pages.widgets.screen import Draw, Screen
from tfdata_playground import words
from tfdata_playground.doctor.findings import FULL_PASS, Diagnosis
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.engine.plain.specs import MODEL
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.views import tabs
from tfdata_playground.views.images.dials import moving_boxes
from tfdata_playground.views.images.grid import grid_html
from tfdata_playground.views.images.request import Batches, Pictures
from tfdata_playground.views.images.sheets import batches_html, variations_html
from tfdata_playground.views.images.verdict import (
    Verdict,
    batches_verdict,
    shared_draw,
    stages_verdict,
    variations_verdict,
    with_boxes_left_behind,
)
from tfdata_playground.workspace.commands import Command, Open

BY_STAGE, BATCH, VARIATIONS, STRENGTH = TABS = tabs.TABS["Images"]
SHARED_DRAW = "batch-shared-random"
Checks = dict[str, Reply[Diagnosis]]
"""By side: the Doctor's test of whether a batch shares one draw, where a stage augments batches."""


def ask(asker: Asker) -> Draw:
    tab = asker.tab(TABS)
    sides = [asker.current] if tab == STRENGTH else asker.sides
    answers = [asker.about(side, _request(asker, side, tab)) for side in sides]
    shown = answers[-1].shown
    sweep = strength.ask(asker, shown) if tab == STRENGTH and shown and not answers[-1].failure else None
    checks: Checks = {}
    for answer in answers if tab in (BY_STAGE, BATCH) else ():
        if any(stage.augments and stage.batch_dims and stage.key != MODEL for stage in answer.stages):
            request = answer.side.subject.diagnosis(asker.limits, ignore={*RULES, FULL_PASS} - {SHARED_DRAW})
            waiting = any(reply.running for reply in checks.values())
            checks[answer.side.name] = Reply(request, running=True) if waiting else asker.aside(request)
    return partial(_draw, tab, answers, checks, sweep)


def _request(asker: Asker, side: Side, tab: str) -> Probe[Any]:
    view, subject = asker.view, side.subject
    if tab == BY_STAGE:
        return subject.pictures(view.follow, view.redraws)
    if tab == BATCH:
        return subject.batches(view.redraws)
    if tab == VARIATIONS:
        return subject.variations(view.follow, view.redraws)
    return subject.variations(view.follow, view.redraws, strength.DRAWS)


def _draw(
    tab: str, answers: list[Answer[Any]], checks: Checks, sweep: strength.Sweep | None, screen: Screen
) -> None:
    with screen.tabs(TABS), st.container(gap="xsmall"):
        method = ""
        for answer in screen.columns(answers):
            with st.container(gap="xsmall"):
                runs.side_failure(screen, answer)
                shown, key = answer.shown, f"{tab} {answer.side.name}"
                if shown is None:
                    continue
                if not (shown.result.batches if tab == BATCH else shown.result.seen):
                    _no_pictures(screen, shown, answer.side)
                elif tab == STRENGTH:
                    strength.draw(screen, shown, sweep, key, _choose)
                    method = strength.method(screen, shown) if sweep else ""
                else:
                    other = next((each.shown for each in answers if each is not answer), None)
                    method = _pictures(screen, tab, shown, other, checks.get(answer.side.name), key)
        dials.draw(screen, answers[-1].shown)
        if method:
            text.note(method)


def _pictures(
    screen: Screen,
    tab: str,
    shown: Shown[Any],
    other: Shown[Any] | None,
    check: Reply[Diagnosis] | None,
    key: str,
) -> str:
    """It returns the note on how they were made."""
    result, meaning = shown.result, meaning_of(shown, screen.view)
    if tab == BATCH:
        verdict = batches_verdict(result, meaning.ranges, len(meaning.classes))
        html, how = batches_html(result, meaning), _how_batches(result)
    elif tab == VARIATIONS:
        verdict = variations_verdict(result, meaning.ranges, *augmentation(shown))
        html, how = variations_html(result, meaning), _how_variations(result)
    else:
        verdict = stages_verdict(result, meaning.ranges, *augmentation(shown))
        compared = other.result if other and other.result.seen else None
        html, how = grid_html(result, meaning, compared), _how_by_stage(result)
    left_behind = [node for node, moves in moving_boxes(shown.subject).items() if not moves]
    if stages := [stage for stage in shown.stages if stage.key in left_behind]:
        verdict = with_boxes_left_behind(verdict, stages)
    text.verdict(_with_check(verdict, check, shown), shown.stale)
    picture(html, key, shown.stale, _choose)
    return f"Measured on the CPU: {how} {legend(shown, screen.view)}"


def _with_check(verdict: Verdict, check: Reply[Diagnosis] | None, shown: Shown[Any]) -> Verdict:
    """Nothing reassuring is said before the check is over."""
    if check is None or shown.stale:
        return verdict
    earlier = f"{verdict[0]} " if verdict[1] else ""
    if check.running:
        return f"{earlier}Checking whether the pictures of a batch get their own draws…", verdict[1]
    if check.result is None:
        return f"{verdict[0]} Whether a batch shares one draw could not be checked.", verdict[1]
    sharing = {finding.stage for finding in check.result.findings}
    stage = next((stage for stage in shown.stages if stage.key in sharing), None)
    return (earlier + shared_draw(stage), True) if stage else verdict


def _how_by_stage(pictures: Pictures) -> str:
    among = (
        f"{len(pictures.ids)} of {words.count(pictures.total, 'picture')}"
        if pictures.total
        else "a few early pictures"
    )
    how = (
        "Only a sample went through the chain, to keep it quick."
        if pictures.sampled
        else "Whole epochs were run."
    )
    return f"{among}. {how}"


def _how_variations(pictures: Pictures) -> str:
    first = pictures.first_epoch
    return f"epochs {first + 1} to {first + pictures.epochs}. Only a sample went through the chain, to keep it quick."


def _how_batches(found: Batches) -> str:
    if found.epoch is None:
        return "an endless chain has no epochs, so Redraw goes on to later batches."
    return f"the start of epoch {found.epoch + 1}. {found.shortcut}".strip()


def _choose(chosen: str) -> Command | None:
    kind, _, number = chosen.partition(" ")
    return following(number, tab=VARIATIONS) if kind == "picture" else None


def _no_pictures(screen: Screen, shown: Shown[Any], side: Side) -> None:
    if shown.result.stages:
        text.headline("No picture reaches the end of this chain.", stale=shown.stale)
    elif any(flow.has("path") for flow in shown.subject.flows.values()):
        text.headline(
            "These are still file paths. Add a decode stage to see the pictures.", stale=shown.stale
        )
    else:
        text.headline("This chain holds no images.", stale=shown.stale)
        if side is screen.current:
            controls.button("Open the photo chain", Open(LANDING), type="primary")
