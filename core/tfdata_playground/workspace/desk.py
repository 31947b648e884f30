"""The workspace as a value."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import Field, InstanceOf, ValidationError

from tfdata_playground.changes import Change, extended
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Pipeline, first_problem
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.views.links import View, Workspace


@dataclass(frozen=True)
class Chain:
    """A document, or the script that is open in its place."""

    pipeline: Pipeline
    script: Script | None = None

    def changed(self, changes: tuple[Change, ...]) -> "Chain":
        if self.script:
            return replace(self, script=replace(self.script, changes=extended(self.script.changes, changes)))
        return Chain(applied(self.pipeline, changes))


class Desk(Workspace):
    """A workspace with what a link never holds."""

    script: InstanceOf[Script] | None = Field(None, exclude=True)
    pinned_script: InstanceOf[Script] | None = Field(None, exclude=True)
    lineage: int = Field(0, exclude=True)
    """Edits keep it, and opening another chain gives a new one. A stage's id means one stage only within it."""

    @property
    def chain(self) -> Chain:
        """The one being edited."""
        return Chain(self.pipeline, self.script)

    @property
    def pinned_chain(self) -> Chain | None:
        return Chain(self.pinned, self.pinned_script) if self.pinned else None

    def editing(self, chain: Chain) -> Self:
        return self.model_copy(update={"pipeline": chain.pipeline, "script": chain.script})

    def pinning(self, chain: Chain | None) -> Self:
        pipeline, script = (chain.pipeline, chain.script) if chain else (None, None)
        return self.model_copy(update={"pinned": pipeline, "pinned_script": script})

    def viewed(self, settings: Mapping[str, Any]) -> Self:
        """A dotted name, such as `records.sharding.shards`, sets one part of a setting."""
        if not settings:
            return self
        values = self.view.model_dump()
        for name, value in settings.items():
            *groups, last = name.split(".")
            group = values
            for each in groups:
                group = group[each]
            group[last] = value
        try:
            return self.model_copy(update={"view": View.model_validate(values)})
        except ValidationError as error:
            raise PlaygroundError(f"That setting is not possible: {first_problem(error)}.") from None
