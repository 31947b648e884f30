"""Images: the same pictures by stage and by epoch."""

from functools import partial

import streamlit as st

from pages.widgets import runs, text
from pages.widgets.asking.answers import Answer, Shown, Side
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.screen import Draw, Screen
from tfdata_playground import words
from tfdata_playground.analysis.pictures import verdict
from tfdata_playground.figures.grid import grid_html
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.results.probes import Pictures
from tfdata_playground.results.specs import MODEL


def ask(asker: Asker) -> Draw:
    return partial(_draw, [asker.about(side, side.subject.pictures()) for side in asker.sides])


def _draw(answers: list[Answer[Pictures]], screen: Screen) -> None:
    for answer in screen.columns(answers):
        with st.container(gap="xsmall"):
            runs.side_failure(screen, answer)
            if answer.shown and answer.shown.result.seen:
                _grid(answer.shown, answer.side)
            elif answer.shown:
                _no_pictures(screen, answer.shown, answer.side)


def _grid(shown: Shown[Pictures], side: Side) -> None:
    pictures = shown.result
    stages = shown.stages
    ranges = {key: flow.image_range for key, flow in shown.subject.flows.items()}
    if stages and stages[-1].key == MODEL:
        ranges[MODEL] = ranges.get(stages[-1].inputs[0])
    random = [number for number, stage in enumerate(stages) if stage.augments]
    cached_after = bool(random) and any(stage.name == "cache" for stage in stages[random[-1] :])
    text.verdict(verdict(pictures, ranges, bool(random), cached_after), shown.stale)
    picture(grid_html(pictures, ranges, shown.subject.classes), f"grid{side.name}", shown.stale)
    among = (
        f"{len(pictures.ids)} of {words.count(pictures.total, 'picture')}"
        if pictures.total
        else "a few early pictures"
    )
    how = (
        "Only these went through the chain, to keep it quick."
        if pictures.sampled
        else "Whole epochs were run."
    )
    how += " Masks are drawn in colour." if any(shot.mask for shot in pictures.seen.values()) else ""
    text.note(f"Measured on the CPU: {among}, evenly spaced. {how} Magenta marks values out of range.")


def _no_pictures(screen: Screen, shown: Shown[Pictures], side: Side) -> None:
    if shown.result.stages:
        text.headline("No picture reaches the end of this chain.", stale=shown.stale)
    elif any(flow.has("path") for flow in shown.subject.flows.values()):
        text.headline(
            "These are still file paths. Add a decode stage to see the pictures.", stale=shown.stale
        )
    else:
        text.headline("This chain holds no images.", stale=shown.stale)
        if side is screen.current:
            st.button("Open the photo chain", type="primary", on_click=screen.visitor.open, args=(LANDING,))
