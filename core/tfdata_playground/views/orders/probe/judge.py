"""Judging orders of a chain by the Doctor's rules, and running each rule once for all orders that must agree."""

import contextlib
import functools
import math
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field

from tfdata_playground.doctor import examination, roles
from tfdata_playground.doctor.findings import FULL_PASS, NotChecked
from tfdata_playground.doctor.roles import Pair, Pairs, StageRole
from tfdata_playground.doctor.rule import Rule
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.graph.arrays import Array, alike
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above, endless
from tfdata_playground.engine.lab.full_pass import Asked, full_pass
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.lab.runs import Broken
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.specs import spec_text
from tfdata_playground.engine.watching.blame import blame
from tfdata_playground.errors import Misfit, PlaygroundError, Unsettled
from tfdata_playground.views.orders.moves import moves_between, swapped_pairs
from tfdata_playground.views.orders.probe.lineup import Lineup
from tfdata_playground.views.orders.request import Judged, Keys, Outcome

STARTS = "starts"
"""Stands among the rules for the reading of a sample, which shows most failures."""
AMOUNT = "amount"
"""Stands among them for the counting of an order's examples."""
RUNNING: Pairs = (*roles.VALUES, Pair(StageRole.BATCH, StageRole.REPEAT))
"""What decides whether an element fails. Both readings leave the shuffles out."""
SAMPLED = 64
"""More than a sample holds, so that its short last batch is read too."""
COMPARED = 3
MOST_COUNTED = 1_000_000
MOST_KEPT = 8
"""Orders that stay built between their first experiment and their others."""
PASS_SHARE = 0.5
"""Of an experiment's time, for reading every element of an order."""


@dataclass(frozen=True)
class _Verdict:
    found: bool = False
    doubt: str = ""
    failure: Failure | None = None
    spec: str = ""
    examples: list[list[Array]] = field(default_factory=list)
    """The first few that come out."""
    is_finite: bool = True


