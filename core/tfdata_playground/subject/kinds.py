"""The kinds of subject: a document, a script, a Dataset in this process, and several of these together."""

import difflib
import os
import shlex
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from tfdata_playground import words
from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.changes import Change, Move, extended
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.engine.plain.failures import Failure, Spot
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.engine.plain.targets import Generated, Live, Script, Target, first_problem
from tfdata_playground.files.notebooks import is_notebook
from tfdata_playground.files.script_text import read_script
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.naming import stage_place
from tfdata_playground.pipeline.program import Program, generate
from tfdata_playground.pipeline.starters import other_readings
from tfdata_playground.subject.base import Subject

HOW_TO_SET = "A setting goes at the end of the command, after --, as in: -- header=no 'types=zip: text'"


@dataclass(frozen=True)
class DocumentSubject(Subject):
    pipeline: Pipeline
    program: Program
    output: str
    access: Access
    from_data: bool = False
    """It is a command's first chain for a data file, whose settings follow `--`."""

    @classmethod
    def of(cls, pipeline: Pipeline, output: str | None = None, access: Access = ANYWHERE) -> Self:
        return cls(pipeline, generate(pipeline, access), pipeline.output(output), access)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self.pipeline.outputs)

    @property
    def source(self) -> str:
        return self.program.source

    @property
    def target(self) -> Target:
        return Generated.of(self.pipeline, self.program, self.output)

    @property
    def targets(self) -> tuple[Target, ...]:
        return tuple(
            Generated.of(self.pipeline, self.program, name) for name in self.pipeline.together(self.output)
        )

    @property
    def problem(self) -> Failure | None:
        return first_problem(self.program)

    @property
    def has_code(self) -> bool:
        """Whether any of the output's stages can run, as those above a problem can."""
        return self.output in self.program.ends

    @property
    def nodes(self) -> list[Node]:
        return [node for node in self.pipeline.chain(self.output) if node.enabled]

    @property
    def flows(self) -> Mapping[str, Flow]:
        return self.program.flows

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.program.parts(self.output) if self.has_code else ()

    @property
    def classes(self) -> tuple[str, ...]:
        return self.flows[self.program.ends[self.output]].classes if self.has_code else ()

    @property
    def simulated(self) -> bool:
        return self.program.simulated

    @property
    def document(self) -> tuple[str, Access]:
        if self.access.roots is None or self.pipeline.own_files():
            return self.pipeline.to_json(), self.access
        # A chain on the samples is the same for every visitor, and so are its results.
        return self.pipeline.to_json(), Access(roots=(), limits=self.access.limits)

    def locate(self, failure: Failure, stages: Sequence[StageInfo]) -> str:
        return " ".join([located(failure, self.pipeline, self.output), *self._advice([failure.stage])])

    @property
    def notes(self) -> list[str]:
        named = (self._with_output(stage, note) for stage, note in self.program.notes.items())
        notes = [*dict.fromkeys(named), *self._advice(self.program.notes)]
        if self.from_data and (others := other_readings(self.nodes[0], self.access)):
            flags = [shlex.quote(f"reading={name}") for name in others]
            notes.append(
                f"To read it in another way, end the command with -- and {words.listing(flags, 'or')}"
            )
        return notes

    def _with_output(self, stage: str, note: str) -> str:
        """Where only one of several outputs has the stage, the note says which."""
        own = [name for name, end in self.pipeline.outputs.items() if stage in self.pipeline.ancestors(end)]
        return f"{own[0]}: {note}" if len(own) == 1 < len(self.outputs) else note

    def _advice(self, stages: Container[str | None]) -> list[str]:
        """What is said of a text file may ask for a setting, and a command has no card for it."""
        readers = (
            node
            for node in self.nodes
            if node.id in stages and node.kind in ("table", "json_lines", "text_lines")
        )
        return [HOW_TO_SET] if self.from_data and any(readers) else []

    def changed(self, changes: tuple[Change, ...]) -> Self:
        return self.of(applied(self.pipeline, changes), self.output, self.access)

    def becomes(self, other: Subject, moves: tuple[Move, ...]) -> bool:
        """Whether these moves are all that sets the two apart."""
        return isinstance(other, DocumentSubject) and self.changed(moves).targets == other.targets

    def diff_with(self, changes: tuple[Change, ...]) -> str:
        before = self.source.splitlines(keepends=True)
        after = self.changed(changes).source.splitlines(keepends=True)
        return "".join(difflib.unified_diff(before, after, "pipeline.py", "tuned.py"))


