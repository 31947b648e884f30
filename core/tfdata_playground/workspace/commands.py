"""The commands. Each says what a thing is to be, and when it would no longer mean what it meant."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from tfdata_playground.changes import Change, Insert, Move
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.views.links import View
from tfdata_playground.views.records.request import Row, TFRecordSettings
from tfdata_playground.workspace.desk import Chain, Desk

OF_ONE_CHAIN = [name for name, offered in View.offers() if offered.of_one_chain]


class Outdated(PlaygroundError):
    def __init__(self) -> None:
        super().__init__(
            "That was not done, because the page was still showing an earlier state. Try it again."
        )


@dataclass(frozen=True, kw_only=True)
class Command:
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Those of the view that it sets as well."""
    page: str | None = None
    """The page to go to."""

    opens: ClassVar[bool] = False
    """Whether it puts another chain in place of the one being edited."""

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        """`then` was on screen when the gesture was made."""
        return then.lineage == now.lineage

    def result(self, desk: Desk) -> Desk:
        return desk


@dataclass(frozen=True)
class Look(Command):
    """Settings alone. Undo passes over them."""

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        return then.lineage == now.lineage or self.settings.keys().isdisjoint(OF_ONE_CHAIN)


def look(**settings: Any) -> Look:
    return Look(settings=settings)


@dataclass(frozen=True)
class SetRow(Command):
    """Cells of one row of the Example that is typed on TFRecord. `None` deletes the row."""

    number: int
    cells: Mapping[str, str] | None

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        """Rows have no names, so their numbers hold only until one is deleted."""
        return len(_rows(now)) >= len(_rows(then))

    def result(self, desk: Desk) -> Desk:
        rows = [row.model_dump() for row in _rows(desk)]
        old = rows[self.number] if self.number < len(rows) else Row().model_dump()
        rows[self.number : self.number + 1] = [] if self.cells is None else [{**old, **self.cells}]
        return desk.viewed({"records.rows": rows})


@dataclass(frozen=True)
class StageCommand(Command):
    """It holds while the stages that it names are still the same ones, whatever has become of the others."""

    def stages(self) -> list[str]:
        raise NotImplementedError

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        if then.lineage != now.lineage:
            return False
        if then.script and now.script:
            # The stages that the app has added to a script are numbered as they come.
            numbered = any(stage.startswith("+") for stage in self.stages())
            return not numbered or now.script.changes[: len(then.script.changes)] == then.script.changes
        before, after = ({node.id: node.kind for node in each.pipeline.walk()} for each in (then, now))
        return all(stage in after and before.get(stage) == after[stage] for stage in self.stages())


@dataclass(frozen=True)
class Edit(StageCommand):
    changes: tuple[Change, ...]

    def stages(self) -> list[str]:
        named = []
        for change in self.changes:
            named.append(change.at.stage if isinstance(change, Insert) else getattr(change, "stage", ""))
            if isinstance(change, Move):
                named.append(change.to.stage)
        return named

    def result(self, desk: Desk) -> Desk:
        return desk.editing(desk.chain.changed(self.changes))


@dataclass(frozen=True)
class EditDocument(StageCommand):
    """An edit that a script cannot take. `named` are the stages that it is about."""

    edit: Callable[[Pipeline], Pipeline]
    named: tuple[str, ...] = ()

    def stages(self) -> list[str]:
        return list(self.named)

    def result(self, desk: Desk) -> Desk:
        if desk.script:
            raise PlaygroundError("That change can be made to a script only in its file.")
        return desk.editing(Chain(self.edit(desk.pipeline)))


@dataclass(frozen=True)
class Retype(Command):
    """The chain as its code now reads."""

    pipeline: Pipeline

    def result(self, desk: Desk) -> Desk:
        return desk.editing(Chain(self.pipeline))


@dataclass(frozen=True)
class Apply(Command):
    """Changes that were worked out for a chain as a whole, such as a fix. They hold for no other."""

    chain: Chain
    changes: tuple[Change, ...]

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        return now.chain == self.chain

    def result(self, desk: Desk) -> Desk:
        return desk.editing(self.chain.changed(self.changes))