class Judge:
    def __init__(self, lab: Lab, ignore: Collection[str], infer: bool = True) -> None:
        """Unless it may `infer`, every experiment is run on every order."""
        self._lab, self._infer = lab, infer
        self.lineup = Lineup(lab)
        # With no filter, take or join, a stage's values follow from the maps and batches above it alone.
        below_source = {key: self.lineup.roles[key] for key in self.lineup.keys[1:]}
        self._is_plain = lab.runs.in_any_order = infer and StageRole.OTHER not in below_source.values()
        self.rules = [
            rule
            for rule in RULES.values()
            if rule.ordering and examination.applies(rule, lab) and rule.id not in ignore
        ]
        self._pairs = {rule.id: frozenset(roles.deciding(below_source, rule.ordering)) for rule in self.rules}
        self._pairs |= dict.fromkeys((STARTS, FULL_PASS), frozenset(roles.deciding(below_source, RUNNING)))
        self._swapped = functools.lru_cache(1_000)(functools.partial(swapped_pairs, self.lineup.keys))
        self._verdicts: dict[Hashable, _Verdict] = {}
        self._started: dict[Keys, Lab] = {}
        self._ran: set[Keys] = set()
        self._failing_starts: dict[Keys, Failure] = {}
        self._amounts: dict[Hashable, float | None] = {}
        self.sampling: dict[str, str] = {}

    def build(self, stages: Keys) -> Lab:
        """Raises `Misfit` if a stage cannot take its new input."""
        moves = moves_between(self.lineup.keys, stages, self.lineup.chain)
        try:
            return self._lab.variant(moves, sharing=self._is_plain) if moves else self._lab
        except Misfit:
            raise
        except PlaygroundError as error:
            raise Misfit(str(error)) from None

    def judge(self, stages: Keys, thorough: bool = False) -> Judged:
        """What an order wastes is asked only if its data is right, or if it is to be `thorough`."""
        if self.fails_at_once(stages):
            own = self._verdicts.get(self._key(STARTS, stages), _Verdict()).failure
            return self._failed(stages, own or self._foreseen(stages))
        try:
            outcome, verdicts = self._outcome(stages, thorough)
        except Misfit as misfit:
            return self._failed(stages, Failure(str(misfit), misfit.stage))
        if outcome == "fails":
            return self._failed(stages, verdicts[FULL_PASS].failure)
        other_amount = self._has_other_amount(stages)
        doubts = {name: each.doubt for name, each in verdicts.items()}
        if other_amount is None:
            doubts[AMOUNT] = "there was no time to count its examples"
        return Judged(
            stages,
            outcome,
            tuple(name for name, each in verdicts.items() if each.found),
            not_checked=tuple(NotChecked(name, doubt) for name, doubt in doubts.items() if doubt),
            spec=self._start(stages).spec,
            other_amount=bool(other_amount),
            other_values=self._has_other_values(stages),
            ran=stages in self._ran,
        )

    def _start(self, stages: Keys) -> _Verdict:
        self.fails_at_once(stages)
        return self._verdicts.get(self._key(STARTS, stages), _Verdict())

    def _has_other_amount(self, stages: Keys) -> bool | None:
        """`None` if that could not be counted. Only a stage that leaves examples out can make it so."""
        batches = above(self._lab.chain.end, Kind.BATCH, Kind.PADDED_BATCH)
        leaving_out = {op.key for op in batches if op.args["drop_remainder"]}
        leaving_out |= {key for key, role in self.lineup.roles.items() if role is StageRole.OTHER}
        passive = {
            key for key, role in self.lineup.roles.items() if role in StageRole.CACHE | StageRole.PREFETCH
        }
        swapped = [pair for pair in self._swapped(stages) if passive.isdisjoint(pair)]
        if all(leaving_out.isdisjoint(pair) for pair in swapped) or self.fails_at_once(self.lineup.keys):
            return False
        amounts = []
        for order in (stages, self.lineup.keys):
            active = tuple(key for key in order if key not in passive)
            if active not in self._amounts:
                self._amounts[active] = _examples_in_an_epoch(self.build(order))
            amounts.append(self._amounts[active])
        return None if None in amounts else amounts[0] != amounts[1]

    def _has_other_values(self, stages: Keys) -> bool:
        """With a random map, only shapes and types can be compared."""
        own, given = self._start(stages), self._start(self.lineup.keys)
        if not (own.examples and given.examples):
            return False
        is_random = any(role in roles.RANDOM for role in self.lineup.roles.values())
        return _forms(own) != _forms(given) if is_random else not alike(own.examples, given.examples)

    def _failed(self, stages: Keys, failure: Failure | None) -> Judged:
        assert failure is not None
        return Judged(
            stages, "fails", failure=failure.message, failing=failure.stage or "", ran=stages in self._ran
        )

    def fails_at_once(self, stages: Keys) -> bool:
        """Whether a sample shows that it fails. This is the quickest of the experiments."""
        key = self._key(STARTS, stages)
        if self._foreseen(stages):
            return True
        if key not in self._verdicts:
            self._lab.runs.session.check()
            try:
                lab = self.build(stages)
                self._verdicts[key] = _by_sample(lab)
                if not self._verdicts[key].failure and len(self._started) < MOST_KEPT:
                    self._started[stages] = lab
            except Misfit as misfit:
                self._verdicts[key] = _Verdict(failure=Failure(str(misfit), misfit.stage))
            self._ran.add(stages)
        if failure := self._verdicts[key].failure:
            self._note_start(stages, failure)
        return failure is not None

    def _outcome(self, stages: Keys, thorough: bool) -> tuple[Outcome, dict[str, _Verdict]]:
        """The order is built only if an experiment has to be run on it."""
        built = functools.cache(lambda: self._started.pop(stages, None) or self.build(stages))
        verdicts: dict[str, _Verdict] = {}

        def ask(name: str, experiment: Callable[[Lab], _Verdict]) -> _Verdict:
            key = self._key(name, stages)
            if key not in self._verdicts:
                self._lab.runs.session.check()
                self._ran.add(stages)
                self._verdicts[key] = experiment(built())
                self.sampling |= built().runs.sampling
            verdicts[name] = self._verdicts[key]
            return verdicts[name]

        def firing(wastes: bool, reads_all: bool = False) -> list[Rule]:
            asked = [rule for rule in self.rules if (rule.wastes, rule.reads_all) == (wastes, reads_all)]
            return [rule for rule in asked if ask(rule.id, functools.partial(_by_rule, rule)).found]

        if any(rule.severity != "note" for rule in firing(wastes=False)):
            if thorough:
                firing(wastes=True)
            return "wrong", verdicts
        read = ask(FULL_PASS, _by_full_pass)
        if read.failure:
            return "fails", verdicts
        if not read.is_finite and firing(wastes=False, reads_all=True):
            return "wrong", verdicts
        return "wasteful" if firing(wastes=True) else "right", verdicts

    def known_faults(self, stages: Keys) -> set[str] | None:
        """The rules that are known to fire on an order, with nothing run. `None` if it is known to fail."""
        known = {name: self._verdicts.get(self._key(name, stages), _Verdict()) for name in self._pairs}
        if self._foreseen(stages) or any(verdict.failure for verdict in known.values()):
            return None
        return {name for name, verdict in known.items() if verdict.found}

    def _note_start(self, stages: Keys, failure: Failure) -> None:
        """A stage that fails does so whatever follows it, unless that may be an `ignore_errors` or a `take`."""
        working = self._working(stages)
        if self._is_plain and failure.stage in working:
            self._failing_starts[working[: working.index(failure.stage) + 1]] = failure

    def _foreseen(self, stages: Keys) -> Failure | None:
        working = self._working(stages)
        return next(
            (why for start, why in self._failing_starts.items() if working[: len(start)] == start), None
        )

    def _working(self, stages: Keys) -> Keys:
        working = roles.MAP | StageRole.BATCH | StageRole.REPEAT
        return tuple(key for key in stages if self.lineup.roles[key] in working)

    def _key(self, name: str, stages: Keys) -> Hashable:
        if not self._infer:
            return name, stages
        return name, self._pairs[name].intersection(self._swapped(stages))


