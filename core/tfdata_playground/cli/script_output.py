"""What a script prints, kept from burying the command's result."""

import contextlib
import itertools
import os
import stat
import sys
from collections import deque
from collections.abc import Callable, Iterator

from tfdata_playground import words

LAST_LINES, LAST_LINES_ON_FAILURE = 5, 200
STDERR = 2


@contextlib.contextmanager
def folded_output() -> Iterator[Callable[[str], None] | None]:
    """A function that takes its lines. The last ones go to standard error afterwards, more if the block fails.

    Where standard error is a file there is no function, and the lines go there as they come.
    """
    if stat.S_ISREG(os.fstat(STDERR).st_mode):
        yield None
        return
    last: deque[tuple[int, str]] = deque(maxlen=LAST_LINES_ON_FAILURE)
    numbers, shown = itertools.count(), LAST_LINES_ON_FAILURE
    try:
        yield lambda line: last.append((next(numbers), line))
        shown = LAST_LINES
    finally:
        lines = list(last)[-shown:]
        if lines and (hidden := lines[0][0]):
            note = f"[The script printed {words.count(hidden, 'line')} before these. 2>FILE keeps more.]"
            lines.insert(0, (0, note))
        with contextlib.suppress(OSError):  # the terminal may have been closed
            sys.stderr.writelines(f"{line}\n" for _, line in lines)
