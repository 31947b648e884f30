"""Keeping TensorFlow's remarks on the Doctor's own experiments out of the caller's output."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator

STDERR = 2
OF_EXPERIMENTS = (
    b"did not fully read the dataset being cached",
    b"Local rendezvous is aborting",
    b"huffle buffer",
)
"""An experiment stops reading when it has seen enough. TensorFlow's C++ writes these, so no logger can."""


@contextlib.contextmanager
def without_cache_warnings() -> Iterator[None]:
    """Whatever else is written to standard error meanwhile comes afterwards."""
    with tempfile.TemporaryFile() as file:
        sys.stderr.flush()
        original = os.dup(STDERR)
        os.dup2(file.fileno(), STDERR)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(original, STDERR)
            os.close(original)
            file.seek(0)
            for line in file:
                if not any(text in line for text in OF_EXPERIMENTS):
                    os.write(STDERR, line)
