"""The visitor's progress and demo, to and from their browser's storage."""

import contextlib
from typing import Any

from pydantic import ValidationError

from pages.widgets.state import Visitor
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons import demo
from tfdata_playground.lessons.progress import Progress


def of(visitor: Visitor) -> dict[str, Any]:
    return {
        "visit": visitor.id,
        "kept": {"progress": visitor.progress.model_dump_json(), "demo": visitor.demo_file},
    }


def recall(visitor: Visitor, progress: str, demo_file: str) -> None:
    with contextlib.suppress(ValidationError):  # ticks that cannot be read are earned again
        visitor.progress = visitor.progress.joined(Progress.model_validate_json(progress))
    if demo_file == visitor.demo_file:
        return
    try:
        name = "The demo that this browser has kept"
        visitor.set_demo(demo.from_file(name, demo_file.encode(), {}) if demo_file else None)
        visitor.earlier_demos.clear()
    except PlaygroundError as error:
        visitor.notice = str(error)
