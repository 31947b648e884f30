"""The controls at the top of every page: the device, Compare and Share."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets import controls, share, text
from pages.widgets.screen import Screen
from tfdata_playground.engine.plain.devices import CPU, choose, label
from tfdata_playground.views.blocks.file import Drawn
from tfdata_playground.workspace.commands import EditPinned, Pin, Unpin


def place() -> DeltaGenerator:
    return st.container(
        key="header", horizontal=True, vertical_alignment="center", width="content", gap="xsmall"
    )


def draw(screen: Screen, page: str, drawn: Sequence[Drawn]) -> None:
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
            controls.choice(
                "Run the step on",
                int(device.partition(":")[2]) if device.startswith("GPU") else CPU,
                {number: label(devices, choose(devices, number)) for number in choices},
                partial(setattr, screen.work, "gpu"),
                width=320,
            )
        text.note("The Timeline's step runs on this device. Previews always run on the CPU.")


def _compare(screen: Screen) -> None:
    if screen.desk.pinned is None:
        pin = "Pin this chain as A, then edit it and see both side by side."
        controls.button("Compare", Pin(), icon=":material/push_pin:", help=pin)
        return
    controls.button("Swap", EditPinned(), icon=":material/swap_horiz:", help="Pin B and edit A.")
    controls.button("Unpin A", Unpin(), icon=":material/close:")
