"""Every limit, in one place."""

from dataclasses import dataclass, field

import psutil

MAX_STAGES = 200
MAX_EXPRESSION_LENGTH = 2_000
MAX_EXPRESSION_DEPTH = 50
MAX_VALUES_LENGTH = 100_000
MAX_DOCUMENT_BYTES = 1_000_000
MAX_IMAGE_PIXELS = 120_000_000
MAX_UPLOAD_BYTES = 2_000_000_000
MAX_SCRIPT_BYTES = 1_000_000
MAX_SERVICE_WORKERS = 8
RUN_SECONDS, MAX_RUN_SECONDS = 1.5, 3_600
"""How long a timed run goes on unless it is asked to go longer."""
MAX_ZIPPED_FILES = 500_000


@dataclass(frozen=True)
class Limits:
    """What one run may use. Flags raise these."""

    preview_seconds: float = 15
    run_seconds: float = 120
    memory_bytes: int = field(default_factory=lambda: psutil.virtual_memory().total // 2)

    @property
    def experiment_seconds(self) -> float:
        """For one of the Doctor's experiments, after which it takes a sample or gives up."""
        return max(2, self.run_seconds / 20)
