"""What a script prints, kept from burying the command's result."""

import contextlib
import os
import stat
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from typing import IO

from tfdata_playground import words

LAST_LINES = 5
STDERR = 2


@contextlib.contextmanager
def folded_output() -> Iterator[int]:
    """A file descriptor for it. Its last lines go to standard error afterwards, or all of it if the block fails.

    Where standard error is a file, everything goes there as it comes.
    """
    if stat.S_ISREG(os.fstat(STDERR).st_mode):
        yield STDERR
        return
    with tempfile.TemporaryFile() as file:
        try:
            yield file.fileno()
        except BaseException:
            sys.stderr.writelines(_lines(file))
            raise
        last = deque(enumerate(_lines(file), 1), LAST_LINES)
        if last and (hidden := last[-1][0] - LAST_LINES) > 0:
            print(
                f"[The script printed {words.count(hidden, 'line')} before these. 2>FILE keeps them all.]",
                file=sys.stderr,
            )
        sys.stderr.writelines(line for _, line in last)


def _lines(file: IO[bytes]) -> Iterator[str]:
    """Of a progress bar that redraws its line, the last state."""
    file.seek(0)
    return (line.decode(errors="replace").rstrip("\r\n").rpartition("\r")[2] + "\n" for line in file)
