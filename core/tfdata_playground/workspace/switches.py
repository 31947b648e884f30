"""The Timeline's switches, as a table of the chains that they lead to.

Every position is made from one and the same chain, so a switch that is turned back gives that chain again, and
none has to wait for a worker to look at the result of the last.
"""

import contextlib
import itertools
from dataclasses import dataclass, replace

from tfdata_playground.changes import Change, Insert, Place, Remove, Set
from tfdata_playground.engine.plain.specs import Switch
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.views.timeline.request import SwitchedOff, TimelineSettings
from tfdata_playground.workspace.commands import Command
from tfdata_playground.workspace.desk import Chain, Desk

CALLS = "num_parallel_calls"
Position = frozenset[str]
"""The names of the switches that are on."""


@dataclass(frozen=True)
class Board:
    chains: dict[Position, Chain]
    taken: dict[str, tuple[SwitchedOff, ...]]
    """For each switch that is on in the first chain, what turning it off takes away."""
    output: str | None

    @classmethod
    def of(cls, desk: Desk, switches: tuple[Switch, ...]) -> "Board":
        """`switches` are what a worker has found for the chain being edited, in the order in which they combine."""
        start = position_of(switches)
        chains = {start: desk.chain}
        for count in range(1, len(switches) + 1):
            for *others, last in itertools.combinations(switches, count):
                before = start ^ {switch.name for switch in others}
                with contextlib.suppress(PlaygroundError):  # that position cannot be chosen
                    if before in chains and (turned := _turned(chains[before], last, desk)) != chains[before]:
                        chains[before ^ {last.name}] = turned
        taken = {switch.name: _taken(desk.chain, switch) for switch in switches if switch.on}
        return cls(chains, taken, desk.view.output)

    def position(self, desk: Desk) -> Position | None:
        """`None` if the chain being edited is not on the board."""
        if desk.view.output != self.output:
            return None
        return next((position for position, chain in self.chains.items() if chain == desk.chain), None)


def position_of(switches: tuple[Switch, ...]) -> Position:
    return frozenset(switch.name for switch in switches if switch.on)


@dataclass(frozen=True)
class Turn(Command):
    board: Board
    name: str
    on: bool

    def means_the_same(self, then: Desk, now: Desk) -> bool:
        return then.lineage == now.lineage and self.board.position(now) is not None

    def result(self, desk: Desk) -> Desk:
        now = self.board.position(desk) or frozenset()
        wanted = now | {self.name} if self.on else now - {self.name}
        if wanted not in self.board.chains:
            raise PlaygroundError(f"This chain has no place for {self.name}.")
        desk = desk.editing(self.board.chains[wanted])
        if self.on or self.name not in self.board.taken:
            return desk
        others = [each for each in TimelineSettings.of(desk.view).switched_off if each.switch != self.name]
        return desk.viewed({"switched_off": [*others, *self.board.taken[self.name]]})


def _turned(chain: Chain, switch: Switch, desk: Desk) -> Chain:
    """A switch that goes on brings back what it took away, if that is still to be had."""
    taken = [each for each in TimelineSettings.of(desk.view).switched_off if each.switch == switch.name]
    if chain.script:
        restored = chain if switch.on else _restored_script(chain, taken)
        return restored if restored != chain else chain.changed(switch.changes)
    pipeline, output = chain.pipeline, desk.view.output
    if not switch.on:
        restored_document = _restored_document(pipeline, taken or _unused_card(pipeline, output, switch.name))
        if restored_document != pipeline:
            return Chain(restored_document)
    for change in switch.changes:
        pipeline = _with_change(pipeline, output, change)
    return Chain(pipeline)


def _with_change(pipeline: Pipeline, output: str | None, change: Change) -> Pipeline:
    """A card is switched off and not deleted, so that it keeps its place and its parameters."""
    if isinstance(change, Remove):
        return edits.switch(pipeline, change.stage, False)
    if isinstance(change, Insert) and change.kind == "prefetch":  # below the cards that are off, too
        change = replace(change, at=Place(pipeline.chain(output)[-1].id))
    return edits.applied(pipeline, (change,))


def _taken(chain: Chain, switch: Switch) -> tuple[SwitchedOff, ...]:
    calls = {} if chain.script else {node.id: node.params.get(CALLS) for node in chain.pipeline.walk()}
    return tuple(
        SwitchedOff(
            switch=switch.name,
            stage=change.stage,
            calls=calls.get(change.stage) if isinstance(change, Set) else None,
        )
        for change in switch.changes
        if isinstance(change, Set | Remove)
    )


def _unused_card(pipeline: Pipeline, output: str | None, kind: str) -> list[SwitchedOff]:
    """The last one of this kind that was switched off on its card. A prefetch counts only at the end."""
    for node in reversed(pipeline.chain(output)):
        if node.kind == kind and not node.enabled:
            return [SwitchedOff(switch=kind, stage=node.id)]
        if kind == "prefetch" and node.enabled:
            break
    return []


def _restored_document(pipeline: Pipeline, taken: list[SwitchedOff]) -> Pipeline:
    nodes = {node.id: node for node in pipeline.walk()}
    for each in taken:
        node = nodes.get(each.stage)
        if node and each.calls is None and node.kind.startswith(each.switch):
            pipeline = edits.switch(pipeline, node.id, True)
        elif node and each.calls is not None and CALLS in node.params:
            pipeline = edits.update(pipeline, node.id, **{CALLS: each.calls})
    return pipeline


def _restored_script(chain: Chain, taken: list[SwitchedOff]) -> Chain:
    assert chain.script is not None
    latest_first = list(reversed(chain.script.changes))
    for each in taken:
        change = Set(each.stage, CALLS, None) if each.switch == "parallel calls" else Remove(each.stage)
        if change in latest_first:
            latest_first.remove(change)
    return replace(chain, script=replace(chain.script, changes=tuple(reversed(latest_first))))
