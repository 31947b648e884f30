"""Everything on a page that makes a command: the controls of `controls.js`, and Streamlit's buttons and uploaders.

A control shows the value that it is given and holds none of its own. What it is to become goes to its `offer`.
"""

import hashlib
import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeVar, get_args

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets.components import control_component
from pages.widgets.state.visitor import visitor
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_EXPRESSION_LENGTH
from tfdata_playground.views.settings import Settings
from tfdata_playground.workspace.commands import Command, Look, Outdated

T = TypeVar("T")
Width = int | Literal["content", "stretch"]
Offer = Callable[[T], Command | None]


def setting(name: str) -> Offer[Any]:
    """For a control that is one of the view's settings."""
    return lambda value: Look(settings={name: value})


def switch(
    label: str, value: bool, offer: Offer[bool], *, key: str = "", help: str = "", disabled: bool = False
) -> None:
    spec = {"kind": "switch", "value": value, "help": help, "disabled": disabled}
    _draw(label, key, spec, lambda new: offer(new is True), "content")


def slider(
    label: str,
    value: float,
    stops: Iterable[float],
    offer: Offer[float],
    *,
    key: str = "",
    width: Width = 270,
) -> None:
    """A value that is not among the stops is one more."""

    def slid(new: object) -> Command | None:
        if not isinstance(new, int | float) or not math.isfinite(new):
            raise Outdated
        return offer(new)

    _draw(label, key, {"kind": "slider", "value": value, "stops": list(stops)}, slid, width)


def number(
    label: str,
    value: float | None,
    low: float,
    high: float,
    offer: Offer[Any],
    *,
    step: float = 1,
    optional: bool = False,
    labelled: bool = True,
    key: str = "",
    width: Width = 140,
) -> None:
    """It takes whole numbers if `low` is an int. An `optional` one gives `None` when it is cleared."""
    whole = isinstance(low, int)

    def typed(text: str) -> Command | None:
        if optional and not text:
            return offer(None)
        try:
            new = float(text)
        except ValueError:
            new = math.nan
        if not low <= new <= high or (whole and not new.is_integer()):
            raise PlaygroundError(
                f"{label} must be a {'whole ' if whole else ''}number from {low:,} to {high:,}."
            )
        return offer(int(new) if whole else new)

    spec = {
        "kind": "number",
        "value": "" if value is None else str(value).removesuffix(".0"),
        "low": low,
        "high": high,
        "step": step,
        "whole": whole,
        "optional": optional,
        "placeholder": "none" if optional else "",
        "labelled": labelled,
    }
    _draw(label, key, spec, typed, width)


def text(
    label: str,
    value: str,
    offer: Offer[str],
    *,
    placeholder: str = "",
    labelled: bool = True,
    key: str = "",
    width: Width = "stretch",
) -> None:
    spec = {
        "kind": "text",
        "value": value,
        "placeholder": placeholder,
        "longest": MAX_EXPRESSION_LENGTH,
        "labelled": labelled,
    }
    _draw(label, key, spec, lambda typed: offer(str(typed)), width)


def choice(
    label: str,
    value: T,
    options: Mapping[T, str] | Sequence[T],
    offer: Offer[T],
    *,
    kind: Literal["menu", "buttons", "tabs"] = "menu",
    labelled: bool = True,
    key: str = "",
    width: Width = "stretch",
) -> None:
    """`options` are strings or ints, with their labels if those differ."""
    labels = options if isinstance(options, Mapping) else {each: str(each) for each in options}

    def chosen(new: T) -> Command | None:
        if new not in list(labels):
            raise Outdated
        return offer(new)

    spec = {"kind": kind, "value": value, "options": list(labels.items()), "labelled": labelled}
    _draw(label, key, spec, chosen, "content" if kind == "buttons" else width)


def ticks(
    label: str,
    values: Sequence[str],
    options: Mapping[str, str],
    offer: Offer[list[str]],
    *,
    labelled: bool = True,
) -> None:
    """A choice of any number of the options."""
    spec = {"kind": "ticks", "value": list(values), "options": list(options.items()), "labelled": labelled}
    _draw(label, "", spec, lambda new: offer([each for each in options if each in new]), "stretch")


def button(
    label: str, command: Command | Callable[[], Command | None], *, meaning: object = None, **options: Any
) -> None:
    """Two buttons differ if their labels or their `meaning` do, so a late click never takes one for the other.

    `options` are those of `st.button`.
    """
    make = (lambda: command) if isinstance(command, Command) else command
    key = f"press-{hashlib.sha256(repr((label, meaning)).encode()).hexdigest()[:16]}"
    # The browser sends the click as a gesture. Streamlit gets it only while the page's scripts are still loading.
    st.button(label, key=key, on_click=submitting(make), **options)
    visitor().inbox.offer(key, lambda _: make())


def submitting(make: Callable[[], Command | None]) -> Callable[[], None]:
    """For a callback of Streamlit's. The command is made after those of the gestures that came before it."""
    return partial(visitor().inbox.submitted.append, make)


def uploader(label: str, key: str, offer: Offer[UploadedFile], **options: Any) -> None:
    """Each file goes to `offer` once, however often Streamlit reports it."""
    st.file_uploader(label, key=key, **options)
    visitor().inbox.uploaders[key] = offer


def _draw(label: str, key: str, spec: dict[str, Any], offer: Offer[Any], width: Width) -> None:
    """`key` says what is set, where the label does not. A gesture goes to the latest offer with its key."""
    who = visitor()
    key = f"control {spec['kind']} {key or label}"
    data = {"key": key, "label": label, "labelled": True, **spec, "stamp": who.stamp}
    # Streamlit takes no key with two underscores in a row.
    control_component()(key=key.replace("_", "-"), data=data, width=width)
    who.inbox.offer(key, offer)


def settings(own: Settings, within: str = "", but: Container[str] = (), width: int = 140) -> None:
    """A control for each of these settings that has a label. `within` is the dotted name of their group."""
    for name, offered in own.offers():
        if not offered.label or name in but:
            continue
        value, offer = getattr(own, name), setting(f"{within}.{name}" if within else name)
        kind = type(own).model_fields[name].annotation
        if kind is bool:
            switch(offered.label, value, offer, help=offered.help)
        elif kind is int or kind is float:
            low, high = own.bounds(name)
            number(offered.label, value, kind(low), high, offer, width=width)
        elif options := offered.options or get_args(kind):
            choice(
                offered.label,
                value,
                options,
                offer,
                kind=offered.control,
                labelled=not offered.options,
                width=190,
            )
        else:
            text(offered.label, value, offer, width=190)
