"""Doctor: what is wrong with the chain, the evidence, the fix, and what the mistake costs."""

import streamlit as st

from pages.widgets import costs, text
from pages.widgets.components import picture
from pages.widgets.controls import bound
from pages.widgets.screen import Screen, Shown
from tfdata_playground import words
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.figures.findings import finding_html, rules_html
from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.results import doctor_report
from tfdata_playground.results.findings import Diagnosis, Finding
from tfdata_playground.sides import BuiltSide, Side

MISTAKES = ("Photos: augment, then cache", "Photos: a split that leaks", "Photos: shuffle, then cache")


def show(screen: Screen) -> None:
    name, tab = screen.tabs(("Findings", "What it costs"))
    with tab, st.container(gap="xsmall"):
        (_findings if name == "Findings" else costs.draw)(screen)


def _findings(screen: Screen) -> None:
    screen.shows_findings = True
    cancelled = screen.cancelled(screen.diagnosis)
    for side in screen.columns():
        with st.container(gap="xsmall"):
            request = side.diagnose(screen.view, screen.scheduler.limits)
            shown = screen.show(side, request, run=not cancelled, usable=doctor_report.so_far)
            if shown:
                _diagnosis(screen, shown, side)
            elif not side.failure:
                text.headline("The check was cancelled." if cancelled else "Running the experiments…")
    _controls(screen)


def _diagnosis(screen: Screen, shown: Shown[Diagnosis], side: Side) -> None:
    diagnosis = shown.result
    text.verdict((doctor_report.headline(diagnosis), not diagnosis.ok), shown.stale)
    for number, finding in enumerate(diagnosis.findings):
        with st.container(border=True, gap="xsmall"):
            picture(
                finding_html(finding, _place(finding, shown.side)), f"finding{number}{side.name}", shown.stale
            )
            if side is screen.current and not shown.stale:
                _actions(screen, finding, number)
    if isinstance(side, BuiltSide) and side.pipeline == LANDING and not screen.comparing:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown("This chain is in the right order. Try one that is not:", width="content")
            for name in MISTAKES:
                st.button(
                    name.removeprefix("Photos: ").capitalize(),
                    on_click=screen.visitor.open,
                    args=(PRESETS[name],),
                )
    picture(rules_html(diagnosis), f"rules{side.name}", shown.stale)
    notes = [f"Measured on the CPU, in {words.duration(diagnosis.seconds)}.", *diagnosis.sampling]
    text.note(" ".join(notes + doctor_report.not_checked(diagnosis)))


def _place(finding: Finding, side: Side) -> str:
    if isinstance(side, BuiltSide):
        return naming.stage_place(finding.stage, side.pipeline, side.output)
    return doctor_report.place(finding)


def _actions(screen: Screen, finding: Finding, number: int) -> None:
    visitor = screen.visitor
    with st.container(horizontal=True, gap="xsmall"):
        if finding.fix.changes:
            st.button(
                "Apply the fix",
                key=f"fix {number}",
                type="primary",
                on_click=visitor.change,
                args=finding.fix.changes,
            )
        ignore = {"ignore": (*screen.view.ignore, finding.rule)}
        st.button(
            "Ignore this rule", key=f"ignore {number}", type="tertiary", on_click=visitor.look, kwargs=ignore
        )


def _controls(screen: Screen) -> None:
    view, look = screen.view, screen.visitor.look
    with st.container(key="settings", horizontal=True, vertical_alignment="center"):
        screen.cancel_or_run_again(screen.diagnosis)
        ignored = bound(
            "ignore", [rule for rule in view.ignore if rule in RULES], lambda rules: look(ignore=rules)
        )
        st.multiselect(
            "Ignored rules",
            list(RULES),
            placeholder="Rules to ignore",
            label_visibility="collapsed",
            **ignored,
        )
        if len(screen.current.outputs) > 1:
            st.toggle(
                "The outputs are workers' shards",
                help="Otherwise the first is the training data, and the others are for evaluation.",
                **bound("shards", view.shards, lambda value: look(shards=value)),
            )
