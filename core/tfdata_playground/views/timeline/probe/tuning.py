"""Searching for a faster pipeline that gives the same data."""

import functools
import statistics
from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import proposals
from tfdata_playground.doctor.examination import faults
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.lab.checksums import Checksums, same_values
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.speedup import beyond_noise, is_faster
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.platforms import usable_cores
from tfdata_playground.views.timeline.probe.laps import Changes, Laps
from tfdata_playground.views.timeline.request import Trial, Tune, Tuning

PAIRS = 5
SEARCH_SHARE = 0.6
"""Of the time limit. The rest is for measuring the winner."""
EXPECTED_TRIALS = 7


@answer.register
def run(request: Tune, session: Session) -> Tuning:
    search = _Search(Laps(request, session))
    budget = session.elapsed + SEARCH_SHARE * session.remaining
    for number, proposal in enumerate(search.proposals()):
        session.report(progress=SEARCH_SHARE * min(1, number / EXPECTED_TRIALS))
        if session.elapsed < budget:
            search.attempt(proposal)
        else:
            search.trials.append(Trial(proposal.description, None, "Not tried: there was no time left."))
    laps, pairs = search.laps, list[tuple[float, float]]()
    lap_seconds = 0.0
    while search.kept and len(pairs) < PAIRS and (len(pairs) < 2 or session.remaining > 2 * lap_seconds):
        session.report(progress=SEARCH_SHARE + (1 - SEARCH_SHARE) * len(pairs) / PAIRS)
        started = session.elapsed
        pairs.append((laps.run(()).rate, laps.run(search.changes).rate))
        lap_seconds = session.elapsed - started
    real = beyond_noise(pairs)
    lost = f"Faster at first, but not in {words.count(len(pairs), 'more pair')} of runs."
    trials = [
        each if real or not each.outcome.startswith("Kept") else Trial(each.description, None, lost)
        for each in search.trials
    ]
    changes = search.changes if real else ()
    return Tuning(
        step=laps.step.description,
        changes=changes,
        descriptions=search.kept if real else [],
        pairs=pairs,
        original=statistics.median([before for before, _ in pairs] or [search.best]),
        trials=trials,
        whole_epochs=search.whole_epochs,
        diff=session.as_diff(changes),
    )


class _Search:
    """Greedy: each proposal is tried on top of those that were kept."""

    def __init__(self, laps: Laps) -> None:
        self.laps, self.changes = laps, Changes()
        self.kept: list[str] = []
        self.trials: list[Trial] = []
        self._original = laps.lab()
        self._output = next(iter(self._original.outputs))
        self._faults: set[str] | None = None
        runs = [laps.run(()), laps.run(())]
        self.best, self.whole_epochs = statistics.mean(lap.rate for lap in runs), not runs[-1].truncated

    def proposals(self) -> Iterator[Fix]:
        """Each is made from the pipeline as the ones before have left it."""
        cores = usable_cores()
        for proposal in proposals.with_cache(self._lab.chain, self._lab.calls.is_random):
            if self.whole_epochs and self.laps.request.epochs > 1:
                yield proposal
            else:
                why = "Not tried: a cache shows its worth in a second epoch, which these runs do not reach."
                self.trials.append(Trial(proposal.description, None, why))
        for proposal in proposals.vectorized(self._lab, self._lab.chain.end):
            if proposals.takes_batches(self._lab, self._output, proposal):
                yield proposal
                break
            self.trials.append(
                Trial(proposal.description, None, "Refused: batches do not give the same values.")
            )
        parallel = list(proposals.in_parallel(self._lab, proposals.workers(self._lab.chain), "AUTOTUNE"))
        ahead = list(proposals.with_prefetch(self._lab.chain.end, "AUTOTUNE"))
        before = self.changes
        if both := parallel + ahead:
            yield Fix(" ".join(p.description for p in both), tuple(c for p in both for c in p.changes))
        if parallel and self.changes == before:
            yield from ahead
        for calls in (cores, 4 * cores):
            yield from proposals.in_parallel(self._lab, proposals.workers(self._lab.chain), calls)
        if len(workers := proposals.workers(self._lab.chain)) > 1:  # a thread can cost more than a call
            cheapest = min(workers, key=lambda op: self._lab.calls.seconds(op) if op.is_a(Kind.MAP) else 1)
            yield from proposals.with_calls([cheapest], None)
        yield from proposals.with_prefetch(self._lab.chain.end, 8)

    def attempt(self, proposal: Fix) -> None:
        changes = self.changes + proposal.changes
        try:
            pairs = [(self.best, self.laps.run(changes).rate)]
            if pairs[0][1] >= self.best:  # the machine's speed drifts, so the one to beat is timed again too
                again = self.laps.run(self.changes).rate
                self.best = (self.best + again) / 2
                pairs = [(self.best, pairs[0][1]), (again, self.laps.run(changes).rate)]
            rates = [after for _, after in pairs]
            outcome = self._judged(changes) if is_faster(pairs) else "No gain."
        except PlaygroundError as error:
            self.trials.append(Trial(proposal.description, None, f"Refused: {str(error).rstrip('.')}."))
            return
        self.trials.append(Trial(proposal.description, statistics.mean(rates), outcome))
        if outcome.startswith("Kept"):
            self.changes, self.best = changes, statistics.mean(rates)
            self.kept.append(proposal.description)

    @functools.cached_property
    def _twice(self) -> tuple[Checksums, Checksums]:
        return self._original.checksums(), self._original.checksums()

    @property
    def _lab(self) -> Lab:
        return self._original.changed(self.changes) if self.changes else self._original

    def _judged(self, changes: Changes) -> str:
        """Whether a faster pipeline may be used. Raises `Unsettled` if that is not known."""
        original, changed = self._original, self._original.changed(changes)
        name = self._output
        readings = (original.orders.whole, changed.orders.whole)
        if original.orders.real.complete != changed.orders.real.complete:
            readings = (original.orders.sampled(), changed.orders.sampled())
        for before, after in zip(*(reading.two(name) for reading in readings), strict=True):
            if not np.array_equal(before.names, after.names) or not np.array_equal(
                before.batches, after.batches
            ):
                return "Refused: the examples come in another order or in other batches."
        same, compared = same_values(*self._twice, changed.checksums())
        if not same:
            return "Refused: it changes the values."
        kept = f"Kept. Values were compared in the first {compared:,} elements." if compared else "Kept."
        self._faults = faults(original) if self._faults is None else self._faults
        new = sorted(faults(changed) - self._faults)
        return f"Refused: the Doctor finds {', '.join(new)}." if new else kept
