"""What a playable page holds. The browser only looks a state up, and draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from tfdata_playground.chain_code.comments import MARK
from tfdata_playground.chain_code.writing import write
from tfdata_playground.engine.plain.specs import MODEL, StageInfo
from tfdata_playground.lessons.lesson_file import is_bundled
from tfdata_playground.playable import privacy
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views import links
from tfdata_playground.views.blocks.markup import NO_HTML
from tfdata_playground.workspace import cards
from tfdata_playground.workspace.answers import Answer

Position = Mapping[str, str | float | bool]
"""The value of each control. `order` is that of the cards, as their keys with commas between."""
ControlSpec = Mapping[str, Any]
"""As `controls.js` takes it."""
OF_A_CARD = ("id", "kind", "enabled", "caption", "call", "spec", "error", "shared", "line", "findings")


@dataclass(frozen=True)
class DrawnChain:
    cards: Sequence[cards.Card]
    code: str
    link: str
    """The part of the app's address that opens it. A script has none."""

    @classmethod
    def of(cls, answer: Answer[Any], page: str, view: links.View) -> "DrawnChain":
        subject, shown = answer.side.subject, list(map(_card, cards.of(answer, ()) or ()))
        if not isinstance(subject, DocumentSubject):
            return cls(shown, subject.source if is_bundled(subject.script) else _calls(answer.stages), "")
        code = write(subject.pipeline, subject.access, subject.program).text.replace(MARK, "# ")
        workspace = links.Workspace(
            pipeline=subject.pipeline, view=view.model_copy(update={"output": subject.output})
        )
        return cls(
            shown, code, f"{page.lower()}?{links.PARAMETER}={links.encode(privacy.by_names(workspace))}"
        )


@dataclass(frozen=True)
class State:
    at: Position
    chain: DrawnChain
    figure: Markup
    verdict: Markup = NO_HTML
    outcome: str = ""
    panels: Sequence[Markup] = ()
    """A lesson's. For a question there is one for each guess, and for a task a second for a solution that was shown."""
    solved: bool = False


@dataclass(frozen=True)
class Pane:
    """One view. Its first state is where it starts."""

    name: str
    states: Sequence[State]
    controls: Sequence[ControlSpec] = ()
    note: str = ""


@dataclass(frozen=True)
class Stand:
    """A chain with its views."""

    panes: Sequence[Pane]
    movable: Sequence[str] = ()
    solution: Position = field(default_factory=dict)


def _card(card: cards.Card) -> cards.Card:
    """Without what only a form needs."""
    stage = card.get("stage") or cards.catalogue()[card["kind"]]
    return {name: card[name] for name in OF_A_CARD if name in card} | {
        "stage": {name: stage.get(name) for name in ("colour", "family", "inner", "nested")},
        "params": {"cost_ms": card["params"].get("cost_ms", 0)},
        "inner": list(map(_card, card["inner"])),
    }


def _calls(stages: Sequence[StageInfo]) -> str:
    """A script's chain in outline. Its own text could hold anything, such as a password."""
    lines = []
    for stage in (stage for stage in stages if stage.key != MODEL):
        settings = [f"{name}={value!r}" for name, value in stage.settings if value is not None]
        call = f"{stage.name}({', '.join(filter(None, [stage.function, *settings]))})"
        lines.append(f"{'  ' if stage.inside else ''}{'.' if stage.inputs else ''}{call}")
    return "\n".join(lines)