@dataclass(frozen=True)
class ScriptSubject(Subject):
    script: Script

    @property
    def output(self) -> str:
        return self.script.name

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.script.names or (self.script.name,)

    @property
    def source(self) -> str:
        return read_script(self.script.path) if self.script.source is None else self.script.source

    @property
    def target(self) -> Target:
        return self.script

    @property
    def targets(self) -> tuple[Target, ...]:
        return tuple(replace(self.script, name=name) for name in self.outputs)

    def locate(self, failure: Failure, stages: Sequence[StageInfo]) -> str:
        text = self.source if failure.line and is_notebook(self.script.path.name) else ""
        return script_failure(failure, str(self.script.path), text, stages)

    def changed(self, changes: tuple[Change, ...]) -> "ScriptSubject":
        return ScriptSubject(replace(self.script, changes=extended(self.script.changes, changes)))

    def becomes(self, other: Subject, moves: tuple[Move, ...]) -> bool:
        """Whether `other` is this script with stages moved, perhaps by a longer way than `moves`."""
        if not isinstance(other, ScriptSubject):
            return False
        own = self.script.changes
        start, rest = other.script.changes[: len(own)], other.script.changes[len(own) :]
        same = replace(other.script, changes=start, name=self.script.name) == self.script
        only_moved = all(isinstance(change, Move) for change in rest)
        return same and only_moved and (len(self.outputs) == 1 or rest == moves)

    def with_outputs(self, names: tuple[str, ...]) -> "ScriptSubject":
        name = self.script.name if self.script.name in names else names[0]
        return ScriptSubject(replace(self.script, name=name, names=names))


Editable = DocumentSubject | ScriptSubject
"""What a page shows, and what a command's TARGET names."""


@dataclass(frozen=True, eq=False)
class LiveSubject(Subject):
    dataset: Any
    name: str
    fit: Mapping[str, Any] | None = None

    @property
    def target(self) -> Target:
        return Live(self.dataset, self.name, self.fit)

    def locate(self, failure: Failure, stages: Sequence[StageInfo]) -> str:
        return words.capitalized(failure.message)


@dataclass(frozen=True)
class Group(Subject):
    """One Dataset from each member, as in `check a.py:train b.py:val`."""

    members: tuple[Subject, ...]

    @property
    def target(self) -> Target:
        return self.members[0].target

    @property
    def targets(self) -> tuple[Target, ...]:
        return tuple(member.target for member in self.members)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for member in self.members for note in member.notes))

    @property
    def document(self) -> tuple[str, Access] | None:
        first, *others = (member.document for member in self.members)
        return first if all(other == first for other in others) else None

    def locate(self, failure: Failure, stages: Sequence[StageInfo]) -> str:
        return self.members[failure.target].locate(failure, stages)


def located(failure: Failure, pipeline: Pipeline, output: str | None = None) -> str:
    """As in "Stage 3, batch: the elements of a batch must share one shape"."""
    place = stage_place(failure.stage, pipeline, output)
    return f"{place}: {failure.message}" if place else words.capitalized(failure.message)


def script_failure(failure: Failure, file: str, text: str, stages: Sequence[StageInfo]) -> str:
    """As in "train.py, line 12, batch: the elements of a batch must share one shape". `text` is the script's."""
    stage = next((stage for stage in stages if stage.key == failure.stage), None)
    spot = Spot.of(file, failure.line, text) if failure.line else stage and stage.spot
    place = [
        os.path.basename(spot.file if spot else file),
        spot.in_file if spot else "",
        stage.name if stage else "",
    ]
    return f"{', '.join(filter(None, place))}: {failure.message}"
