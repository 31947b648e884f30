"""A download is whole or absent, is off the clock, and is made once."""

import http.server
import io
import os
import re
import tarfile
import threading
import time
from dataclasses import replace

import pytest

from confinement.systems import request, run, state
from support import until
from tfdata_playground.jobs.queues import JobLane

SYSTEMS = ["view, user", "guard, user"]
CONTENT = os.urandom(300_000)


def archive():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        member = tarfile.TarInfo("rows/all")
        member.size = len(CONTENT)
        tar.addfile(member, io.BytesIO(CONTENT))
    return packed.getvalue()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/rows.bin")
            return self.end_headers()
        self.server.asked.append(self.path)
        body = archive() if self.path.endswith(".tar") else CONTENT
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:200_000])
        self.server.going.wait()
        return None if self.path == "/broken.bin" else self.wfile.write(body[200_000:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        serving.asked, serving.going = [], threading.Event()
        serving.url = f"http://127.0.0.1:{serving.server_port}"
        serving.handle_error = lambda *_: None
        serving.going.set()
        threading.Thread(target=serving.serve_forever, args=(0.02,), daemon=True).start()
        yield serving
        serving.going.set()
        serving.shutdown()


def getting(home, url, more=""):
    home.mkdir(exist_ok=True)
    return f"""os.environ.update(KERAS_HOME={str(home)!r}, no_proxy='127.0.0.1')
import keras
path = keras.utils.get_file(origin={url!r}, cache_dir={str(home)!r}{more})
ds = tf.data.Dataset.from_tensors(os.path.getsize(path + '/rows/all' if os.path.isdir(path) else path))"""


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_whole_download_stays_in_its_cache_and_is_unpacked_once(scheduler_of, server, tmp_path, system):
    body = getting(tmp_path / "keras", f"{server.url}/rows.tar", ", extract=True")
    jobs = [run(scheduler_of(system), tmp_path, body, opened=opened) for opened in "ab"]
    assert [(job.failure, job.result, job.thrown_away) for job in jobs] == [(None, [len(CONTENT)], "")] * 2
    assert [path.read_bytes() for path in tmp_path.glob("keras/datasets/*/rows/all")] == [CONTENT]
    assert (server.asked, len(os.listdir(tmp_path / "keras/datasets"))) == (["/rows.tar"], 2)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_download_shows_progress_and_is_absent_if_it_is_stopped_or_breaks(
    scheduler_of, server, tmp_path, system
):
    scheduler, lane = scheduler_of(system), JobLane("test")
    server.going.clear()
    job = scheduler.submit(lane, request(tmp_path, getting(tmp_path / "keras", f"{server.url}/rows.bin")))
    until(lambda: job.download and job.download.share > 0.4)
    assert re.fullmatch(r"Downloading rows.bin: \d+ kB of 300 kB", job.download.text)
    scheduler.cancel(lane)
    job.finished.wait()
    server.going.set()
    broken = run(scheduler, tmp_path, getting(tmp_path / "keras", f"{server.url}/broken.bin"))
    assert ("broke off at 200 kB of 300 kB" in broken.failure.message, state(tmp_path / "keras")) == (
        True,
        {},
    )


@pytest.mark.slow
def test_a_download_is_not_counted_against_the_limit(scheduler_of, server, tmp_path, monkeypatch):
    scheduler = scheduler_of("guard, user")
    monkeypatch.setattr(scheduler, "limits", replace(scheduler.limits, preview_seconds=6))
    server.going.clear()
    job = scheduler.submit(
        JobLane("test"), request(tmp_path, getting(tmp_path / "keras", f"{server.url}/rows.bin"))
    )
    until(lambda: server.asked)
    time.sleep(6.5)
    server.going.set()
    job.finished.wait()
    assert (job.failure, job.result) == (None, [len(CONTENT)])


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    "fetch",
    [
        "import urllib.request; urllib.request.urlretrieve(url, 'rows')",
        "import requests; open('rows', 'wb').write(requests.get(url).content)",
    ],
)
def test_a_download_to_another_place_is_fetched_once_for_all_views(
    scheduler_of, server, tmp_path, system, fetch
):
    body = f"os.environ['no_proxy'] = '127.0.0.1'; url = '{server.url}/moved'; {fetch}\n"
    body += "ds = tf.data.Dataset.from_tensors(os.path.getsize('rows'))"
    results = [run(scheduler_of(system), tmp_path, body, opened=opened).result for opened in "aab"]
    assert (results, server.asked, state(tmp_path)) == ([[len(CONTENT)]] * 3, ["/rows.bin"] * 2, {})
