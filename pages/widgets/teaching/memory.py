"""The visitor's progress and demo, to and from their browser's storage."""

import contextlib

from pydantic import ValidationError

from pages.widgets.state.visitor import Visitor
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons import demo
from tfdata_playground.lessons.lesson_file import Lesson
from tfdata_playground.lessons.progress import Progress


def of(visitor: Visitor) -> dict[str, str]:
    teaching = visitor.teaching
    return {
        "progress": teaching.progress.model_dump_json(),
        "demo": teaching.demo_file,
        "chain": teaching.own_chain,
    }


def merge(visitor: Visitor, name: str, base: str, stored: str) -> None:
    """`stored` is what the browser has now, from another tab or an earlier visit. This tab last saw `base` there."""
    teaching = visitor.teaching
    if name == "chain":
        teaching.own_chain = teaching.own_chain or stored
        return
    if name == "progress":
        teaching.progress = teaching.progress.merged(_progress(base), _progress(stored))
        return
    try:
        theirs = _demo(stored)
    except PlaygroundError:
        if teaching.demo is None:
            teaching.demo_file = stored  # so that it stays in the browser until they make another
        raise
    earlier = None
    with contextlib.suppress(PlaygroundError):
        earlier = _demo(base)
    merged = demo.merged(earlier, teaching.demo, theirs)
    if merged != teaching.demo:
        teaching.set_demo(merged)
        teaching.earlier_demos.clear()  # going back to one would drop the other tab's slides
    if merged == theirs:
        teaching.demo_file = stored


def _progress(text: str) -> Progress:
    try:
        return Progress.model_validate_json(text)
    except ValidationError:  # there is none yet, or its ticks have to be earned again
        return Progress()


def _demo(text: str) -> Lesson | None:
    return demo.from_file("The demo that this browser has kept", text.encode(), {}) if text else None
