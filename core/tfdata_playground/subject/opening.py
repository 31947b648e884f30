"""What a command's TARGET or the app's script form can name."""

import os
import re
import secrets
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.access import ANYWHERE, Access, unquoted
from tfdata_playground.chain_code.reading import as_python
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.script_text import read_script
from tfdata_playground.limits import MAX_DOCUMENT_BYTES, MAX_SCRIPT_BYTES
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.starters import starter
from tfdata_playground.subject.base import Subject
from tfdata_playground.subject.kinds import DocumentSubject, Editable, Group, ScriptSubject

PASTED = "pasted.py"


def open_target(
    text: str, args: Sequence[str] = (), module: bool = False, allow_writes: bool = False
) -> Editable:
    """`pipeline.json`, `pipeline.json:output`, a data file or folder, `script.py:name`, or a `module` likewise."""

    def script(file: Path, name: str, dotted: str = "") -> ScriptSubject:
        source = read_script(file)
        whole = file.resolve()
        return ScriptSubject(
            Script(
                whole, name, tuple(args), source, module=dotted, folder=Path.cwd(), allow_writes=allow_writes
            )
        )

    if module:
        dotted, _, name = text.partition(":")
        path, dotted = _module_file(dotted, Path.cwd())
        return script(path, name, dotted)
    path, name = _path_and_name(text)
    if not path.exists():
        raise PlaygroundError(f"{path} does not exist.")
    if path.suffix.lower() in (".py", ".ipynb") and path.is_file():
        return script(path, name)
    reading = next((arg.partition("=")[2] for arg in args if arg.lstrip("-").startswith("reading=")), "")
    pipeline, is_data = _pipeline(path, reading)
    if args and not is_data:
        raise PlaygroundError(f"{path} is not a script or a data file, so it takes no arguments after --.")
    pipeline = _with_settings(pipeline, [arg for arg in args if not arg.lstrip("-").startswith("reading=")])
    if name and name not in pipeline.outputs:
        raise PlaygroundError(f"{path} has no output {name!r}, only {words.listing(list(pipeline.outputs))}.")
    subject = replace(DocumentSubject.of(pipeline, name), from_data=is_data)
    if subject.problem:
        raise PlaygroundError(subject.locate(subject.problem, ()))
    return subject


def open_targets(
    texts: Sequence[str], args: Sequence[str] = (), module: bool = False, allow_writes: bool = False
) -> Subject:
    """A document that is given alone, with no output named, stands for all its outputs."""
    members = tuple(open_target(text, args, module, allow_writes) for text in texts)
    _, name = _path_and_name(texts[0])
    if len(members) == 1 and not name:
        return members[0]
    if len({member.target for member in members}) < len(members):
        raise PlaygroundError("A target is given twice.")
    return Group(members)


def is_profile(path: Path) -> bool:
    """An `.xplane.pb`, or a log directory as TensorBoard's callback writes it, or a folder on the way there."""
    if not path.is_dir():
        return path.name.endswith(".xplane.pb") and path.exists()
    places = ("", "*/", "profile/*/", "plugins/profile/*/", "*/plugins/profile/*/", "*/*/plugins/profile/*/")
    return any(
        next(path.glob(f"{place}*.xplane.pb"), None)
        for place in places
        if place != "*/" or path.name == "profile"
    )


def open_step(text: str, access: Access) -> Script:
    """`script.py:name`, where the name is a compiled Keras model or a function of one element.

    It may end in `--allow-writes`.
    """
    access.require_scripts("running a script")
    target, flag, _ = text.partition(" --allow-writes")
    path, _, name = unquoted(target).rpartition(":")
    if not path.lower().endswith((".py", ".ipynb")) or not name.isidentifier():
        raise PlaygroundError(f"a step is given as script.py:name, but this is {words.shorten(text, 60)!r}.")
    file = access.locate(path)
    return Script(file, name, source=read_script(file), allow_writes=bool(flag))


