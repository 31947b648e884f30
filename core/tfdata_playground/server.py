"""What the app's process holds for all its visitors: settings, the token, the scheduler and the uploads."""

import hashlib
import os
import re
import runpy
import secrets
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from tfdata_playground import platforms
from tfdata_playground.access import Access
from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.requests import FindDevices
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.guesser import Guesser
from tfdata_playground.jobs.queues import Job, JobLane
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.jobs.store import Store
from tfdata_playground.limits import SHARED, Limits
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.build.request import PreviewStages

NO_TOKEN = Access(
    roots=(),
    refusal="reading this machine's files needs the address with the token, which the app printed when it started.",
    lacks_token=True,
)
TABLE_SECONDS = 0.3
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
SHARED_VARIABLE, NAMES_VARIABLE = "TFDATA_PLAYGROUND_SHARED", "TFDATA_PLAYGROUND_NAMES"
TOKEN_VARIABLE, TOKEN_HEADER = "TFDATA_PLAYGROUND_TOKEN", "X-Playground-Token"
"""How Jupyter, which has checked who its user is, gives the app a token and then shows it in each request."""


def default_roots() -> tuple[Path, ...]:
    return tuple(dict.fromkeys([Path.home().resolve(), Path.cwd().resolve()]))


@dataclass(frozen=True)
class ServerSettings:
    data_roots: tuple[Path, ...] = field(default_factory=default_roots)
    gpu: int | None = None
    limits: Limits = field(default_factory=Limits)
    lessons: Path | None = None
    shared: bool = False
    """Everyone may read the data roots, and nobody may run Python."""
    address: str = "localhost"
    host_names: tuple[str, ...] = ()
    """What browsers may call the server, besides localhost. Each may have a port."""
    how_to_name: str = "--name {}"

    @classmethod
    def for_streamlit(cls, address: str | None) -> "ServerSettings":
        """Under a plain `streamlit run app.py`."""
        names = tuple(os.environ.get(NAMES_VARIABLE, "").replace(",", " ").split())
        private = cls(host_names=names, how_to_name=f"the environment variable {NAMES_VARIABLE}={{}}")
        is_asked = os.environ.get(SHARED_VARIABLE, "").lower() not in ("", "0", "false", "no")
        if address in LOCAL_NAMES and not is_asked:
            return private
        return replace(private, data_roots=(), limits=SHARED, shared=True, address=address or "0.0.0.0")

    @property
    def host(self) -> str:
        """For the address that is printed."""
        if self.address in LOCAL_NAMES:
            return "localhost"
        if self.host_names:
            return re.sub(r":\d+$", "", self.host_names[0])
        return f"[{self.address}]" if ":" in self.address else self.address

    def check(self) -> None:
        if not self.shared and self.address not in LOCAL_NAMES:
            raise PlaygroundError("--address opens the app to others, so it needs --shared.")
        if odd := next((name for name in self.host_names if "/" in name), None):
            raise PlaygroundError(f"--name takes a host name alone, such as lab.example.org, and not {odd}.")
        if self.address in ("0.0.0.0", "::") and not self.host_names:
            raise PlaygroundError(
                f"--address {self.address} needs --name, with the host name that people will type."
            )
        temporary = Path(tempfile.gettempdir()).resolve()
        if holder := next(
            (root for root in self.data_roots if self.shared and temporary.is_relative_to(root)), None
        ):
            raise PlaygroundError(
                f"--data {holder} holds {temporary}, so everyone could read everyone's uploads."
            )


class Server:
    def __init__(self, settings: ServerSettings, scheduler: Scheduler) -> None:
        self.settings = settings
        self.scheduler = scheduler
        self.guesser = Guesser(scheduler)
        self.is_in_jupyter = TOKEN_VARIABLE in os.environ
        self.token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(24)
        self._uploads = scheduler.folder.resolve() / "uploads"
        self._last_seen: dict[Path, float] = {}
        self._lane = JobLane("server")

    def find_devices(self) -> Job[Devices]:
        return self.scheduler.submit(self._lane, FindDevices())

    def accepts(self, token: str | None) -> bool:
        given = (token or "").encode(errors="replace")
        return not self.settings.shared and secrets.compare_digest(given, self.token.encode())

    def access(self, token: str | None, browser: str) -> Access:
        """Others on this machine can reach the port, so its files and its Python are only for those with the token."""
        roots = self.settings.data_roots
        uploads = hashlib.sha256(browser.encode(errors="replace")).hexdigest()[:24]
        self._last_seen[self._uploads / uploads] = time.monotonic()
        if self.settings.shared:
            offered = f", and the files in {', '.join(map(str, roots))}" if roots else ""
            access = Access(roots, f"this shared server reads only the samples and your uploads{offered}.")
            access = replace(access, why_no_scripts="is not possible on a shared server.")
        else:
            access = Access(roots, runs_scripts=True) if self.accepts(token) else NO_TOKEN
        return replace(
            access, uploads=self._uploads / uploads, limits=self.settings.limits, patience=TABLE_SECONDS
        )

    def delete_abandoned_uploads(self) -> None:
        for folder, seen in list(self._last_seen.items()):
            if time.monotonic() - seen > self.settings.limits.upload_idle_seconds:
                del self._last_seen[folder]
                shutil.rmtree(folder, ignore_errors=True)


_launched_with: list[ServerSettings] = []


def listening_on(address: str | None) -> None:
    """Streamlit's address decides the settings, unless `launch` has given them."""
    _launched_with.append(ServerSettings.for_streamlit(address))


@cache
def current() -> Server:
    settings = _launched_with[0] if _launched_with else ServerSettings()
    platforms.share_heaps()
    store = Store(platformdirs.user_cache_path("tfdata-playground", appauthor=False) / "results")
    scheduler = Scheduler(settings.limits, previews=2 if settings.shared else 1, store=store)
    scheduler.keep(PreviewStages(DocumentSubject.of(LANDING, None, NO_TOKEN).target))
    return Server(settings, scheduler)


def for_jupyter() -> dict[str, Any]:
    """The entry that jupyter-server-proxy adds to JupyterLab's launcher."""
    token = secrets.token_urlsafe(24)
    return {
        "command": [sys.executable, "-P", "-m", "tfdata_playground", "serve", "--port", "{port}"],
        "environment": {TOKEN_VARIABLE: token},
        "request_headers_override": {TOKEN_HEADER: token},
        "launcher_entry": {"title": "tf.data Playground"},
        "timeout": 60,
    }


def launch(settings: ServerSettings, port: int | None) -> None:
    """Become `streamlit run app.py`. Its other settings are in `.streamlit/config.toml`, beside it."""
    settings.check()
    _launched_with.append(settings)
    package = Path(__file__).resolve().parent
    script = next(
        folder / "app.py" for folder in (package, package.parent.parent) if (folder / "app.py").exists()
    )
    options = [("address", settings.address), ("maxUploadSize", settings.limits.upload_bytes // 1_000_000)]
    if port is not None:
        options.append(("port", port))
    sys.argv = [
        "streamlit",
        "run",
        os.fspath(script),
        *(f"--server.{name}={value}" for name, value in options),
    ]
    runpy.run_module("streamlit", run_name="__main__")
