"""A workspace over time: its revisions, and Undo."""

from dataclasses import replace

from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.views import links
from tfdata_playground.workspace.commands import Command, Outdated, ReadAgain, Redo, Undo
from tfdata_playground.workspace.desk import Chain, Desk

UNDO_STEPS = 100
KEPT_REVISIONS = 200
"""A browser can be this many changes behind."""


class History:
    def __init__(self, desk: Desk) -> None:
        self.revision = 0
        self._revisions = {0: desk}
        self._past: list[Desk] = []
        self._future: list[Desk] = []
        self._undo_from = 0
        """The revision of the last step that was not made on the page. An earlier Undo did not mean that step."""

    @property
    def desk(self) -> Desk:
        return self._revisions[self.revision]

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def at(self, revision: int) -> Desk:
        if revision not in self._revisions:
            raise Outdated
        return self._revisions[revision]

    def apply(self, command: Command, revision: int) -> None:
        """The one way to change the workspace. `revision` was on screen when the gesture was made.

        A command that is refused raises a `PlaygroundError`, and changes nothing.
        """
        if isinstance(command, Undo | Redo):
            self._step(isinstance(command, Undo), revision)
            return
        now = self.desk
        if not command.means_the_same(self.at(revision), now):
            raise Outdated
        new = command.result(now).viewed(command.settings)
        links.encode(new)  # it refuses a workspace that is too large
        if command.opens and new.chain != now.chain:
            new = new.model_copy(update={"lineage": self.revision + 1})
        if _undoable(new) != _undoable(now):
            self._past = [*self._past[1 - UNDO_STEPS :], now]
            self._future = []
        self._show(new)
        if isinstance(command, ReadAgain):
            self._undo_from = self.revision

    def refuse(self, script: Script) -> bool:
        """A script's edit is judged in a worker, so its refusal comes late. It leaves nothing to undo or redo.

        It says whether that was still the script being edited, and has been taken back.
        """
        if self.desk.script != script or not script.changes:
            return False
        while self._past and _undoable(self._past[-1])[0] == _undoable(self.desk)[0]:
            self._past.pop()
        earlier = replace(script, changes=script.changes[:-1])
        before = self._past.pop() if self._past else self.desk.editing(Chain(self.desk.pipeline, earlier))
        self._future = []
        self._show(before.model_copy(update={"view": self.desk.view}))
        self._undo_from = self.revision
        return True

    def _step(self, back: bool, revision: int) -> None:
        if revision < self._undo_from:
            raise Outdated
        source, destination = (self._past, self._future) if back else (self._future, self._past)
        if source:
            destination.append(self.desk)
            earlier = source.pop()
            # A solution that comes back has still been shown.
            shown = {"solution_shown": True} if earlier.view.solution_shown and self.desk.view.lesson else {}
            self._show(earlier.model_copy(update={"view": self.desk.view}).viewed(shown))

    def _show(self, desk: Desk) -> None:
        if desk != self.desk:
            self._revisions[self.revision + 1] = desk
            self.revision += 1
            self._revisions.pop(self.revision - KEPT_REVISIONS, None)


def _undoable(desk: Desk) -> tuple[Chain, Chain | None]:
    """What Undo is about: the chains. Which of a script's outputs is shown is a setting."""
    return Chain(desk.pipeline, desk.script and replace(desk.script, name="")), desk.pinned_chain
