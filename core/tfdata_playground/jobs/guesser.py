"""Running previews that nobody has asked for yet, while nothing else runs."""

import threading
from collections.abc import Iterable
from typing import Any

from tfdata_playground.engine.plain.requests import Request
from tfdata_playground.jobs.scheduler import Scheduler

QUIET_SECONDS = 0.7
"""Someone who is still editing needs the cores, and will not want these previews."""
GUESS_SECONDS = 2
"""For each preview. A swap can make a quick chain fill the memory."""


class Guesser:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._replaced = threading.Event()

    def anticipate(self, requests: Iterable[Request[Any]]) -> None:
        """They take the place of those named before. Each is drawn from `requests` only when its turn comes."""
        self._replaced.set()
        self._replaced = threading.Event()
        if requests:
            threading.Thread(target=self._run, args=(requests, self._replaced), daemon=True).start()

    def _run(self, requests: Iterable[Request[Any]], replaced: threading.Event) -> None:
        if replaced.wait(QUIET_SECONDS):
            return
        for request in requests:
            while not (replaced.is_set() or self._scheduler.run_if_idle(request, GUESS_SECONDS)):
                replaced.wait(QUIET_SECONDS)
            if replaced.is_set():
                return
