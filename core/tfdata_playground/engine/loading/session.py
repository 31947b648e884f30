"""A task that has a pipeline: loading it, and getting copies of it to read."""

import contextlib
import gc
import io
import secrets
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from tfdata_playground import words
from tfdata_playground.changes import Change
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.engine.internals.functions import GeneratorSource
from tfdata_playground.engine.loading.borrowing import Borrowed, needs_borrowing
from tfdata_playground.engine.loading.loader import Loaded, Purpose, load
from tfdata_playground.engine.loading.rewinding import Rewinding
from tfdata_playground.engine.ops.pairs import with_spec
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.messages import Assignment, Update
from tfdata_playground.engine.plain.polling import every
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.engine.plain.specs import Built, Switch
from tfdata_playground.engine.plain.targets import Generated, Live, Script
from tfdata_playground.engine.plain.task import Failed, Task
from tfdata_playground.engine.replay.diffs import diff, edited
from tfdata_playground.engine.replay.replay import Replay
from tfdata_playground.engine.scripts import downloading
from tfdata_playground.engine.source.frames import running_in
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.limits import MAX_KEPT_BYTES, MAX_PRINTED_LENGTH

LINE_SECONDS = 0.2


class _Ending(io.TextIOBase):
    """It keeps the last of what is written, however much that is."""

    text = ""

    def write(self, text: str) -> int:
        self.text = (self.text + text)[-MAX_PRINTED_LENGTH:]
        return len(text)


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
            looks_inside=request.looks_inside,
        )
        self._loaded: Loaded | None = None
        self._iterated = False
        self.switches_of: Callable[[Chain], tuple[Switch, ...]] = lambda _: ()
        """A probe that has some sets this before it loads."""
        self._rewinds = request.rewinds_generators
        self._generators: list[tuple[GeneratorSource, Rewinding | Borrowed]] = []
        self._has_scripts = bool(request.scripts)
        self._is_timing = request.is_timing

    def load(self) -> Loaded:
        """A script is run once, however often this is called."""
        if self._loaded is None:
            pasted = any(isinstance(target, Script) and target.pasted for target in self._targets)
            printed = _Ending()
            with self.reporting_lines(), contextlib.redirect_stdout(printed if pasted else sys.stdout):
                self._loaded = load(self._targets, self.purpose)
            built = Built(printed=printed.text)
            if chain := self._loaded.chain:
                self._make_rewindable(chain)
                ends = {name: end.key for name, end in chain.ends.items()}
                built = Built(chain.infos, ends, self._loaded.diff, self.switches_of(chain), printed.text)
            if chain or printed.text:
                self._send(Update(built=built))
        return self._loaded

    @property
    def borrowed(self) -> list[tuple[GeneratorSource, Borrowed]]:
        """The caller's generators that run only once."""
        return [
            (source, generator) for source, generator in self._generators if isinstance(generator, Borrowed)
        ]

    def close(self) -> None:
        if self._loaded and self._loaded.chain and isinstance(self._targets[0], Live):
            self._loaded.chain.reset()
        for source, generator in self.borrowed:
            source.replace(generator.give_back())
        super().close()

    def check(self) -> None:
        super().check()
        if self._generators and sum(generator.nbytes for _, generator in self.borrowed) > MAX_KEPT_BYTES:
            kept = f"{words.size(MAX_KEPT_BYTES)} of its elements have been kept to be given back"
            raise Failed(Failure(f"its generator runs only once, and {kept}.", kind="limit"))

    def _make_rewindable(self, chain: Chain) -> None:
        is_live = isinstance(self._targets[0], Live)
        if not (is_live or (self._rewinds and isinstance(self._targets[0], Script))):
            return
        sources = (source for op in chain.closed.ops if op.function for source in op.traced.generators)
        for source in dict.fromkeys(sources):
            if not is_live or needs_borrowing(source.generator):
                kept = Borrowed(source.generator, self._is_timing) if is_live else Rewinding(source.generator)
                self._generators.append((source, kept))
                source.replace(kept)

    def _start_pass(self, chain: Chain) -> None:
        chain.reset()
        for _, generator in self._generators:
            generator.rewind()

    def reporting_lines(self) -> contextlib.AbstractContextManager[None]:
        """Say where a script is, in case it hangs or takes its process down, and what it is downloading."""
        files = [str(target.path) if isinstance(target, Script) else None for target in self._targets]

        last = time.monotonic()

        def report() -> None:
            nonlocal last
            place, download, before, last = running_in(files), downloading.status(), last, time.monotonic()
            seconds = last - before if download else 0
            self._started += seconds
            running = place and (files.index(place[0]), place[1])
            self._send(Update(running=running, download=download, downloaded_for=seconds))

        return every(LINE_SECONDS, report) if self._has_scripts else contextlib.nullcontext()

    def unused(self) -> tuple[Chain, Dataset]:
        """With empty caches, for a timed run. A document is built anew, and a script's is copied."""
        if isinstance(self._targets[0], Generated):
            if self._iterated:
                self._loaded, self._iterated = None, False
                gc.collect()
            return self.chain(), self.untouched(self.chain())
        chain = self.chain()
        return chain, (self.fresh if above(chain.end, Kind.CACHE) else self.untouched)(chain)

    def chain(self) -> Chain:
        """The whole pipeline."""
        loaded = self.load()
        if loaded.failure or not loaded.chain:
            raise Failed(loaded.failure or Failure("the chain has no stage that can run."))
        return loaded.chain

    def as_diff(self, changes: tuple[Change, ...]) -> str:
        """For a script: these changes, after those that it came with, as an edit of its text. Otherwise empty."""
        script = self._targets[0]
        if not isinstance(script, Script):
            return ""
        as_written = self.load().as_written or self.chain().closed
        return diff(as_written, script.changes + changes, script.working_folder)

    def as_edits(self, changes: tuple[Change, ...]) -> dict[str, str]:
        """As `as_diff`, with the new text of each file."""
        script = self._targets[0]
        if not isinstance(script, Script):
            return {}
        return edited(self.load().as_written or self.chain().closed, script.changes + changes)

    def replay(
        self, chain: Chain, kind: Callable[..., Any] = Replay, process: int = 0, **options: Any
    ) -> Any:
        """Another `process` draws other seeds where the pipeline has none."""
        self._start_pass(chain)
        return kind(chain, self.scratch, self.salt + process, **options)

    def fresh(self, chain: Chain, end: Op | None = None) -> Dataset:
        """A copy with empty caches and no ids, which gives the elements as the pipeline does."""
        replay = self.replay(chain, ids=False)
        end = end or chain.end
        return replay.finish(with_spec(replay.build(end), end.dataset.element_spec))

    def untouched(self, chain: Chain) -> Dataset:
        """The Dataset just as it was built, unless reading it would change the caller's own, or write a file cache."""
        self._iterated = True
        self._start_pass(chain)
        writes = any(op.is_a(Kind.CACHE) and op.args["filename"] for op in chain.ops)
        if not (writes or isinstance(self._targets[0], Live)):
            return chain.end.dataset
        return self.fresh(chain)
