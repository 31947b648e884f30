"""What a pipeline can be given as: a document's code, a script, or a Dataset in this process."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tfdata_playground.changes import Change
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.program import Program

FIT_TRAIN, FIT_VAL = "train (fit)", "val (fit)"
"""The names of the Datasets that a script gives to `Model.fit`."""
TOP_LEVEL = re.compile(r"^def (\w+).*(?:\n+ .*)*|^(\w+) = .*(?:\n[ }].*)*", re.MULTILINE)
"""A function or a constant in generated code, where text is always escaped onto one line."""


@dataclass(frozen=True)
class Generated:
    """A document's code."""

    source: str
    output: str | None
    lines: tuple[tuple[int, str], ...]
    names: tuple[tuple[str, str], ...]
    path: tuple[str, ...]
    """The nodes that lead to the output, for when the code fails part of the way."""
    file_state: str
    model_input: int | None = None
    """If the model starts with layers of its own, the place of the image among the element's tensors."""

    @classmethod
    def of(cls, pipeline: Pipeline, program: Program, output: str | None = None) -> "Generated":
        chain = [node.id for node in pipeline.chain(output) if node.id in program.flows]
        roles = [part.role for part in program.flows[chain[-1]].parts] if chain else []
        return cls(
            source=program.source,
            output=pipeline.output(output) if len(pipeline.outputs) > 1 else None,
            lines=tuple(program.lines.items()),
            names=tuple((node.id, node.kind) for node in pipeline.walk() if node.id in program.flows),
            path=tuple(chain),
            file_state=program.file_state,
            model_input=roles.index("image") if "image" in roles and program.in_model & set(chain) else None,
        )

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The text of each top-level name."""
        return {match[1] or match[2]: match[0] for match in TOP_LEVEL.finditer(self.source)}

    def with_definitions(self, code: str) -> tuple[str, ...]:
        """Some of its code, and the definitions which that uses, however indirectly."""
        texts = [code]
        for text in texts:
            used = sorted(set(re.findall(r"\w+", text)) & self.definitions.keys())
            texts += [self.definitions[name] for name in used if self.definitions[name] not in texts]
        return tuple(texts)

    def code_up_to(self, key: str) -> tuple[str, ...]:
        """All that runs until that node's Dataset is made."""
        last = max(line for line, node in self.lines if node == key)
        start = "\n".join(self.source.split("\n")[:last])
        return self.with_definitions(start.rpartition("\ndef build(")[2])


@dataclass(frozen=True)
class Script:
    """A user's file, and the Dataset in it or a function that returns one. No name: what it trains on."""

    path: Path
    name: str
    args: tuple[str, ...] = ()
    source: str | None = None
    """Its text, in place of what is on disk."""
    names: tuple[str, ...] = ()
    """All the Datasets that `changes` may speak of."""
    changes: tuple[Change, ...] = ()
    opened: str = ""
    """Differs each time that the app opens it, because what it imports and reads may have changed."""
    names_typed: bool = False
    """Whether the user gave `names`. Otherwise they were found, and a new text may have others."""
    module: str = ""
    """Its dotted name, if it is run as by `python -m`."""
    folder: Path | None = None
    """The working folder. Without one, the worker stays in its own."""
    pasted: bool = False
    """It has no file. `tf`, `np` and `keras` are defined for it, and what it prints is kept to be shown."""
    allow_writes: bool = False
    """It works on the real files, and what it writes stays."""
    edits: tuple[tuple[str, str], ...] = ()
    """Its own file or its modules' files, each with a text that is run in place of what is on disk."""

    @property
    def how_to_name(self) -> str:
        return "Name one under Its Datasets, in Your script." if self.opened else "Add :name to the path."

    @property
    def how_to_allow(self) -> str:
        switch = "Allow writes, in Your script," if self.opened else "--allow-writes"
        return f"{switch} lets it go on, with your real files."

    @property
    def working_folder(self) -> str:
        """Where the paths in its diffs start."""
        return str(self.folder or self.path.parent)


@dataclass(frozen=True, eq=False)
class Live:
    """A Dataset in this process."""

    dataset: Any
    name: str
    fit: Mapping[str, Any] | None = field(default=None, compare=False)
    """The model that is to be trained on it, and the steps and epochs that its `fit` is given."""


Target = Generated | Script | Live


def first_problem(program: Program) -> Failure | None:
    return next((Failure(message, node_id) for node_id, message in program.problems.items()), None)
