"""The part of Tune that puts the chain behind a tf.data service."""

from functools import partial

import streamlit as st

from pages.widgets import drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.limits import MAX_SERVICE_WORKERS
from tfdata_playground.views.timeline.figure import service_blocks
from tfdata_playground.views.timeline.request import Serve, Served
from tfdata_playground.workspace.answers import Reply

TITLE = "Service", "The chain on workers of its own."
WORKERS = 2
WORKERS_KEY = "service workers"
ADDRESS_KEY = "service address"
CLUSTER = """# On one machine, here called DISPATCHER:
python -c "import tensorflow as tf; s = tf.data.experimental.service; \\
s.DispatchServer(s.DispatcherConfig(port=5050)).join()"

# On each WORKER, which must have the data at the same paths:
python -c "import tensorflow as tf; s = tf.data.experimental.service; \\
s.WorkerServer(s.WorkerConfig('DISPATCHER:5050', 'WORKER:5051', port=5051)).join()\"
"""


def ask(asker: Asker) -> Draw:
    if not asker.access.runs_scripts:
        return partial(_draw_refusal, asker.access.why_no_scripts)
    workers = st.session_state.get(WORKERS_KEY, WORKERS)
    address = st.session_state.get(ADDRESS_KEY, "").strip()
    request = Serve.of(asker.current.subject, workers, address)
    found = asker.devices.found
    return partial(_draw, request, asker.on_demand(request), found is None or found.private_network)


def _draw_refusal(reason: str, _: Screen) -> None:
    text.title(*TITLE)
    text.note(f"Starting a service {reason}")


def _draw(request: Serve, reply: Reply[Served], can_start: bool, screen: Screen) -> None:
    text.title(*TITLE)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if can_start:
            st.number_input("Workers", 1, MAX_SERVICE_WORKERS, WORKERS, key=WORKERS_KEY, width=130)
        label = "Or a running dispatcher" if can_start else "A running dispatcher"
        st.text_input(label, key=ADDRESS_KEY, placeholder="host:port", width=260)
        if request.address or can_start:
            runs.start_button(screen, "Use this dispatcher" if request.address else "Start a service", reply)
    part = "the stages above the service stage" if request.stage else "the whole chain"
    if request.address:
        text.note(f"It runs {part}. Their data and code are sent to that dispatcher.")
    elif can_start:
        text.note(
            f"It runs {part}, in a private network that nothing else can reach. Each worker takes about 700 MB."
        )
    else:
        text.note(
            "This system has no private network to start a service in. Its servers listen on every interface, "
            "with no sign-in, so start them on a cluster that only you can reach. Then give DISPATCHER:5050 here."
        )
        st.code(CLUSTER, "bash", wrap_lines=True)
    if reply.result is not None:
        drawing.draw(service_blocks(reply.result, is_local=not request.address), "service")
