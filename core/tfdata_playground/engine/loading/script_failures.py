"""Why a script could not be loaded, with its line."""

import os
import re
import traceback

from tfdata_playground.confinement.overlay import CANNOT_TAKE
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.engine.scripts.taking import NothingToTake
from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.source_text import spot_of
from tfdata_playground.errors import PlaygroundError

UNKNOWN_SHAPE = (
    r"contains no shape|unknown rank|unknown TensorShape|rank of .* (must|should) be (known|defined)"
)


def script_failure(error: BaseException, script: Script) -> Failure:
    filename = str(script.path)
    line = next(reversed(lines_in(error, filename)), None)
    if isinstance(error, NothingToTake):
        return Failure(
            str(error), line=error.site.line if error.site and error.site.file == filename else None
        )
    if isinstance(error, PlaygroundError):
        return Failure(str(error), line=line)
    if isinstance(error, SyntaxError) and error.filename == filename:
        return Failure(f"SyntaxError: {error.msg}", line=error.lineno)
    if isinstance(error, SystemExit):
        usage = ""
        if error.code in (1, 2) and not script.args:
            where = "under Its arguments, in Your script" if script.opened else "after --"
            usage = f" If it needs arguments, give them {where}."
        return Failure(
            f"the script exited ({error.code}) before its Dataset could be read.{usage}", line=line
        )
    cause, kind = last_line(str(error)), type(error).__name__
    sentences = [f"{kind}: {cause.removeprefix(f'{kind}: ')}", *getattr(error, "__notes__", ())]
    if re.search(UNKNOWN_SHAPE, cause):
        sentences.append(
            "A tensor's shape is not known there. Declare it with tf.ensure_shape after py_function, decode_image "
            "or parse_tensor, or in from_generator's output_signature."
        )
    if not script.allow_writes and any(os.strerror(code) in cause for code in CANNOT_TAKE):
        sentences.append(f"The private copy of the files cannot take that change. {script.how_to_allow}")
    places = [(frame.f_code.co_filename, n) for frame, n in traceback.walk_tb(error.__traceback__)]
    file, innermost = next((place for place in reversed(places) if is_users(place[0])), (filename, 0))
    if line and file != filename:
        sentences.append(f"It was raised at {spot_of(file, innermost)}.")
    return Failure(
        ". ".join(each.rstrip(".") for each in sentences) + "." if sentences[1:] else sentences[0], line=line
    )


def lines_in(error: BaseException, filename: str) -> list[int]:
    frames = traceback.walk_tb(error.__traceback__)
    return [line for frame, line in frames if frame.f_code.co_filename == filename]
