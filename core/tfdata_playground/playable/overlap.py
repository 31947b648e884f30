"""The Timeline's switches, as the chains that they lead to."""

from typing import Any

from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.playable.runs import Runs
from tfdata_playground.playable.states import ControlSpec, Position
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.workspace.answers import Answer, Side
from tfdata_playground.workspace.desk import Desk
from tfdata_playground.workspace.switches import Board


def switched(runs: Runs, timed: Answer[Any], most_turned: int) -> list[tuple[Position, Side]]:
    """The chain that was timed comes first."""
    subject, switches = timed.side.subject, timed.built.switches
    if isinstance(subject, DocumentSubject):
        desk = Desk(pipeline=subject.pipeline).viewed({"output": subject.output})
    else:
        desk = Desk(pipeline=LANDING, script=subject.script)
    chains = Board.of(desk, switches).chains
    start = next(iter(chains))
    return [
        (
            {switch.name: switch.name in position for switch in switches},
            Side(timed.side.name, runs.subject(chain, subject.output)),
        )
        for position, chain in chains.items()
        if len(position ^ start) <= most_turned
    ]


def switch_controls(timed: Answer[Any]) -> list[ControlSpec]:
    return [{"key": switch.name, "kind": "switch", "label": switch.name} for switch in timed.built.switches]
