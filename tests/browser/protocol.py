"""A visitor that speaks Streamlit's WebSocket protocol as a browser does, without drawing. Benchmarks use it too."""

import contextlib
import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.views import links


@dataclass
class Drawn:
    """One run of the page."""

    html: list[str] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    cards: list[dict[str, Any]] = field(default_factory=list)
    buttons: list[str] = field(default_factory=list)
    waiting: bool = False
    crashed: bool = False

    @property
    def errors(self) -> list[str]:
        return [html for html in self.html if "headline error" in html] + ["crashed"] * self.crashed


class Visitor:
    def __init__(self, socket: ClientConnection, page: str) -> None:
        self._socket, self._page = socket, page
        self._query = self._page_hash = self._outbox = self._event = ""
        self._stamp: dict[str, Any] = {}
        self._edits = 0
        self._timers: dict[str, tuple[float, float]] = {}
        self.drawn = Drawn()
        self.progress: list[str] = []
        """All that the progress bar has said."""

    def open(self, pipeline: Pipeline, tab: str = "") -> None:
        link = links.encode(links.Workspace(pipeline=pipeline, view=links.View(tab=tab)))
        self._query = f"{links.PARAMETER}={link}"
        self._rerun()

    def set(self, node: str, kind: str, name: str, value: object) -> None:
        """As a card does when a value is entered."""
        self._edits += 1
        event = {"do": "set", "id": node, "kind": kind, "name": name, "value": str(value)}
        made = {"visit": self._stamp["visit"], "revision": self._stamp["revision"], "hasStages": True}
        self._event = json.dumps({"events": [event | made | {"sender": "s", "number": self._edits}]})
        self._rerun()

    def settled(self, seconds: float = 90) -> Drawn:
        """The next run that waits for nothing."""
        for drawn in self.runs(seconds):
            if not drawn.waiting:
                return drawn
        raise TimeoutError(f"the page was still waiting after {seconds} s")

    def runs(self, seconds: float) -> Iterator[Drawn]:
        """Each whole run that ends in this time. Meanwhile fragments are rerun when they have asked to be."""
        deadline = time.monotonic() + seconds
        while (now := time.monotonic()) < deadline:
            for fragment, (interval, due) in self._timers.items():
                if due <= now:
                    self._timers[fragment] = interval, now + interval
                    self._rerun(fragment)
            due = min((due for _, due in self._timers.values()), default=math.inf)
            try:
                content = self._socket.recv(min(due, deadline) - now, decode=False)
            except TimeoutError:
                continue
            if self._read(ForwardMsg.FromString(content)):
                yield self.drawn

    def _rerun(self, fragment: str = "") -> None:
        message = BackMsg()
        state = message.rerun_script
        state.query_string, state.page_name, state.page_script_hash = self._query, self._page, self._page_hash
        state.fragment_id, state.is_auto_rerun = fragment, bool(fragment)
        if self._event:
            state.widget_states.widgets.add(id=self._outbox, json_value=self._event)
        self._socket.send(message.SerializeToString())

    def _read(self, message: ForwardMsg) -> bool:
        match message.WhichOneof("type"):
            case "navigation":  # each whole run starts with it
                self.drawn, self._timers = Drawn(), {}
                self._page_hash = message.navigation.page_script_hash
            case "auto_rerun":
                interval = message.auto_rerun.interval
                self._timers[message.auto_rerun.fragment_id] = interval, time.monotonic() + interval
            case "delta":
                self._element(message.delta.new_element)
            case "script_finished":
                return message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
        return False

    def _element(self, element: Any) -> None:
        match element.WhichOneof("type"):
            case "html":
                self.drawn.html.append(element.html.body)
            case "button":
                self.drawn.buttons.append(element.button.label)
            case "plotly_chart":
                self.drawn.pictures.append(element.plotly_chart.spec)
            case "exception":
                self.drawn.crashed = True
            case "progress":
                self.drawn.waiting = True
                self.progress.append(element.progress.text)
            case "bidi_component":
                component = element.bidi_component
                (data,) = json.loads(component.json)
                if "inLesson" in data:
                    self._outbox, self._stamp = component.id, data["stamp"]
                elif "cards" in data:
                    self.drawn.cards = data["cards"]
                elif "html" in data:
                    self.drawn.pictures.append(data["html"])


@contextlib.contextmanager
def visiting(url: str, page: str = "") -> Iterator[Visitor]:
    address = f"{url.replace('http', 'ws', 1)}/_stcore/stream"
    with connect(address, proxy=None, max_size=None, compression=None, ping_interval=None) as socket:
        yield Visitor(socket, page)
