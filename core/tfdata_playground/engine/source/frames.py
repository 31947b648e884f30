"""Telling the user's code from libraries', on the stack and on disk."""

import gc
import itertools
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from types import FrameType

from tfdata_playground.engine.plain.failures import Site

_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    str(Path(__file__).resolve().parents[2]),
    "<frozen",
)


held_threads: set[int | None] = set()
"""Those of scripts that have been stopped for good."""


def is_users(filename: str) -> bool:
    installed = "site-packages" in filename or "dist-packages" in filename
    return not (installed or filename.startswith(_LIBRARIES) or is_converted(filename))


def is_converted(filename: str) -> bool:
    """Whether it is AutoGraph's copy of a function, which has lines of its own."""
    return "__autograph_generated_file" in filename


def stack(frame: FrameType | None = None) -> Iterator[FrameType]:
    """From `frame`, or from here, outwards."""
    frame = frame or sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def running_in(filenames: Collection[str | None]) -> tuple[str, int] | None:
    """The file and line of the innermost call that any thread is making in one of these files."""
    for thread, frames in all_stacks().items():
        for frame in () if thread in held_threads else frames:
            if frame.f_code.co_filename in filenames:
                return frame.f_code.co_filename, frame.f_lineno
    return None


def all_stacks() -> dict[int | None, list[FrameType]]:
    """By thread."""
    # A collection could hand the interpreter to a thread whose frames are being read, which crashes Python 3.11.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return {thread: list(stack(top)) for thread, top in sys._current_frames().items()}
    finally:
        if collecting:
            gc.enable()


def user_sites(frames: Iterable[FrameType]) -> tuple[Site, ...]:
    """The calls that these frames are making, for those in the user's files."""
    return tuple(_site(frame) for frame in frames if is_users(frame.f_code.co_filename))


def _site(frame: FrameType) -> Site:
    _, end_line, _, end_column = next(itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return Site(frame.f_code.co_filename, frame.f_lineno, (end_line or 0, end_column or 0))
