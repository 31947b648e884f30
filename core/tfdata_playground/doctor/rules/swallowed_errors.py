"""Errors that `ignore_errors` hides."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfdata_playground import words
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.roles import VALUES
from tfdata_playground.doctor.rule import Found, Lab, Rule
from tfdata_playground.engine.graph.kinds import Kind

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.elements import Losses

TOLERATED = 0.01


class SwallowedErrors(Rule):
    """`ignore_errors` drops every element that fails above it, for whatever reason. The stages above are run
    without it. Losing up to one element in a hundred is what it is for; a damaged file, whose other records
    go too, is not.
    """

    id = "swallowed-errors"
    severity = "warning"
    symptom = "poor"
    summary = "errors drop examples in silence"
    ordering = VALUES
    concerns = (Kind.IGNORE_ERRORS,)
    consequence = "Part of the data is missing, and it is often a part with something in common."
    advice = "Fix the cause of the error. Pass log_warning=True to see what is still dropped."
    faulty = """
        lines = tf.data.Dataset.from_tensor_slices(["1.5", "2,5", "3.5"] * 20)
        ds = lines.map(tf.strings.to_number).ignore_errors().batch(10)
    """
    corrected = faulty.replace(
        "lines.map(", 'lines.map(lambda line: tf.strings.regex_replace(line, ",", ".")).map('
    )
    setup = ""

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, op in lab.each(Kind.IGNORE_ERRORS):
            losses = lab.elements.losses(op, sampled=False)
            if not losses.complete and not _too_many(losses):
                lab.doubt(
                    f"only the first {losses.passed + len(losses.errors):,} elements above {op.name} were read in time"
                )
                losses = lab.elements.losses(op, sampled=True)
            lost, total = len(losses.errors), len(losses.errors) + losses.passed
            if _too_many(losses):
                rest = " The rest of a damaged file is dropped too." if losses.damaged_files else ""
                yield Found(
                    name,
                    op,
                    f"It dropped {lost:,} of {words.count(total, 'element')}.{rest} The first "
                    f"error: {losses.errors[0]}",
                    exhibits.counts("Elements", ("dropped", lost), ("passed on", losses.passed)),
                )


def _too_many(losses: "Losses") -> bool:
    lost = len(losses.errors)
    return bool(losses.damaged_files) or lost > max(1, TOLERATED * (lost + losses.passed))
