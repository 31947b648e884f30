"""One click for the fewest moves that clear a chain's ordering findings."""

from functools import partial

import streamlit as st

from pages.widgets import drawing, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.views.blocks import Cause
from tfdata_playground.views.orders import verdict
from tfdata_playground.views.orders.moves import keys_of, moves_between
from tfdata_playground.views.orders.request import Repair, RepairOrder
from tfdata_playground.views.settings import Ignoring
from tfdata_playground.workspace.answers import Reply


def ask(asker: Asker, start: bool) -> Draw:
    request = RepairOrder.about(asker.current.subject, asker.limits, Ignoring.of(asker.view).ignore)
    return partial(_draw, asker.reply(request, start))


def _draw(reply: Reply[Repair], screen: Screen) -> None:
    repair = reply.result
    if repair is None:
        if reply.running and screen.busy:
            text.note("Looking for the fewest moves that repair the order…")
        return
    moves = moves_between(keys_of(repair.chain), repair.stages, repair.chain)
    if not moves:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        screen.offer_changes("Repair the order", moves, type="primary")
        drawing.draw([Cause(verdict.moves(repair))])
