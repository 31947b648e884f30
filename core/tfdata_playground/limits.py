"""Every limit, in one place."""

import math
import sys
from dataclasses import dataclass, field

import psutil

MAX_STAGES = 200
MAX_OUTPUTS = 64
MAX_TENSORS, MAX_TUPLE = 4_000, 256
"""In one element, and in one of its tuples."""
MAX_EXPRESSION_LENGTH = 2_000
MAX_EXPRESSION_DEPTH = 50
MAX_VALUES_LENGTH = 100_000
MAX_STAND_IN_LENGTH = 400
MAX_DOCUMENT_BYTES = 1_000_000
MAX_ADDRESS_LENGTH = 60_000
"""Of a link in an address. The web server refuses a request whose head is over 64 kB."""
MAX_SCRIPT_BYTES = 1_000_000
MAX_PRINTED_LENGTH = 20_000
"""Of a pasted script's output, this many characters at its end are shown."""
MAX_PRINTED_LINE, MAX_PRINTED_LINES = 1_000, 5_000
"""The characters of a line, and the lines of a run, that reach standard error from a script."""
DOWNLOAD_SILENCE_SECONDS = 15
MAX_KEPT_BYTES = 2_000_000_000
"""Of the elements of a notebook's generator that runs only once, which are kept to be given back."""
MAX_NOTEBOOK_BYTES = 100_000_000
"""With its outputs, which may be pictures."""
MAX_PROFILE_BYTES = 1_000_000_000
MAX_SERVICE_WORKERS = 8
MOST_REORDERED = 6
MOST_LISTED_FAILURES = 1_000
"""Of the files or records that fail in a check."""
RUN_SECONDS, MAX_RUN_SECONDS = 1.5, 3_600
"""How long a timed run goes on unless it is asked to go longer."""
MAX_ZIPPED_FILES = 500_000
MAX_RECORD_BYTES = 2**31 - 1
"""Protobuf's own limit. A length beyond it is damage."""
MAX_SHOWN_RECORD_BYTES = 32_000_000
"""A larger record is checked and copied in pieces, and not decoded."""
MAX_EXPANSION, EXPANSION_FROM_BYTES = 250, 100_000_000
"""A compressed file that has unpacked to that many bytes may have grown this many times."""
MAX_FEATURES = 2_000
MAX_LISTED_DAMAGE = 1_000
MAX_SHARDS = 4_096
MAX_EXAMPLE_ROWS = 12
MAX_FIXED_LENGTH = 1_000_000
"""Of a feature that is tried on the Parse tab."""


@dataclass(frozen=True)
class Limits:
    """The limits that differ between your own machine and a shared server. Flags raise the first three."""

    preview_seconds: float = 15
    run_seconds: float = 120
    memory_bytes: int = field(default_factory=lambda: psutil.virtual_memory().total // 2)
    upload_bytes: int = 2_000_000_000
    """For each visitor, unpacked, with the files that they have had written."""
    all_uploads_bytes: int | None = None
    """For all visitors together. A new cookie makes a new visitor."""
    upload_idle_seconds: float = math.inf
    """A visitor's files are deleted once they have been away this long."""
    pixels: int = 120_000_000

    @property
    def experiment_seconds(self) -> float:
        """For one of the Doctor's experiments, after which it takes a sample or gives up."""
        return max(2, self.run_seconds / 20)


UNLIMITED = Limits(preview_seconds=math.inf, run_seconds=math.inf, memory_bytes=sys.maxsize)
SHARED = Limits(
    preview_seconds=3,
    run_seconds=60,
    memory_bytes=1_000_000_000,
    upload_bytes=50_000_000,
    all_uploads_bytes=5_000_000_000,
    upload_idle_seconds=2 * 3_600,
    pixels=50_000_000,
)


MAX_DEALT = 2_000_000
"""The examples of one epoch that Replicas follows."""
MAX_WORKERS = MAX_REPLICAS = 8
