"""A claim, such as `correlation < 0.5`: reading it, and settling it by a run."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfdata_playground import words
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.queues import Job
from tfdata_playground.lessons.measures import MEASURES, Conditions, Measure
from tfdata_playground.pipeline.notation import literal
from tfdata_playground.subject import Subject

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
class LessonClaim:
    sentence: str
    name: str
    of_pinned: bool
    test: Callable[[Any, Any], bool]
    value: Any

    @classmethod
    def parse(cls, sentence: str, text: str) -> "LessonClaim":
        try:
            tree = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            tree = None
        match tree:
            case ast.Compare(value, [ast.In() | ast.NotIn() as test], [measured]):
                pass
            case ast.Compare(measured, [test], [value]) if type(test) in TESTS:
                pass
            case _:
                raise PlaygroundError(
                    f"{words.shorten(text, 60)!r} should be a comparison, as in examples == 12."
                )
        written = ast.unparse(measured)
        if (name := written.removeprefix("A.")) not in MEASURES:
            raise PlaygroundError(
                f"{words.shorten(name, 40)!r} is not one of {words.listing(list(MEASURES), 'or')}."
            )
        return cls(sentence, name, name != written, TESTS[type(test)], literal(value))

    @property
    def measure(self) -> Measure:
        return MEASURES[self.name]

    def settle(
        self,
        subject: Subject,
        given: Conditions,
        run: Callable[[Request[Any]], Job[Any] | None],
        failure: Failure | None = None,
    ) -> Outcome | None:
        """`run` gives `None` while the job goes on. `failure` is one that another run has already met.

        Of a chain that fails, only `error` can hold.
        """
        failure = failure or subject.problem
        result = None
        if failure is None:
            try:
                job = run(self.measure.request(subject, given))
            except PlaygroundError as error:
                return Outcome(False, str(error))
            if job is None:
                return None
            failure, result = job.failure, job.result
        if failure and self.name != "error":
            return Outcome(False, "the chain fails")
        try:
            found = failure.message if failure else self.measure.read(result, subject)
            holds = bool(self.test(found, self.value))
            if self.measure.form:
                return Outcome(holds, format(found, self.measure.form))
        except (LookupError, TypeError, ValueError):  # as for the order of a chain that gives nothing
            return Outcome(False, "this chain has no such figure")
        if holds or isinstance(found, bool):
            return Outcome(holds)
        return Outcome(holds, words.shorten(_in_words(found), 60))


def _in_words(found: object) -> str:
    """A list as Build writes it, and names with commas between them."""
    if not isinstance(found, list):
        return "none" if found in (None, "") else str(found)
    if all(isinstance(item, str) for item in found):
        return ", ".join(found) or "none"
    return " ".join(f"[{_in_words(item)}]" if isinstance(item, list) else str(item) for item in found)
