"""Where in a user's code a Dataset was made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tfdata_playground.engine.plain.failures import Site

Dataset = Any


@dataclass(frozen=True, eq=False)
class UtilityCall:
    """A call of a Keras function that builds a whole pipeline, such as `image_dataset_from_directory`."""

    function: Callable[..., Any]
    arguments: Mapping[str, Any]
    """By name, with the defaults."""
    listings: tuple[tuple[str, ...], ...] = ()
    """If it was given a list of labels: the script's lists and columns of as many names."""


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
    utility: UtilityCall | None = None
    part: int = 0
    """Which of the utility's Datasets it belongs to, where that returns two."""
    inner: "Origin | None" = None
    """Its own call, if the user's function made it while `method` was tracing that function."""
