"""What a command's TARGET or the app's script form can name, and how to speak of it."""

import re
import secrets
import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.access import ANYWHERE, Access, unquoted
from tfdata_playground.codegen.layout import Part
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.script_text import read_script
from tfdata_playground.jobs.requests import Generated, Script, Target
from tfdata_playground.limits import MAX_DOCUMENT_BYTES, MAX_SCRIPT_BYTES
from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.program import Program, generate
from tfdata_playground.pipeline.starters import starter
from tfdata_playground.reports.stage_summaries import script_failure
from tfdata_playground.results.failures import Failure
from tfdata_playground.results.specs import StageInfo


@dataclass(frozen=True)
class Opened:
    target: Target
    pipeline: Pipeline | None = None
    program: Program | None = None
    output: str | None = None
    named: bool = False

    def all_outputs(self) -> list["Opened"]:
        """A document's every output, unless one was named."""
        if self.pipeline is None or self.program is None or self.named:
            return [self]
        return [
            replace(self, target=Generated.of(self.pipeline, self.program, name), output=name)
            for name in self.pipeline.outputs
        ]

    @property
    def parts(self) -> tuple[Part, ...]:
        """Only a document says what its tensors mean."""
        return self.program.parts(self.output) if self.program and self.output else ()

    def explain(self, failure: Failure, stages: Sequence[StageInfo]) -> str:
        if isinstance(self.target, Script):
            return script_failure(failure, self.target.path.name, stages)
        assert self.pipeline is not None
        return naming.located(failure, self.pipeline, self.output)


def open_target(text: str, args: Sequence[str] = ()) -> Opened:
    """`pipeline.json`, `pipeline.json:output`, a data file or folder, or `script.py:name`."""
    named = None if Path(text).exists() else re.fullmatch(r"(.+\.(?:py|json)):(\w*)", text, re.IGNORECASE)
    path, name = Path(named[1] if named else text).expanduser(), named[2] if named else ""
    if not path.exists():
        raise PlaygroundError(f"{path} does not exist.")
    if path.suffix.lower() == ".py" and path.is_file():
        return Opened(Script(path.resolve(), name, tuple(args)))
    if args:
        raise PlaygroundError(f"{path} is not a script, so it takes no arguments after --.")
    pipeline = _pipeline(path)
    if name and name not in pipeline.outputs:
        raise PlaygroundError(f"{path} has no output {name!r}, only {words.listing(list(pipeline.outputs))}.")
    program, output = generate(pipeline), pipeline.output(name)
    if problem := naming.first_problem(program):
        raise PlaygroundError(naming.located(problem, pipeline, output))
    return Opened(Generated.of(pipeline, program, output), pipeline, program, output, named=bool(name))


def open_step(text: str, access: Access) -> Script:
    """`script.py:name`, where the name is a compiled Keras model or a function of one element."""
    access.require_scripts("running a script")
    path, _, name = unquoted(text).rpartition(":")
    if not path.lower().endswith(".py") or not name.isidentifier():
        raise PlaygroundError(f"a step is given as script.py:name, but this is {words.shorten(text, 60)!r}.")
    file = access.locate(path)
    return Script(file, name, source=read_script(file))


def own_script(access: Access, path: str, pasted: str, names: str, args: str) -> Script:
    """A script as it is given in the app. Its text is read now, so that a later edit of the file runs nothing."""
    access.require_scripts("running a script")
    if path.strip() and pasted.strip():
        raise PlaygroundError("give a path or paste a script, not both.")
    file = Path.cwd() / "pasted.py" if pasted.strip() else access.locate(path)
    source = textwrap.dedent(pasted) if pasted.strip() else read_script(file)
    if len(source) > MAX_SCRIPT_BYTES:
        raise PlaygroundError(f"it is larger than the limit of {words.size(MAX_SCRIPT_BYTES)}.")
    try:
        arguments = tuple(shlex.split(args))
    except ValueError as error:
        raise PlaygroundError(f"its arguments cannot be split: {str(error).lower()}.") from None
    wanted = tuple(dict.fromkeys(re.findall(r"\w+", names)))
    return Script(file, next(iter(wanted), ""), arguments, source, wanted, opened=secrets.token_hex(4))


def _pipeline(path: Path) -> Pipeline:
    if path.is_dir() or path.suffix.lower() != ".json":
        return starter(str(path.resolve()), ANYWHERE)
    try:
        with path.open("rb") as file:
            return Pipeline.from_json(file.read(MAX_DOCUMENT_BYTES + 1))
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None
