"""The tab that puts the chain behind a tf.data service."""

from functools import partial

import streamlit as st

from pages.widgets import runs, text
from pages.widgets.asking.answers import Reply
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.screen import Draw, Screen
from tfdata_playground.figures.tables import rungs_html, table_html
from tfdata_playground.jobs.requests import Serve
from tfdata_playground.limits import MAX_SERVICE_WORKERS
from tfdata_playground.reports import timing_summaries
from tfdata_playground.results.timings import Served

WORKERS = 2
WORKERS_KEY = "service workers"
ADDRESS_KEY = "service address"


def ask(asker: Asker) -> Draw:
    if not asker.access.runs_scripts:
        return lambda _: text.note(f"Starting a service {asker.access.why_no_scripts}")
    workers = st.session_state.get(WORKERS_KEY, WORKERS)
    address = st.session_state.get(ADDRESS_KEY, "").strip()
    request = asker.current.subject.service(workers, address)
    return partial(_draw, request, asker.on_demand(request))


def _draw(request: Serve, reply: Reply[Served], screen: Screen) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input("Workers", 1, MAX_SERVICE_WORKERS, WORKERS, key=WORKERS_KEY, width=130)
        st.text_input("Or a running dispatcher", key=ADDRESS_KEY, placeholder="host:port", width=260)
        runs.start_button(screen, "Use this dispatcher" if request.address else "Start a service", reply)
    part = "the stages above the service stage" if request.stage else "the whole chain"
    if request.address:
        text.note(f"It runs {part}. Their data and code are sent to that dispatcher.")
    else:
        text.note(
            f"It runs {part}. While it runs, its dispatcher and workers listen on every network interface of this "
            "machine, with no sign-in. They stop with the run. Each worker takes about 700 MB."
        )
    if reply.result is not None:
        _result(reply.result, is_local=not request.address)


def _result(served: Served, is_local: bool) -> None:
    unit = "Batches" if served.batched else "Elements"
    html = rungs_html(f"{unit} a second, measured with no step or simulated cost", served.rates)
    notes = []
    if is_local:
        notes.append(
            "These workers share this machine's cores, so they show the cost of a service more than its gain."
        )
    if served.deliveries:
        html += table_html(timing_summaries.delivery_table(served))
    else:
        notes.append("An epoch is too long to compare for duplicates.")
    picture(html, "service", False)
    text.note(" ".join(notes))
