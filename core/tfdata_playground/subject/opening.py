"""What a command's TARGET or the app's script form can name."""

import re
import secrets
import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.access import ANYWHERE, Access, unquoted
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.script_text import read_script
from tfdata_playground.jobs.requests import Script
from tfdata_playground.limits import MAX_DOCUMENT_BYTES, MAX_SCRIPT_BYTES
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.starters import starter
from tfdata_playground.subject.base import Subject
from tfdata_playground.subject.kinds import DocumentSubject, Editable, Group, ScriptSubject


def open_target(text: str, args: Sequence[str] = ()) -> Editable:
    """`pipeline.json`, `pipeline.json:output`, a data file or folder, or `script.py:name`."""
    path, name = _path_and_name(text)
    if not path.exists():
        raise PlaygroundError(f"{path} does not exist.")
    if path.suffix.lower() == ".py" and path.is_file():
        return ScriptSubject(Script(path.resolve(), name, tuple(args)))
    if args:
        raise PlaygroundError(f"{path} is not a script, so it takes no arguments after --.")
    pipeline = _pipeline(path)
    if name and name not in pipeline.outputs:
        raise PlaygroundError(f"{path} has no output {name!r}, only {words.listing(list(pipeline.outputs))}.")
    subject = DocumentSubject.of(pipeline, name)
    if subject.problem:
        raise PlaygroundError(subject.locate(subject.problem, ()))
    return subject


def open_targets(texts: Sequence[str], args: Sequence[str] = ()) -> Subject:
    """A document that is given alone, with no output named, stands for all its outputs."""
    members = tuple(open_target(text, args) for text in texts)
    _, name = _path_and_name(texts[0])
    if len(members) == 1 and not name:
        return members[0]
    if len({member.target for member in members}) < len(members):
        raise PlaygroundError("A target is given twice.")
    return Group(members)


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


def _path_and_name(text: str) -> tuple[Path, str]:
    named = re.fullmatch(r"(.+\.(?:py|json)):(\w*)", text, re.IGNORECASE)
    if named is None or Path(text).exists():
        return Path(text).expanduser(), ""
    return Path(named[1]).expanduser(), named[2]


def _pipeline(path: Path) -> Pipeline:
    if path.is_dir() or path.suffix.lower() != ".json":
        return starter(str(path.resolve()), ANYWHERE)
    try:
        with path.open("rb") as file:
            return Pipeline.from_json(file.read(MAX_DOCUMENT_BYTES + 1))
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None