@dataclass(frozen=True)
class CompareChanges(Apply):
    """The chain with `changes` as B, and with `pinned` as A."""

    pinned: tuple[Change, ...]

    def result(self, desk: Desk) -> Desk:
        compared = super().result(desk).pinning(self.chain.changed(self.pinned))
        return compared.viewed({"pinned_output": None})


@dataclass(frozen=True)
class DiscardChanges(Command):
    """Those that were made to a script in the app."""

    def result(self, desk: Desk) -> Desk:
        return desk.editing(Chain(desk.pipeline, desk.script and replace(desk.script, changes=())))


@dataclass(frozen=True)
class ShowOutput(Command):
    name: str

    def result(self, desk: Desk) -> Desk:
        if desk.script:
            shown = Chain(desk.pipeline, replace(desk.script, name=self.name))
            return desk.editing(shown).viewed({"follow": None})
        return desk.viewed({"output": desk.pipeline.output(self.name), "follow": None})


@dataclass(frozen=True)
class Pin(Command):
    """A is to be the chain being edited, or this output of it."""

    output: str | None = None

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        return self.output is None or then.lineage == now.lineage

    def result(self, desk: Desk) -> Desk:
        if desk.script and self.output:
            return desk.pinning(Chain(desk.pipeline, replace(desk.script, name=self.output)))
        return desk.pinning(desk.chain).viewed({"pinned_output": self.output})


@dataclass(frozen=True)
class Unpin(Command):
    def means_the_same(self, then: Desk, now: Desk) -> bool:
        return then.pinned_chain == now.pinned_chain or now.pinned is None

    def result(self, desk: Desk) -> Desk:
        return desk.pinning(None)


@dataclass(frozen=True)
class EditPinned(Command):
    """The chain that was on screen as A is to be edited, and the other one pinned."""

    opens = True

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        return (then.pinned_chain, then.view.pinned_output) == (now.pinned_chain, now.view.pinned_output)

    def result(self, desk: Desk) -> Desk:
        if desk.pinned_chain is None:
            return desk
        swapped, view = desk.editing(desk.pinned_chain).pinning(desk.chain), desk.view
        if view.pinned_output is None:
            return swapped
        return swapped.viewed(
            {"output": view.pinned_output, "pinned_output": desk.pipeline.output(view.output)}
        )


@dataclass(frozen=True)
class Opening(Command):
    """It brings its own chain, so it means the same whatever was on screen."""

    opens = True

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        return True


@dataclass(frozen=True)
class Open(Opening):
    pipeline: Pipeline
    pinned: Pipeline | None = None
    """Without one, A stays as it is."""

    def result(self, desk: Desk) -> Desk:
        if self.pinned:
            desk = desk.pinning(Chain(self.pinned)).viewed({"pinned_output": None})
        return _afresh(desk.editing(Chain(self.pipeline)))


@dataclass(frozen=True)
class OpenScript(Opening):
    script: Script | None
    """`None` closes the one that is open."""

    def result(self, desk: Desk) -> Desk:
        return _afresh(desk.editing(Chain(desk.pipeline, self.script))).viewed({"ignore": ()})


@dataclass(frozen=True)
class ReadAgain(Opening):
    """The open script, as its owner has saved it."""

    script: Script

    def result(self, desk: Desk) -> Desk:
        return desk.editing(Chain(desk.pipeline, self.script))


@dataclass(frozen=True)
class Restore(Opening):
    """Both chains and all the settings, as an address or a lesson's step has them."""

    desk: Desk

    def result(self, desk: Desk) -> Desk:
        return self.desk.model_copy(update={"lineage": desk.lineage})


@dataclass(frozen=True)
class Undo(Command):
    """It is about the person's own last edit, also one that is not on screen yet."""


@dataclass(frozen=True)
class Redo(Command):
    pass


def _afresh(desk: Desk) -> Desk:
    return desk.viewed({name: View.model_fields[name].default for name in OF_ONE_CHAIN})


def _rows(desk: Desk) -> tuple[Row, ...]:
    return TFRecordSettings.of(desk.view).records.rows
