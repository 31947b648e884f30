"""A task that has a pipeline: loading it, and getting copies of it to read."""

import contextlib
import gc
import secrets
import threading
from collections.abc import Callable
from typing import Any

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.loading.loader import Loaded, Purpose, load
from tfdata_playground.engine.ops.pairs import with_spec
from tfdata_playground.engine.replay.replay import Replay
from tfdata_playground.engine.source.frames import running_in
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.jobs.messages import Assignment, Update
from tfdata_playground.jobs.polling import every
from tfdata_playground.jobs.requests import Probe, Script
from tfdata_playground.jobs.task import Failed, Task
from tfdata_playground.results.failures import Failure
from tfdata_playground.results.specs import Built

LINE_SECONDS = 0.2


class Session(Task):
    def __init__(
        self,
        request: Probe[Any],
        assignment: Assignment,
        placement: str | None,
        cancelled: threading.Event,
        send: Callable[[Update], None],
    ) -> None:
        super().__init__(assignment, cancelled, send)
        self.placement = placement
        self._targets = request.targets
        self.salt = secrets.randbelow(2**31)
        self.purpose = Purpose(
            self.scratch,
            placement if request.places_on_device else None,
            show_model=request.shows_model,
            together=request.keeps_validation,
            outline=request.keeps_all_outputs,
        )
        self._loaded: Loaded | None = None
        self._iterated = False

    def load(self) -> Loaded:
        """The pipeline, ready for a pass. Only running a script again resets its generator."""
        used = self._loaded.chain if self._loaded and self._iterated else None
        if self._loaded is None or (used and used.runs_generator and isinstance(self._targets[0], Script)):
            with self.reporting_lines():
                self._loaded = load(self._targets, self.purpose)
            self._iterated = False
            if chain := self._loaded.chain:
                ends = {name: end.key for name, end in chain.ends.items()}
                self._send(Update(built=Built(chain.infos, ends, self._loaded.diff)))
        return self._loaded

    def reporting_lines(self) -> contextlib.AbstractContextManager[None]:
        """Say where a script is, in case it hangs or takes its process down."""
        files = [str(target.path) if isinstance(target, Script) else None for target in self._targets]

        def report() -> None:
            place = running_in(files)
            self._send(Update(running=place and (files.index(place[0]), place[1])))

        return every(LINE_SECONDS, report) if any(files) else contextlib.nullcontext()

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

    def replay(self, chain: Chain, kind: Callable[..., Any] = Replay, **options: Any) -> Any:
        self._iterated = True
        chain.reset()
        return kind(chain, self.scratch, self.salt, **options)

    def fresh(self, chain: Chain, end: Op | None = None) -> Dataset:
        """A copy with empty caches and no ids, which gives the elements as the pipeline does."""
        replay = self.replay(chain, ids=False)
        end = end or chain.end
        return replay.finish(with_spec(replay.build(end), end.dataset.element_spec))

    def untouched(self, chain: Chain) -> Dataset:
        """The Dataset just as it was built, unless reading it would write to someone's file cache."""
        self._iterated = True
        chain.reset()
        if not any(op.is_a(Kind.CACHE) and op.args["filename"] for op in chain.ops):
            return chain.dataset
        return self.fresh(chain)
