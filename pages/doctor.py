"""Doctor: what is wrong with the chain, the evidence, the fix, and what the mistake costs."""

from functools import partial

import streamlit as st

from pages.widgets import controls, costs, drawing, repair, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from pages.widgets.state.visitor import Visitor
from tfdata_playground.doctor.findings import Diagnosis, Finding
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.doctor import verdict
from tfdata_playground.views.doctor.figure import diagnosis_blocks
from tfdata_playground.views.doctor.request import PAGE, DoctorSettings
from tfdata_playground.views.settings import Ignoring
from tfdata_playground.workspace.answers import Answer, Side
from tfdata_playground.workspace.commands import Look, Open, look

MISTAKES = ("Photos: augment, then cache", "Photos: a split that leaks", "Photos: shuffle, then cache")


def ask(asker: Asker) -> Draw:
    return _ask_findings(asker) if asker.tab(PAGE) == "Findings" else costs.ask(asker)


def _ask_findings(asker: Asker) -> Draw:
    cancelled = asker.cancelled(asker.diagnosis)
    answers = [asker.about(side, asker.diagnosis_of(side), start=not cancelled) for side in asker.sides]
    shown, draw_repair = answers[-1].shown, None
    findings = shown.result.findings if shown and not shown.stale else []
    if any(RULES[finding.rule].ordering for finding in findings) and not (
        asker.lesson or asker.diagnosis.shards
    ):
        draw_repair = repair.ask(asker, start=not cancelled)
    return partial(_draw_findings, answers, cancelled, draw_repair)


def _draw_findings(
    answers: list[Answer[Diagnosis]], cancelled: bool, draw_repair: Draw | None, screen: Screen
) -> None:
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
        if shown := answer.shown:
            blocks = diagnosis_blocks(shown.result, partial(verdict.place_in, shown.subject))
            among = partial(_among_findings, screen, answer.side, shown, draw_repair)
            drawing.draw(blocks, answer.side.name, shown.stale, controls=among)
        elif not answer.failure:
            text.headline("The check was cancelled." if cancelled else "Running the experiments…")
    _controls(screen, answers[-1].request)


def invitation(shown: Shown[Diagnosis]) -> str:
    """Above the landing chain's faulty variants. Only its own check, whole and clean, may vouch for it."""
    diagnosis = shown.result
    if shown.stale or diagnosis.findings or diagnosis.not_checked or diagnosis.ignored:
        return "Try a chain that is in the wrong order:"
    return "This chain is in the right order. Try one that is not:"


def _among_findings(
    screen: Screen, side: Side, shown: Shown[Diagnosis], draw_repair: Draw | None, name: str
) -> None:
    if side is not screen.current:
        return
    is_landing = isinstance(side.subject, DocumentSubject) and side.subject.pipeline == LANDING
    if name == "repair" and draw_repair:
        draw_repair(screen)
    elif name == "examples" and is_landing and not screen.comparing:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(invitation(shown), width="content")
            for mistake in MISTAKES:
                controls.button(mistake.removeprefix("Photos: ").capitalize(), Open(PRESETS[mistake]))
    elif name.isdecimal() and not shown.stale:
        _actions(screen, shown.result.findings[int(name)], int(name))


def _actions(screen: Screen, finding: Finding, number: int) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        if finding.fix.changes:
            screen.offer_changes("Apply the fix", finding.fix.changes, about=str(number))
        ignore = partial(_ignoring, screen.visitor, finding.rule)
        controls.button("Ignore this rule", ignore, meaning=(finding.rule, number), type="tertiary")


def _ignoring(visitor: Visitor, rule: str, ignored: bool = True) -> Look:
    others = [each for each in Ignoring.of(visitor.history.desk.view).ignore if each != rule]
    return look(ignore=[*others, rule] if ignored and rule else others)


def _controls(screen: Screen, work: object) -> None:
    view = DoctorSettings.of(screen.view)
    ignored = [rule for rule in dict.fromkeys(view.ignore) if rule in RULES]
    with st.container(key="settings", horizontal=True, vertical_alignment="center", gap="xsmall"):
        runs.cancel_or_run_again(screen, work)
        rules = {"": "Ignore a rule…"} | {rule: rule for rule in RULES if rule not in ignored}
        controls.choice(
            "Ignore a rule", "", rules, partial(_ignoring, screen.visitor), labelled=False, width=220
        )
        for rule in ignored:
            check = partial(_ignoring, screen.visitor, rule, ignored=False)
            controls.button(rule, check, icon=":material/close:", help="Check this rule again.")
        if ignored:
            controls.button("Clear all", look(ignore=()), type="tertiary")
        if view.workers and view.workers > 1:
            label, alone = f"On {view.workers} workers", look(workers=None)
            controls.button(label, alone, icon=":material/close:", help="As set on Replicas. Check for one.")
        controls.settings(view, but=() if len(screen.current.subject.outputs) > 1 else ("shards",))
