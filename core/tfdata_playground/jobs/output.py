"""What workers print, read as it comes and cut to size, so that it fills neither a disk nor a screen."""

import os
import re
import sys
import threading
from collections.abc import Callable

from tfdata_playground.limits import MAX_PRINTED_LINE, MAX_PRINTED_LINES

DRAIN_SECONDS = 1
COLOURS = re.compile(r"\x1b\[[\d;]*m|\x08")


class Output:
    def __init__(self, take: Callable[[str], object]) -> None:
        """`take` gets each line that is written to the file descriptor `handle`, without its end."""
        source, self.handle = os.pipe()
        self._reader = threading.Thread(target=_read, args=(source, take), daemon=True)
        self._reader.start()

    def close(self) -> None:
        os.close(self.handle)
        self._reader.join(DRAIN_SECONDS)


class Relay:
    """It writes a run's first lines to standard error."""

    lines = 0

    def __call__(self, line: str) -> None:
        self.lines += 1
        if self.lines == MAX_PRINTED_LINES + 1:
            line = f"[The script has printed {MAX_PRINTED_LINES:,} lines. The rest is left out.]"
        if self.lines <= MAX_PRINTED_LINES + 1:
            print(line, file=sys.stderr)


def _read(source: int, take: Callable[[str], object]) -> None:
    """Of a progress bar that redraws its line, it gives the last state."""
    with open(source, encoding="utf-8", errors="replace", newline="") as text:
        line, is_cut = "", False
        while part := text.readline(MAX_PRINTED_LINE):
            if not line or line.endswith("\r"):
                line, is_cut = part, False
            elif part.strip("\r\n"):
                is_cut = True
            if part.endswith("\n"):
                _give(take, line, is_cut)
                line = ""
            elif part.endswith("\r") and not line.endswith("\r"):
                line += "\r"
        if line:
            _give(take, line, is_cut)


def _give(take: Callable[[str], object], line: str, is_cut: bool) -> None:
    try:
        take(
            COLOURS.sub("", line.rstrip("\r\n")) + (" [The rest of this line is left out.]" if is_cut else "")
        )
    except (OSError, ValueError):  # standard error is closed, but the pipe must still be emptied
        return
