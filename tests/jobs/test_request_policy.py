"""What a request's class says about how it is run."""

from pathlib import Path

import pytest

from support import target
from tfdata_playground.engine.plain.requests import FindDevices, Queue
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.views.build.request import PreviewStages
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.records.request import WriteExample
from tfdata_playground.views.timeline.request import Serve, TimeRun, Tune

DOCUMENT = target(straight("range"))
SCRIPT = Script(Path("train.py"), "ds")


@pytest.mark.parametrize(
    ("asked", "queue", "seconds", "device"),
    [
        (PreviewStages(DOCUMENT), Queue.SHORT, 3, None),
        (Diagnose(DOCUMENT), Queue.LONG, 60, None),
        (FindDevices(), Queue.LONG, 60, "CPU:0"),
        (Tune(DOCUMENT, "GPU:1"), Queue.LONG, 60, "GPU:1"),
    ],
)
def test_a_request_names_its_queue_its_limit_and_its_device(asked, queue, seconds, device):
    limits = Limits(preview_seconds=3, run_seconds=60)
    assert (asked.queue, asked.time_limit(limits), asked.worker_device) == (queue, seconds, device)


def test_a_users_code_or_a_service_spoils_the_worker():
    assert PreviewStages(SCRIPT).spoils_worker
    assert Diagnose(DOCUMENT, (SCRIPT,)).spoils_worker
    assert TimeRun(SCRIPT).spoils_worker
    assert TimeRun(DOCUMENT, step=SCRIPT).spoils_worker
    assert Serve(DOCUMENT).spoils_worker
    assert not TimeRun(DOCUMENT).spoils_worker
    assert not WriteExample("").spoils_worker
