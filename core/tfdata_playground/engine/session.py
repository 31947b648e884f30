"""One job, as a probe sees it: its pipeline, its time, and a way to report."""

import gc
import secrets
import tempfile
import threading
import time
from collections.abc import Callable
from typing import Any

from tfdata_playground.engine.chain import Chain
from tfdata_playground.engine.internals import Dataset
from tfdata_playground.engine.loader import Loaded, load
from tfdata_playground.engine.messages import Assignment, Update
from tfdata_playground.engine.replay import Replay, with_spec
from tfdata_playground.engine.requests import PreviewStages, Script, Target, WatchPictures
from tfdata_playground.results import Failure


class Failed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


class Session:
    def __init__(
        self,
        target: Target,
        assignment: Assignment,
        placement: str | None,
        cancelled: threading.Event,
        send: Callable[[Update], None],
    ) -> None:
        self.placement = placement
        self.memory_bytes = assignment.memory_bytes
        self._target, self._seconds, self._cancelled, self._send = target, assignment.seconds, cancelled, send
        self._started = time.monotonic()
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._salt = secrets.randbelow(2**31)
        self._show_model = isinstance(assignment.request, PreviewStages | WatchPictures)
        self._loaded: Loaded | None = None
        self._iterated = False

    @property
    def scratch(self) -> str:
        return self._scratch.name

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def load(self) -> Loaded:
        """The pipeline, ready for a pass. Only building it again resets a layer's seed or a script's generator."""
        used = self._loaded.chain if self._loaded and self._iterated else None
        spent = used and (
            used.changes_variables or (isinstance(self._target, Script) and used.runs_generator)
        )
        if self._loaded is None or spent:
            self._loaded, self._iterated = load(self._target, self.placement, self._show_model), False
            self._send(Update(stages=self._loaded.chain.infos if self._loaded.chain else None))
        return self._loaded

    def discard(self) -> None:
        """Make the next `load` build the pipeline anew."""
        self._loaded = None
        gc.collect()

    def chain(self) -> Chain:
        """The whole pipeline. Keep stage keys from one call to the next, not stages."""
        loaded = self.load()
        if loaded.failure or not loaded.chain:
            raise Failed(loaded.failure or Failure("the chain has no stage that can run."))
        return loaded.chain

    def replay(self, chain: Chain, **options: Any) -> Replay:
        self._iterated = True
        return Replay(chain, self.scratch, self._salt, **options)

    def untouched(self, chain: Chain) -> Dataset:
        """The Dataset just as it was built, unless reading it would write to someone's file cache."""
        self._iterated = True
        if not any(op.kind == "cache" and op.args["filename"] for op in chain.ops):
            return chain.dataset
        replay = self.replay(chain, ids=False)
        return replay.finish(with_spec(replay.build(chain.ops[-1]), chain.dataset.element_spec))

    def check(self) -> None:
        """Stop now if cancelled or nearly out of time, while there is still a chance to say why."""
        if self._cancelled.is_set():
            raise Failed(Failure("the run was cancelled.", kind="cancelled"))
        if self.elapsed > self._seconds - min(1, self._seconds / 5):
            message = f"the run was stopped at the time limit of {self._seconds:g} s. --seconds raises it."
            raise Failed(Failure(message, kind="limit"))

    def report(self, result: Any = None, stage: str | None = None, progress: float | None = None) -> None:
        self._send(Update(result, stage, progress))

    def close(self) -> None:
        self._scratch.cleanup()
