"""Doctor: what is wrong with the chain, the evidence, the fix, and what the mistake costs."""

import itertools
from functools import partial

import streamlit as st

from pages.widgets import controls, costs, repair, runs, text
from pages.widgets.asking.answers import Answer, Shown, Side
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.screen import Draw, Screen
from pages.widgets.state.visitor import Visitor
from tfdata_playground import words
from tfdata_playground.doctor.findings import Diagnosis, Finding
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.subject import DocumentSubject, Editable
from tfdata_playground.views import tabs
from tfdata_playground.views.doctor import verdict
from tfdata_playground.views.doctor.figure import finding_html, rules_html
from tfdata_playground.workspace.commands import Look, Open, look

MISTAKES = ("Photos: augment, then cache", "Photos: a split that leaks", "Photos: shuffle, then cache")
TABS = tabs.TABS["Doctor"]


def ask(asker: Asker) -> Draw:
    draw_tab = _ask_findings(asker) if asker.tab(TABS) == "Findings" else costs.ask(asker)
    return partial(_draw, draw_tab)


def _ask_findings(asker: Asker) -> Draw:
    cancelled = asker.cancelled(asker.diagnosis)
    answers = [
        asker.about(side, asker.diagnosis_of(side), start=not cancelled, usable=verdict.so_far)
        for side in asker.sides
    ]
    shown, draw_repair = answers[-1].shown, None
    findings = shown.result.findings if shown and not shown.stale else []
    if any(RULES[finding.rule].ordering for finding in findings) and not (asker.lesson or asker.view.shards):
        draw_repair = repair.ask(asker, start=not cancelled)
    return partial(_draw_findings, answers, cancelled, draw_repair)


def _draw(draw_tab: Draw, screen: Screen) -> None:
    with screen.tabs(TABS), st.container(gap="xsmall"):
        draw_tab(screen)


def _draw_findings(
    answers: list[Answer[Diagnosis]], cancelled: bool, draw_repair: Draw | None, screen: Screen
) -> None:
    for answer in screen.columns(answers):
        with st.container(gap="xsmall"):
            runs.side_failure(screen, answer)
            if answer.shown:
                _diagnosis(
                    screen, answer.shown, answer.side, draw_repair if answer.side is screen.current else None
                )
            elif not answer.failure:
                text.headline("The check was cancelled." if cancelled else "Running the experiments…")
    _controls(screen, answers[-1].request)


def invitation(shown: Shown[Diagnosis]) -> str:
    """Above the landing chain's faulty variants. Only its own check, whole and clean, may vouch for it."""
    diagnosis = shown.result
    if shown.stale or diagnosis.findings or diagnosis.not_checked or diagnosis.ignored:
        return "Try a chain that is in the wrong order:"
    return "This chain is in the right order. Try one that is not:"


def _diagnosis(screen: Screen, shown: Shown[Diagnosis], side: Side, draw_repair: Draw | None) -> None:
    diagnosis = shown.result
    text.verdict((verdict.headline(diagnosis), not diagnosis.ok or bool(diagnosis.not_checked)), shown.stale)
    if taken := verdict.intake(diagnosis):
        text.note(" ".join(taken))
    for sentence in verdict.not_checked(diagnosis):
        text.note(sentence)
    with st.container():  # it is always there, so that the findings keep their places when the repair comes
        if draw_repair:
            draw_repair(screen)
    numbers = itertools.count()
    for symptom, findings in verdict.by_symptom(diagnosis).items():
        st.markdown(f"**{symptom}**")
        for finding, number in zip(findings, numbers, strict=False):
            with st.container(border=True, gap="xsmall"):
                html = finding_html(finding, _place(finding, shown.subject))
                picture(html, f"finding{number}{side.name}", shown.stale)
                if side is screen.current and not shown.stale:
                    _actions(screen, finding, number)
    if (
        isinstance(side.subject, DocumentSubject)
        and side.subject.pipeline == LANDING
        and not screen.comparing
    ):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(invitation(shown), width="content")
            for name in MISTAKES:
                controls.button(name.removeprefix("Photos: ").capitalize(), Open(PRESETS[name]))
    picture(rules_html(diagnosis), f"rules{side.name}", shown.stale)
    notes = [
        f"Measured on the CPU, in {words.duration(diagnosis.seconds)}.",
        diagnosis.read,
        *diagnosis.sampling,
    ]
    text.note(" ".join(notes))


def _place(finding: Finding, subject: Editable) -> str:
    if isinstance(subject, DocumentSubject):
        return naming.stage_place(finding.stage, subject.pipeline, subject.output)
    return verdict.place(finding)


def _actions(screen: Screen, finding: Finding, number: int) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        if finding.fix.changes:
            screen.offer_changes("Apply the fix", finding.fix.changes, about=str(number))
        ignore = partial(_ignoring, screen.visitor, finding.rule)
        controls.button("Ignore this rule", ignore, meaning=(finding.rule, number), type="tertiary")


def _ignoring(visitor: Visitor, rule: str, ignored: bool = True) -> Look:
    others = [each for each in visitor.history.desk.view.ignore if each != rule]
    return look(ignore=[*others, rule] if ignored and rule else others)


def _controls(screen: Screen, work: object) -> None:
    view = screen.view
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
        if len(screen.current.subject.outputs) > 1:
            controls.switch(
                "The outputs are workers' shards",
                view.shards,
                controls.setting("shards"),
                help="Otherwise the first is the training data, and the others are for evaluation.",
            )
