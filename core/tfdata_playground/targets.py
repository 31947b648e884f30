"""What a command's TARGET argument can be, and how to speak of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.access import ANYWHERE
from tfdata_playground.analysis.specs import script_failure
from tfdata_playground.engine.requests import Generated, Script, Target
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_DOCUMENT_BYTES
from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.codegen import Program, generate
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.starters import starter
from tfdata_playground.results import Failure, StageInfo


@dataclass(frozen=True)
class Opened:
    target: Target
    pipeline: Pipeline | None = None
    program: Program | None = None
    output: str | None = None

    def explain(self, failure: Failure, stages: Sequence[StageInfo]) -> str:
        if isinstance(self.target, Script):
            return script_failure(failure, self.target.path.name, stages)
        assert self.pipeline is not None
        return naming.located(failure, self.pipeline, self.output)


def open_target(text: str) -> Opened:
    """`pipeline.json`, `pipeline.json:output`, a data file or folder, or `script.py:name`."""
    named = None if Path(text).exists() else re.fullmatch(r"(.+\.(?:py|json)):(\w*)", text, re.IGNORECASE)
    path, name = Path(named[1] if named else text).expanduser(), named[2] if named else ""
    if not path.exists():
        raise PlaygroundError(f"{path} does not exist.")
    if path.suffix.lower() == ".py" and path.is_file():
        return Opened(Script(path.resolve(), name))
    pipeline = _pipeline(path)
    if name and name not in pipeline.outputs:
        raise PlaygroundError(f"{path} has no output {name!r}, only {words.listing(list(pipeline.outputs))}.")
    program, output = generate(pipeline), pipeline.output(name)
    if problem := naming.first_problem(program):
        raise PlaygroundError(naming.located(problem, pipeline, output))
    return Opened(Generated.of(pipeline, program, output), pipeline, program, output)


def _pipeline(path: Path) -> Pipeline:
    if path.is_dir() or path.suffix.lower() != ".json":
        return starter(str(path.resolve()), ANYWHERE)
    try:
        with path.open("rb") as file:
            return Pipeline.from_json(file.read(MAX_DOCUMENT_BYTES + 1))
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None
