"""The program that the pool starts: a supervisor of workers that have every view's probes."""

import sys
from pathlib import Path

from tfdata_playground.jobs.worker import supervisor
from tfdata_playground.pipeline.document import straight
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views import folders
from tfdata_playground.views.build.request import PreviewStages


def _load() -> PreviewStages:
    folders.load_probes()
    return PreviewStages(DocumentSubject.of(straight("range", "map", "filter", "shuffle", "batch")).target)


if __name__ == "__main__":
    supervisor.main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), _load)
