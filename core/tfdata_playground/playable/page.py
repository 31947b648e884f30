"""A playable page as one HTML file, in which each text, card and picture is stored once."""

import base64
import gzip
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from tfdata_playground.playable.privacy import PathHider
from tfdata_playground.playable.states import Stand, State
from tfdata_playground.views.blocks.assets import PICTURE_SCRIPTS, PICTURE_STYLES, asset
from tfdata_playground.views.blocks.file import chart_library

WEB = Path(__file__).parent / "web"
PICTURE = re.compile(r"""(?<=src=")data:image/\w+;base64,[\w+/=]+""")
POLICY = (
    "default-src 'none'; img-src data: blob:; media-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)
"""So the browser itself sees to it that the page makes no request."""
FILE = Markup(
    """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}"><meta name="generator" content="tfdata-playground">
<title>{title} · tf.data Playground</title><link rel="icon" href="data:,"><style>{style}</style>
<body><noscript>This page needs JavaScript.</noscript>
<script type="text/plain" id="table">{table}</script>
<script type="text/plain" id="library">{library}</script>
<script type="text/plain" id="pictures">{pictures}</script>
<script>{script}</script></body></html>
"""
)


@dataclass(frozen=True)
class Step:
    """One of a lesson's. While it has a question, its stand's figure stays hidden."""

    stand: int
    question: str = ""
    keys: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    title: str
    stands: Sequence[Stand]
    made_with: str
    own_files: Sequence[str] = ()
    more: Mapping[str, Any] = field(default_factory=dict)
    """For a lesson, its name and its way home. For the course's first page, its list and what to try."""
    steps: Sequence[Step] = (Step(0),)

    def html(self) -> str:
        store = _Store(PathHider(self.own_files))
        table = {
            "madeWith": self.made_with,
            "stands": list(map(store.stand, self.stands)),
            "steps": [{**vars(step), "question": store.hide(str(step.question))} for step in self.steps],
            "values": list(store.values),
            "chainStyle": asset("chain.css"),
            **self.more,
        }
        figures = "".join(
            {state.figure for stand in self.stands for pane in stand.panes for state in pane.states}
        )
        style = asset("page.css", "controls.css", *PICTURE_STYLES) + asset("player.css", folder=WEB)
        shared = asset(*PICTURE_SCRIPTS, "controls.js", "enlarge.js", "drag.js", "cards.js")
        return FILE.format(
            policy=POLICY,
            title=self.title,
            style=Markup(style),  # noqa: S704 - the app's own CSS
            table=_packed(json.dumps(table)),
            library=_packed(chart_library(figures)),
            pictures="\n".join(store.pictures),
            script=Markup(shared + asset("chain.js", "memory.js", "player.js", folder=WEB)),  # noqa: S704 - the app's own JavaScript
        )


class _Store:
    """A state holds the numbers of its values, and a value those of its pictures."""

    def __init__(self, hide: PathHider) -> None:
        self.hide = hide
        self.values: dict[str, int] = {}
        self.pictures: dict[str, int] = {}
        self._numbers: dict[str, int] = {}

    def stand(self, stand: Stand) -> dict[str, Any]:
        panes = [
            {
                **vars(pane),
                "states": list(map(self._state, pane.states)),
                "controls": self._cleaned(pane.controls),
            }
            for pane in stand.panes
        ]
        return {**vars(stand), "panes": panes}

    def _state(self, state: State) -> dict[str, Any]:
        return {
            "at": state.at,
            "cards": list(map(self._number, state.chain.cards)),
            "code": self._number(state.chain.code),
            "link": self._number(state.chain.link),
            "figure": self._number(state.figure),
            "verdict": self._number(state.verdict),
            "panels": list(map(self._number, state.panels)),
            "outcome": state.outcome,
            "solved": state.solved,
        }

    def _number(self, value: Any) -> int:
        if (given := json.dumps(value)) not in self._numbers:
            self._numbers[given] = self.values.setdefault(json.dumps(self._cleaned(value)), len(self.values))
        return self._numbers[given]

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, Markup):
            value = PICTURE.sub(self._picture, str(value))
        if isinstance(value, Mapping):
            return {key: self._cleaned(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self._cleaned, value))
        return self.hide(value) if isinstance(value, str) else value

    def _picture(self, found: re.Match[str]) -> str:
        return f"picture:{self.pictures.setdefault(found[0], len(self.pictures))}"


def _packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode() if text else ""
