"""One chain on screen: a document that is being built, or the pipeline of a script."""

import difflib
from collections.abc import Mapping
from dataclasses import replace

from tfdata_playground.access import Access
from tfdata_playground.changes import Change
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.files.script_text import read_script
from tfdata_playground.jobs.requests import Diagnose, Generated, Script, Target, TimeRun, Train, WriteShards
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.document import Node, Pipeline, straight
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.links import View
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.record_settings import Sharding
from tfdata_playground.reports.stage_summaries import script_failure
from tfdata_playground.results.failures import Failure
from tfdata_playground.results.specs import Built, StageInfo

NO_TRAINING = (
    "Training needs the sample fashion as its source: only that has held-out images for a true accuracy."
)


class Side:
    def __init__(self, name: str) -> None:
        self.name = name
        self.failure: Failure | None = None
        self.built = Built()
        self.flows: Mapping[str, Flow] = {}
        """What each stage's elements mean, which only a document says."""
        self.access = Access(roots=())
        self.classes: tuple[str, ...] = ()
        self.parts: tuple[Part, ...] = ()
        self.simulated = False
        self.document: tuple[str, Access] | None = None

    @property
    def outputs(self) -> tuple[str, ...]:
        raise NotImplementedError

    @property
    def output(self) -> str:
        raise NotImplementedError

    @property
    def outline(self) -> list[tuple[str, str, str]]:
        """Each stage's key, its name, and all that it is set to."""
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

    def timing(self, view: View, device: str, own_step: Script | None = None) -> TimeRun:
        step_ms = view.step_ms if view.step == "simulated" and own_step is None else None
        return TimeRun(self.target, device, step_ms, view.epochs, view.seconds, view.model, own_step)

    def training(self) -> Train:
        raise PlaygroundError(NO_TRAINING)

    def writing(self, sharding: Sharding, destination: Destination | None = None) -> WriteShards:
        return WriteShards(self.target, sharding, self.parts, destination)


def differing(side: Side, other: Side) -> set[str]:
    """The keys of the stages that `other` lacks, has elsewhere or has with other settings."""
    if not (side.outline and other.outline):
        return set()
    # In one order for both sides, so that they agree on which stage has moved.
    first, second = sorted((side, other), key=lambda each: each.name)
    before, after = ([item[1:] for item in each.outline] for each in (first, second))
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    same = {
        (block.a if side is first else block.b) + offset
        for block in matcher.get_matching_blocks()
        for offset in range(block.size)
    }
    return {key for number, (key, _, _) in enumerate(side.outline) if number not in same}


class BuiltSide(Side):
    def __init__(self, name: str, pipeline: Pipeline, output: str | None, access: Access) -> None:
        super().__init__(name)
        self.pipeline, self.program, self._output = (
            pipeline,
            generate(pipeline, access),
            pipeline.output(output),
        )
        self.access = access
        # A chain on the samples is the same for everyone, and so are its results.
        reader = access if pipeline.own_files() else Access(roots=(), limits=access.limits)
        self.failure, self.flows = naming.first_problem(self.program), self.program.flows
        self.simulated, self.document = self.program.simulated, (pipeline.to_json(), reader)
        if end := self.program.ends.get(self._output):
            self.classes = self.flows[end].classes
            self.parts = self.program.parts(self._output)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self.pipeline.outputs)

    @property
    def output(self) -> str:
        return self._output

    @property
    def outline(self) -> list[tuple[str, str, str]]:
        def settings(node: Node) -> str:
            inner = [
                *node.walk(),
                *(other for end in node.inputs[1:] for other in self.pipeline.chain_to(end)),
            ]
            return repr([(each.kind, each.params) for each in inner if each.enabled])

        return [(node.id, node.kind, settings(node)) for node in self.nodes]

    @property
    def nodes(self) -> list[Node]:
        return [node for node in self.pipeline.chain(self.output) if node.enabled]

    def target_of(self, output: str) -> Target:
        return Generated.of(self.pipeline, self.program, output)

    def target_with(self, changes: tuple[Change, ...]) -> Target:
        return self._with(changes).target

    def training(self) -> Train:
        """The held-out images go through the image stages that are not random."""
        source, *rest = (node for node in self.pipeline.chain() if node.enabled)
        if (source.kind, source.params.get("name")) != ("sample", "fashion"):
            raise PlaygroundError(NO_TRAINING)
        fixed = [(node.kind, node.params) for node in rest if node.definition.family == "image"]
        unseen = straight(("sample", {"name": "fashion_held_out"}), *fixed, ("batch", {"batch_size": 500}))
        first, *others = map(self.target_of, self.outputs)
        return Train(first, Generated.of(unseen, generate(unseen, self.access)), next(iter(others), None))

    def diff_with(self, changes: tuple[Change, ...]) -> str:
        before, after = (side.program.source.splitlines(True) for side in (self, self._with(changes)))
        return "".join(difflib.unified_diff(before, after, "pipeline.py", "tuned.py"))

    def _with(self, changes: tuple[Change, ...]) -> "BuiltSide":
        return BuiltSide(self.name, applied(self.pipeline, changes), self.output, self.access)

    def can_run(self, partial: bool) -> bool:
        return self.failure is None or (partial and self.output in self.program.ends)

    def locate(self, failure: Failure) -> str:
        return naming.located(failure, self.pipeline, self.output)


class ScriptSide(Side):
    def __init__(self, name: str, script: Script) -> None:
        super().__init__(name)
        self.script = script

    @property
    def source(self) -> str:
        return read_script(self.script.path) if self.script.source is None else self.script.source

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.script.names or ("",)

    @property
    def output(self) -> str:
        return self.script.name

    @property
    def outline(self) -> list[tuple[str, str, str]]:
        return [(stage.key, stage.name, repr((stage.function, stage.settings))) for stage in self.stages]

    def target_of(self, output: str) -> Target:
        return replace(self.script, name=output)

    def target_with(self, changes: tuple[Change, ...]) -> Target:
        return replace(self.script, changes=self.script.changes + changes)

    def can_run(self, partial: bool) -> bool:
        return self.failure is None and bool(self.script.names)

    def locate(self, failure: Failure) -> str:
        return script_failure(failure, self.script.path.name, self.stages)
