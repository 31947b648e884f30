"""A server that is open to a class."""

import io
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import photo_folder, stage
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import uploads
from tfdata_playground.jobs import queues
from tfdata_playground.jobs.queues import FairQueue, Job, JobCache, JobLane
from tfdata_playground.limits import SHARED
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.server import Server, ServerSettings
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.subject.opening import open_step, own_script
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.records.request import WriteExample


@pytest.fixture
def server(tmp_path):
    limits = replace(SHARED, upload_bytes=100, all_uploads_bytes=150)
    settings = ServerSettings((photo_folder(tmp_path / "class"),), limits=limits, shared=True)
    return Server(settings, SimpleNamespace(folder=tmp_path / "private"))


def upload(access, name, size):
    return uploads.store(access.uploads, name, io.BytesIO(b"a" * size), uploads.allowance(access))


def failure(access, kind, path):
    found = DocumentSubject.of(straight(stage(kind, path=str(path))), None, access).problem
    return found.message if found else ""


def test_even_the_token_runs_no_script_and_reads_nothing_outside_the_roots(server, tmp_path):
    access = server.access(server.token, "ada")
    for attempt in (
        lambda: own_script(access, "", "ds = 1", "", ""),
        lambda: open_step("a.py:model", access),
    ):
        with pytest.raises(PlaygroundError, match="not possible on a shared server"):
            attempt()
    assert failure(access, "folder", tmp_path / "class") == ""
    for path in (photo_folder(tmp_path / "other"), "sample:../..", "~", "gs://bucket/photos"):
        assert "this shared server reads only" in failure(access, "folder", path)


def test_an_upload_is_its_visitors_alone(server):
    ada, bo = server.access(None, "ada"), server.access(None, "bo")
    assert failure(ada, "text_lines", upload(ada, "a.txt", 9)) == ""
    for path in ("upload:a.txt", ada.uploads / "a.txt", f"upload:../{ada.uploads.name}/a.txt", "upload:.."):
        assert failure(bo, "text_lines", path)


def test_uploads_are_limited_in_all_and_deleted_once_their_visitor_is_away(server):
    ada, bo = server.access(None, "ada"), server.access(None, "bo")
    upload(ada, "a.txt", 100)
    with pytest.raises(PlaygroundError, match="may take 50 B"):
        upload(bo, "b.txt", 60)
    upload(bo, "b.txt", 50)
    with pytest.MonkeyPatch.context() as patch:
        later = time.monotonic() + SHARED.upload_idle_seconds + 1
        patch.setattr("tfdata_playground.server.time", SimpleNamespace(monotonic=lambda: later))
        server.access(None, "bo")
        server.delete_abandoned_uploads()
    assert (ada.uploads.exists(), bo.uploads.exists()) == (False, True)


def test_visitors_ask_for_the_same_results_on_the_samples(server):
    ada, bo = (DocumentSubject.of(LANDING, None, server.access(None, name)) for name in ("ada", "bo"))
    assert Diagnose.about(ada, SHARED) == Diagnose.about(bo, SHARED)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (ServerSettings(address="0.0.0.0"), "needs --shared"),
        (ServerSettings(host_names=("https://lab.example.org",)), "a host name alone"),
        (ServerSettings((), shared=True, address="0.0.0.0"), "needs --name"),
        (ServerSettings((Path(tempfile.gettempdir()).resolve(),), shared=True), "everyone's uploads"),
    ],
)
def test_unsafe_settings_are_refused(settings, message):
    with pytest.raises(PlaygroundError, match=message):
        settings.check()


def test_whoever_has_used_the_workers_waits_longer_but_not_for_ever():
    queue = FairQueue()
    queue.charge([JobLane("greedy")], 3)
    asked = {"greedy": 100, "ada": 101, "bo": 102, "late": 104}
    waiting = {name: Job(None, lanes={JobLane(name)}, asked_at=at) for name, at in asked.items()}
    queue.waiting += waiting.values()
    assert [queue.position(job) for job in waiting.values()] == [3, 1, 2, 4]
    taken = [queue.take() for _ in waiting]
    assert [{lane.visitor for lane in job.lanes} for job in taken] == [{"ada"}, {"bo"}, {"greedy"}, {"late"}]


def test_the_cache_keeps_what_is_asked_for_and_stays_within_its_bytes():
    cache, requests = JobCache(), [WriteExample(str(number)) for number in range(8)]
    for request in requests:
        job = Job(request, nbytes=queues.CACHED_BYTES // 4)
        job.finished.set()
        cache.put(job)
        cache.get(requests[0])
    assert [number for number, request in enumerate(requests) if cache.get(request)] == [0, 5, 6, 7]


@pytest.mark.parametrize(
    ("address", "variable", "shared"),
    [
        ("localhost", "", False),
        ("::1", "0", False),
        ("localhost", "1", True),
        ("0.0.0.0", "", True),
        (None, "0", True),
    ],
)
def test_under_streamlit_run_any_address_but_localhost_is_shared(monkeypatch, address, variable, shared):
    monkeypatch.setenv("TFDATA_PLAYGROUND_SHARED", variable)
    monkeypatch.setenv("TFDATA_PLAYGROUND_NAMES", "a.example.org, b.example.org")
    settings = ServerSettings.for_streamlit(address)
    assert (settings.shared, settings.limits == SHARED, settings.data_roots == ()) == (shared,) * 3
    assert settings.host_names == ("a.example.org", "b.example.org")


@pytest.mark.parametrize(
    ("address", "names", "host"),
    [
        ("::1", (), "localhost"),
        ("fd00::7", (), "[fd00::7]"),
        ("::", ("lab.example.org:8443",), "lab.example.org"),
    ],
)
def test_the_printed_address_can_be_typed(address, names, host):
    assert ServerSettings(address=address, host_names=names).host == host
