"""A claim, such as `correlation < 0.5`: reading it, and settling it by a run."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.queues import Job
from tfdata_playground.jobs.requests import Request
from tfdata_playground.lessons.measures import MEASURES, Measure, Subject
from tfdata_playground.pipeline.notation import literal

TESTS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: operator.contains,
    ast.NotIn: lambda found, item: item not in found,
}


@dataclass(frozen=True)
class Outcome:
    holds: bool
    measured: str = ""


@dataclass(frozen=True)
class Claim:
    sentence: str
    name: str
    of_pinned: bool
    test: Callable[[Any, Any], bool]
    value: Any

    @classmethod
    def parse(cls, sentence: str, text: str) -> "Claim":
        try:
            tree = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            tree = None
        match tree:
            case ast.Compare(value, [ast.In() | ast.NotIn() as test], [subject]):
                pass
            case ast.Compare(subject, [test], [value]) if type(test) in TESTS:
                pass
            case _:
                raise PlaygroundError(
                    f"{words.shorten(text, 60)!r} should be a comparison, as in examples == 12."
                )
        written = ast.unparse(subject)
        if (name := written.removeprefix("A.")) not in MEASURES:
            raise PlaygroundError(
                f"{words.shorten(name, 40)!r} is not one of {words.listing(list(MEASURES), 'or')}."
            )
        return cls(sentence, name, name != written, TESTS[type(test)], literal(value))

    @property
    def measure(self) -> Measure:
        return MEASURES[self.name]

    def settle(self, subject: Subject, run: Callable[[Request[Any]], Job[Any] | None]) -> Outcome | None:
        """`run` gives `None` while the job goes on. Of a chain that fails, only `error` can hold."""
        side, result = subject.side, None
        if (failure := side.failure) is None:
            try:
                job = run(self.measure.request(subject))
            except PlaygroundError as error:
                return Outcome(False, str(error))
            if job is None:
                return None
            failure, result = job.failure, job.result
        if failure and self.name != "error":
            return Outcome(False, "the chain fails")
        try:
            found = failure.message if failure else self.measure.read(result, side)
            holds = bool(self.test(found, self.value))
        except (LookupError, TypeError, ValueError):  # as for the order of a chain that gives nothing
            return Outcome(False, "this chain has no such figure")
        if self.measure.form:
            return Outcome(holds, format(found, self.measure.form))
        return Outcome(holds, "" if holds or isinstance(found, bool) else words.shorten(str(found), 60))