def _examples_in_an_epoch(lab: Lab) -> float | None:
    if endless(lab.chain.end):
        return math.inf
    try:
        return len(lab.orders.fresh(lab.chain.end, MOST_COUNTED, whole=True))
    except Unsettled:
        return None


def _by_rule(rule: Rule, lab: Lab) -> _Verdict:
    found, reason = examination.outcome(rule, lab)
    found = [fault for fault in found if not (fault.may_be_meant or fault.in_every_order)]
    return _Verdict(bool(found), "" if found else reason.rstrip("."))


def _by_sample(lab: Lab) -> _Verdict:
    for end in lab.outputs.values():
        try:
            lab.elements.first(end, SAMPLED)
        except Broken as broken:
            return _failing(lab, broken, end)
        except Unsettled:
            pass  # it is slow or empty, which the rules and the full pass will say
    info, examples = lab.chain.by_key[lab.chain.end.key].info, []
    with contextlib.suppress(Unsettled):
        examples = [
            [array.copy() for array in each]
            for each in lab.elements.examples(lab.chain.end, SAMPLED)[:COMPARED]
        ]
    return _Verdict(spec=spec_text(info.spec), examples=examples)


def _forms(start: _Verdict) -> list[tuple[object, object]]:
    return [(array.shape, array.dtype) for array in start.examples[0]]


def _by_full_pass(lab: Lab) -> _Verdict:
    is_finite = True
    for end in lab.outputs.values():
        try:
            read = full_pass(lab.runs, end, PASS_SHARE, Asked(floats=True))
        except Unsettled as refusal:
            return _Verdict(doubt=str(refusal).rstrip("."), is_finite=is_finite)
        if read.error:
            return _failing(lab, Broken(read.error), end)
        is_finite = is_finite and not any(read.tally.not_finite.values())
        if not read.complete:
            doubt = "not every element was read in time, so a later one may fail"
            return _Verdict(doubt=doubt, is_finite=is_finite)
    return _Verdict(is_finite=is_finite)


def _failing(lab: Lab, broken: Broken, end: Op) -> _Verdict:
    return _Verdict(failure=blame(lab.runs.session, broken.error, end.key, lab.chain))
