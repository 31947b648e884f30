"""The controls at the top of every page: the device, Compare and Share."""

from collections.abc import Sequence

import streamlit as st

from pages.widgets import share, text
from pages.widgets.screen import Screen
from tfdata_playground.analysis.devices import CPU, choose, label
from tfdata_playground.figures.report import Block


def draw(screen: Screen, page: str, drawn: Sequence[Block]) -> None:
    with st.container(
        key="header", horizontal=True, vertical_alignment="center", width="content", gap="xsmall"
    ):
        _device(screen)
        _compare(screen)
        share.draw(screen, page, drawn)


def _device(screen: Screen) -> None:
    devices = screen.devices.found
    device = screen.devices.chosen
    failure = screen.devices.failure
    if devices and device:
        name = label(devices, device)
    elif failure:
        name = "unknown"
    else:
        name = "looking…"
    with st.popover(f"Device: {name}", type="tertiary", key="device"):
        if devices is None or device is None:
            text.note(failure.message if failure else "TensorFlow is starting.")
            return
        if not devices.gpus:
            text.note(f"No GPU. {devices.why_no_gpu} {devices.how_to_get_one}")
        else:
            choices = [*range(len(devices.gpus)), CPU]
            st.radio(
                "Run the step on",
                choices,
                index=choices.index(int(device.partition(":")[2]) if device.startswith("GPU") else CPU),
                format_func=lambda number: label(devices, choose(devices, number)),
                key="gpu",
                on_change=lambda: setattr(screen.visitor, "gpu", st.session_state["gpu"]),
            )
        text.note("The Timeline's step runs on this device. Previews always run on the CPU.")


def _compare(screen: Screen) -> None:
    visitor = screen.visitor
    if visitor.workspace.pinned is None:
        pin = "Pin this chain as A, then edit it and see both side by side."
        st.button("Compare", icon=":material/push_pin:", help=pin, on_click=visitor.pin)
        return
    st.button("Swap", icon=":material/swap_horiz:", help="Pin B and edit A.", on_click=visitor.swap)
    st.button(
        "Unpin A", icon=":material/close:", on_click=lambda: visitor.replace(pinned=None, pinned_script=None)
    )
