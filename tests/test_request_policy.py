"""What a request's class says about how it is run."""

from pathlib import Path

import pytest

from support import target
from tfdata_playground.jobs import requests
from tfdata_playground.jobs.requests import Queue, Script
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.document import straight

DOCUMENT = target(straight("range"))
SCRIPT = Script(Path("train.py"), "ds")


@pytest.mark.parametrize(
    ("asked", "queue", "seconds", "device"),
    [
        (requests.PreviewStages(DOCUMENT), Queue.SHORT, 3, None),
        (requests.Diagnose(DOCUMENT), Queue.LONG, 60, None),
        (requests.FindDevices(), Queue.LONG, 60, "CPU:0"),
        (requests.Tune(DOCUMENT, "GPU:1"), Queue.LONG, 60, "GPU:1"),
    ],
)
def test_a_request_names_its_queue_its_limit_and_its_device(asked, queue, seconds, device):
    limits = Limits(preview_seconds=3, run_seconds=60)
    assert (asked.queue, asked.time_limit(limits), asked.worker_device) == (queue, seconds, device)


def test_a_users_code_or_a_service_spoils_the_worker():
    assert requests.PreviewStages(SCRIPT).spoils_worker
    assert requests.Diagnose(DOCUMENT, (SCRIPT,)).spoils_worker
    assert requests.TimeRun(SCRIPT).spoils_worker
    assert requests.TimeRun(DOCUMENT, step=SCRIPT).spoils_worker
    assert requests.Serve(DOCUMENT).spoils_worker
    assert not requests.TimeRun(DOCUMENT).spoils_worker
    assert not requests.WriteExample("").spoils_worker
