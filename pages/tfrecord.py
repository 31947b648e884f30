"""TFRecord: look inside files, parse them, find damage, write shards, and build an Example byte by byte."""

import streamlit as st

from pages.widgets.records import damage, example, inside, opening, parsing, shards
from pages.widgets.screen import Screen

OF_FILES = {"Look inside": inside.draw, "Parse": parsing.draw, "Damage": damage.draw}
OTHERS = {"Write": shards.draw, "Build an Example": example.draw}


def show(screen: Screen) -> None:
    name, tab = screen.tabs((*OF_FILES, *OTHERS))
    with tab, st.container(gap="xsmall"):
        if name in OTHERS:
            OTHERS[name](screen)
        elif opened := opening.draw(screen):
            OF_FILES[name](screen, opened)
