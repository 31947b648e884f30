"""One chain on screen: a document that is being built, or the pipeline of a script."""

import difflib
from collections.abc import Mapping
from dataclasses import replace

from tfdata_playground import words
from tfdata_playground.access import Access
from tfdata_playground.analysis.specs import script_failure
from tfdata_playground.engine.requests import Diagnose, Generated, Script, Target
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.changes import Change, applied
from tfdata_playground.pipeline.codegen import generate
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.layout import Flow
from tfdata_playground.pipeline.links import View
from tfdata_playground.results import Built, Failure, StageInfo


class Side:
    def __init__(self, name: str) -> None:
        self.name = name
        self.failure: Failure | None = None
        self.built = Built()
        self.flows: Mapping[str, Flow] = {}
        """What each stage's elements mean, which only a document says."""
        self.classes: tuple[str, ...] = ()
        self.simulated = False
        self.document: tuple[str, Access] | None = None

    @property
    def outputs(self) -> tuple[str, ...]:
        raise NotImplementedError

    @property
    def output(self) -> str:
        raise NotImplementedError

    @property
    def summary(self) -> str:
        raise NotImplementedError

    def target_of(self, output: str) -> Target:
        raise NotImplementedError

    def target_with(self, changes: tuple[Change, ...]) -> Target:
        raise NotImplementedError

    def can_run(self, partial: bool) -> bool:
        raise NotImplementedError

    def locate(self, failure: Failure) -> str:
        raise NotImplementedError

    @property
    def stages(self) -> list[StageInfo]:
        return self.built.stages

    @property
    def target(self) -> Target:
        return self.target_of(self.output)

    def diagnose(self, view: View, limits: Limits) -> Diagnose:
        first, *others = map(self.target_of, self.outputs)
        shards, ignore = view.shards and bool(others), frozenset(view.ignore)
        return Diagnose(first, tuple(others), shards, ignore, limits.experiment_seconds, self.document)


class BuiltSide(Side):
    def __init__(self, name: str, pipeline: Pipeline, output: str | None, access: Access) -> None:
        super().__init__(name)
        self.pipeline, self.program, self._output = (
            pipeline,
            generate(pipeline, access),
            pipeline.output(output),
        )
        self._access = access
        self.failure, self.flows = naming.first_problem(self.program), self.program.flows
        self.simulated, self.document = self.program.simulated, (pipeline.to_json(), access)
        if end := self.program.ends.get(self._output):
            self.classes = self.flows[end].classes

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self.pipeline.outputs)

    @property
    def output(self) -> str:
        return self._output

    @property
    def summary(self) -> str:
        return naming.summary(self.pipeline, self.output)

    @property
    def nodes(self) -> list[Node]:
        return [node for node in self.pipeline.chain(self.output) if node.enabled]

    def target_of(self, output: str) -> Target:
        return Generated.of(self.pipeline, self.program, output)

    def target_with(self, changes: tuple[Change, ...]) -> Target:
        return self._with(changes).target

    def diff_with(self, changes: tuple[Change, ...]) -> str:
        before, after = (side.program.source.splitlines(True) for side in (self, self._with(changes)))
        return "".join(difflib.unified_diff(before, after, "pipeline.py", "tuned.py"))

    def _with(self, changes: tuple[Change, ...]) -> "BuiltSide":
        return BuiltSide(self.name, applied(self.pipeline, changes), self.output, self._access)

    def can_run(self, partial: bool) -> bool:
        return self.failure is None or (partial and self.output in self.program.ends)

    def locate(self, failure: Failure) -> str:
        return naming.located(failure, self.pipeline, self.output)


class ScriptSide(Side):
    def __init__(self, name: str, script: Script) -> None:
        super().__init__(name)
        self.script = script

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.script.names or ("",)

    @property
    def output(self) -> str:
        return self.script.name

    @property
    def summary(self) -> str:
        changes = f", with {words.count(len(self.script.changes), 'change')}" * bool(self.script.changes)
        return f"{self.script.path.name}{changes}"

    def target_of(self, output: str) -> Target:
        return replace(self.script, name=output)

    def target_with(self, changes: tuple[Change, ...]) -> Target:
        return replace(self.script, changes=self.script.changes + changes)

    def can_run(self, partial: bool) -> bool:
        return self.failure is None and bool(self.script.names)

    def locate(self, failure: Failure) -> str:
        return script_failure(failure, self.script.path.name, self.stages)
