"""Where in a user's code a Dataset was made."""

from dataclasses import dataclass
from typing import Any

from tfdata_playground.results.failures import Site

Dataset = Any


@dataclass(frozen=True)
class Origin:
    """Where a Dataset was made."""

    tag: str
    """Its name in a profiler trace."""
    call: int
    """Datasets that one public call makes, such as the two in `list_files`, share this."""
    method: str
    line: int | None
    """In the file that was run."""
    sites: tuple[Site, ...] = ()
    """The calls under way in the user's own files, the innermost first."""
