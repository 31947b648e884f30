"""TFRecord: look inside files, parse them, find damage, write shards, and build an Example byte by byte."""

from functools import partial

from pages.widgets.asking.asker import Asker
from pages.widgets.records import damage, example, inside, opening, parsing, shards
from pages.widgets.screen import Draw, Screen
from tfdata_playground.views.records.request import PAGE

OF_FILES = {"Look inside": inside.ask, "Parse": parsing.ask, "Damage": damage.ask}
OTHERS = {"Write": shards.ask, "Build an Example": example.ask}


def ask(asker: Asker) -> Draw:
    tab = asker.tab(PAGE)
    if tab in OTHERS:
        return OTHERS[tab](asker)
    draw_files, opened = opening.ask(asker)
    parts = [draw_files]
    if opened:
        parts.append(OF_FILES[tab](asker, opened))
    return partial(_draw, parts)


def _draw(parts: list[Draw], screen: Screen) -> None:
    for draw in parts:
        draw(screen)