def own_script(
    access: Access,
    path: str,
    pasted: str,
    names: str,
    args: str,
    folder: str = "",
    allow_writes: bool = False,
) -> Script:
    """A script as it is given in the app, with its text as it is now. `path` may be "-m package.module"."""
    access.require_scripts("running a script")
    if path.strip() and pasted.strip():
        raise PlaygroundError("give a path or paste a script, not both.")
    working = access.locate(folder) if folder.strip() else None
    if working and not working.is_dir():
        raise PlaygroundError(f"its working folder, {working}, is not a folder.")
    start, module = working or Path.cwd(), ""
    if pasted.strip():
        file = start / PASTED
    elif path.split()[:1] == ["-m"]:
        file, module = _module_file(path.strip()[2:].strip(), start)
        file = access.resolve(file)
    else:
        file = access.locate(str(working / Path(unquoted(path)).expanduser()) if working else path)
        start = working or _project_folder(file)
    source = as_python(pasted) if pasted.strip() else read_script(file)
    if len(source) > MAX_SCRIPT_BYTES:
        raise PlaygroundError(f"it is larger than the limit of {words.size(MAX_SCRIPT_BYTES)}.")
    try:
        arguments = split_arguments(args, windows=os.name == "nt")
    except ValueError as error:
        raise PlaygroundError(f"its arguments cannot be split: {str(error).lower()}.") from None
    wanted = tuple(dict.fromkeys(re.findall(r"\w+", names)))
    return Script(
        file,
        next(iter(wanted), ""),
        arguments,
        source,
        wanted,
        opened=secrets.token_hex(4),
        module=module,
        folder=start,
        names_typed=bool(wanted),
        pasted=bool(pasted.strip()),
        allow_writes=allow_writes,
    )


def split_arguments(text: str, windows: bool) -> tuple[str, ...]:
    """As a shell would. On Windows a backslash is part of a path."""
    return tuple(shlex.split(text.replace("\\", "\\\\") if windows else text))


def read_again(script: Script, edited: bool) -> Script:
    """As its file is now. If that or one of its modules was `edited`, the changes made in the app no longer fit."""
    source = script.source if script.pasted else read_script(script.path)
    script = replace(script, opened=secrets.token_hex(4))
    if source == script.source and not edited:
        return script
    typed = script.names if script.names_typed else ()
    return replace(script, source=source, name=next(iter(typed), ""), names=typed, changes=())


def _project_folder(file: Path) -> Path:
    """The script's own folder, or the one above its package."""
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


def _module_file(dotted: str, folder: Path) -> tuple[Path, str]:
    """The file that `python -m` would run there, and its full name. Nothing is imported."""
    if not all(part.isidentifier() for part in dotted.split(".")):
        raise PlaygroundError(
            f"-m takes a module's name, such as trainer.task, but this is {words.shorten(dotted, 60)!r}."
        )
    for root in (folder, *map(Path, sys.path)):
        base = root.joinpath(*dotted.split("."))
        for file, name in ((base / "__main__.py", f"{dotted}.__main__"), (base.with_suffix(".py"), dotted)):
            if file.is_file():
                return file.resolve(), name
    raise PlaygroundError(f"there is no module {dotted} in {folder} or on Python's path.")


def _path_and_name(text: str) -> tuple[Path, str]:
    named = re.fullmatch(r"(.+):(\w*)", text)
    if named is None or Path(text).exists():
        return Path(text).expanduser(), ""
    return Path(named[1]).expanduser(), named[2]


def _pipeline(path: Path, reading: str) -> tuple[Pipeline, bool]:
    """Also says whether it is a first chain for data, and no pipeline file."""
    if path.is_dir() or path.suffix.lower() != ".json":
        return starter(str(path.resolve()), ANYWHERE, reading), True
    try:
        with path.open("rb") as file:
            content = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None
    if re.match(rb"\W{0,3}\{.*\}\s*\n\{", content):  # JSON Lines
        return starter(str(path.resolve()), ANYWHERE), True
    return Pipeline.from_json(content), False


def _with_settings(pipeline: Pipeline, args: Sequence[str]) -> Pipeline:
    """Each is `name=value`, for the source. Several `types` add up."""
    settings: dict[str, str] = {}
    for name, equals, value in (arg.lstrip("-").partition("=") for arg in args):
        if not equals:
            raise PlaygroundError(f"{name!r} should be a setting and its value, as in separator=semicolon.")
        settings[name] = f"{settings[name]}, {value}" if name == "types" and name in settings else value
    for node in (node for node in pipeline.nodes if settings and not node.inputs):
        if unknown := settings.keys() - node.definition.model_fields.keys():
            known = words.listing(
                [name for name in node.definition.model_fields if name not in ("path", "cost_ms")]
            )
            raise PlaygroundError(f"{node.kind} has no setting {min(unknown)!r}. It has {known or 'none'}.")
        parsed = node.definition.parse({**node.params, **settings})
        pipeline = edits.update(pipeline, node.id, **{name: getattr(parsed, name) for name in settings})
    return pipeline
