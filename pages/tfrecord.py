"""TFRecord: look inside files, parse them, find damage, write shards, and build an Example byte by byte."""

from functools import partial

import streamlit as st

from pages.widgets.asking.asker import Asker
from pages.widgets.records import damage, example, inside, opening, parsing, shards
from pages.widgets.screen import Draw, Screen
from tfdata_playground.views import tabs

OF_FILES = {"Look inside": inside.ask, "Parse": parsing.ask, "Damage": damage.ask}
OTHERS = {"Write": shards.ask, "Build an Example": example.ask}
TABS = tabs.TABS["TFRecord"]


def ask(asker: Asker) -> Draw:
    tab = asker.tab(TABS)
    if tab in OTHERS:
        return partial(_draw, [OTHERS[tab](asker)])
    draw_files, opened = opening.ask(asker)
    parts = [draw_files]
    if opened:
        parts.append(OF_FILES[tab](asker, opened))
    return partial(_draw, parts)


def _draw(parts: list[Draw], screen: Screen) -> None:
    with screen.tabs(TABS), st.container(gap="xsmall"):
        for draw in parts:
            draw(screen)
