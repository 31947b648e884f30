"""What the app's process holds for all its visitors: settings, the token and the scheduler."""

import hashlib
import os
import runpy
import secrets
import sys
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from tfdata_playground.access import Access
from tfdata_playground.engine.scheduler import Scheduler
from tfdata_playground.limits import Limits

NO_TOKEN = Access(
    roots=(),
    refusal="reading this machine's files needs the address with the token, which the app printed when it started.",
)


def default_roots() -> tuple[Path, ...]:
    return tuple(dict.fromkeys([Path.home().resolve(), Path.cwd().resolve()]))


@dataclass(frozen=True)
class Settings:
    data_roots: tuple[Path, ...] = field(default_factory=default_roots)
    gpu: int | None = None
    limits: Limits = field(default_factory=Limits)
    lessons: Path | None = None


class Server:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.token = secrets.token_urlsafe(24)
        self.scheduler = Scheduler(settings.limits)
        self._uploads = self.scheduler.folder.resolve() / "uploads"

    def accepts(self, token: str | None) -> bool:
        return token is not None and secrets.compare_digest(
            token.encode(errors="replace"), self.token.encode()
        )

    def access(self, token: str | None, browser: str) -> Access:
        """Others on this machine can reach the port, so its files and its Python are only for those with the token."""
        uploads = self._uploads / hashlib.sha256(browser.encode(errors="replace")).hexdigest()[:24]
        return replace(
            Access(self.settings.data_roots, runs_scripts=True) if self.accepts(token) else NO_TOKEN,
            uploads=uploads,
            limits=self.settings.limits,
        )


_launched_with: list[Settings] = []


@cache
def current() -> Server:
    """Under a plain `streamlit run app.py`, the settings are the defaults."""
    return Server(_launched_with[0] if _launched_with else Settings())


def launch(settings: Settings, port: int | None) -> None:
    """Become `streamlit run app.py`. Its other settings are in `.streamlit/config.toml`, beside it."""
    _launched_with.append(settings)
    package = Path(__file__).resolve().parent
    script = next(
        folder / "app.py" for folder in (package, package.parent.parent) if (folder / "app.py").exists()
    )
    sys.argv = [
        "streamlit",
        "run",
        os.fspath(script),
        *([] if port is None else ["--server.port", str(port)]),
    ]
    runpy.run_module("streamlit", run_name="__main__")
