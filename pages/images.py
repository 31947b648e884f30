"""Images: pictures by stage, whole batches, one picture's versions, and an augmentation's strength."""

from functools import partial
from typing import Any

from pages.widgets import controls, drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.drawing import following
from pages.widgets.images import dials, strength
from pages.widgets.screen import Draw, Screen
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.views.blocks import Block, Note
from tfdata_playground.views.images import figure
from tfdata_playground.views.images.request import (
    PAGE,
    WatchBatches,
    WatchPictures,
    WatchVariations,
    draw_check,
)
from tfdata_playground.views.images.verdict import (
    DrawCheck,
)
from tfdata_playground.workspace.answers import Answer, Reply, Side
from tfdata_playground.workspace.commands import Command, Open

BY_STAGE, BATCH, VARIATIONS, STRENGTH = PAGE.tabs
Checks = dict[str, DrawCheck]
"""By side."""


def ask(asker: Asker) -> Draw:
    tab = asker.tab(PAGE)
    sides = [asker.current] if tab == STRENGTH else asker.sides
    answers = [asker.about(side, _request(asker, side, tab)) for side in sides]
    shown = answers[-1].shown
    sweep = strength.ask(asker, shown) if tab == STRENGTH and shown and not answers[-1].failure else None
    checks: Checks = {}
    for answer in answers if tab in (BY_STAGE, BATCH) else ():
        if request := draw_check(answer.side.subject, answer.stages, asker.limits):
            reply = Reply(request, running=True) if "running" in checks.values() else asker.aside(request)
            checks[answer.side.name] = "running" if reply.running else reply.result or "failed"
    return partial(_draw, tab, answers, checks, sweep)


def _request(asker: Asker, side: Side, tab: str) -> Probe[Any]:
    if tab == BATCH:
        return WatchBatches.of(side.subject, asker.view)
    if tab == BY_STAGE:
        return WatchPictures.of(side.subject, asker.view)
    return WatchVariations.of(side.subject, asker.view, figure.DRAWS if tab == STRENGTH else 0)


def _draw(
    tab: str, answers: list[Answer[Any]], checks: Checks, sweep: strength.Sweep | None, screen: Screen
) -> None:
    method: Block = Note()
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
        shown, name = answer.shown, answer.side.name
        if shown is None:
            continue
        if reason := figure.why_no_pictures(shown):
            text.headline(reason, stale=shown.stale)
            if answer.side is screen.current and not figure.has_images(shown):
                controls.button("Open the photo chain", Open(LANDING), type="primary")
        elif tab == STRENGTH:
            method = strength.draw(screen, shown, sweep, _choose)
        else:
            other = next((each.shown for each in answers if each is not answer), None)
            *blocks, method = figure.tab_blocks(tab, shown, other, checks.get(name), screen.view)
            drawing.draw(blocks, name, shown.stale, _choose)
    dials.draw(screen, answers[-1].shown)
    drawing.draw([method])


def _choose(chosen: str) -> Command | None:
    kind, _, number = chosen.partition(" ")
    return following(number, tab=VARIATIONS) if kind == "picture" else None
