"""The reading of every element, in words: how far it came, or which elements fail and what cures that."""

import contextlib
from dataclasses import replace
from typing import Any

from tfdata_playground import words
from tfdata_playground.doctor.raw_reads import misread
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.explain import explain
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.lab.failing import Failing, Failures
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.task import Failed
from tfdata_playground.engine.watching.blame import blame
from tfdata_playground.errors import Unsettled

MOSTLY, SHOWN_OF_MOST = 0.5, 3
"""Where this share fails, the fault is in the code, and a few names are enough."""


def read_everything(lab: Lab) -> tuple[str, str]:
    """How far it came, and why a failing element could have been missed. Raises `Failed` if one fails."""
    earlier_errors = [error for error in lab.runs.errors if "Traceback" in error.message]
    parts, short = [], []
    for name, end in reversed(lab.outputs.items()):  # evaluation data is shorter
        try:
            read = lab.survey.read(end)
        except Unsettled as refusal:
            return "", str(refusal).rstrip(".")
        count = words.count(read.tally.examples, "element")
        # A generator that runs only once does not fail a second time.
        used_up = earlier_errors and not read.elements and read.complete and lab.chain.runs_generator
        if error := read.error or (earlier_errors[0] if used_up else None):
            raise Failed(
                _failure(lab, end, error, f"It failed after {count} of {name}." if read.error else "")
            )
        if read.complete:
            parts.append(f"all {count} of {name}")
        elif lab.survey.is_endless(end):
            parts.append(f"the first {count} of {name}, which is endless,")
        else:
            parts.append(f"the first {count} of {name}")
            short.append(parts[-1])
    passes = [lab.survey.read(end) for end in lab.outputs.values()]
    if all(each.complete for each in passes):
        total = sum(each.tally.examples for each in passes)
        return f"All {total:,} elements were read." if total > 1 else "Every element was read.", ""
    gap = f"only {words.listing(short)} were read in time, so a later one may fail. --thorough reads them all"
    return words.capitalized(f"{words.listing(parts[::-1])} were read."), gap if short else ""


def _failure(lab: Lab, end: Op, error: Any, how_far: str) -> Failure:
    runs = lab.runs
    left = min((runs.pass_deadline or 0) - runs.session.elapsed, runs.session.remaining)
    search = Failures(runs, lab.elements, max(1, left / 3 / runs.time_budget))
    try:
        failing = search.behind(error, end)
        if failing and (message := _about_shapes(failing) if failing.shapes else _about_errors(lab, failing)):
            return Failure(message, failing.op.key)
    except Failed as stopped:
        if stopped.failure.kind != "limit":
            raise
        return Failure(explain(error.message))
    failure = blame(runs.session, error, end.key)
    if failure.stage is None and how_far:
        return replace(failure, message=f"{failure.message.rstrip('.')}. {how_far}")
    return failure


def _about_errors(lab: Lab, failing: Failing) -> str:
    causes = {name: explain(message).rstrip(".") for name, message in failing.errors.items()}
    first = next(iter(causes.values()))
    cure = ""
    raw = None
    # This runs the user's function eagerly, where it may raise anything. The failure is then told without a cure.
    with contextlib.suppress(Exception):
        raw = next(misread(lab, failing.op), None)
    if raw:
        cure = f" {raw.evidence} {raw.advice}"
    elif failing.count < MOSTLY * failing.total and "image" in first:
        cure = " Replace or delete what is listed, or put ignore_errors() after this stage."
    return f"{first}.{cure} " + _listed(
        failing, {name: "" if cause == first else cause for name, cause in causes.items()}
    )


def _about_shapes(failing: Failing) -> str:
    usual, shapes = failing.usual_shape, failing.shapes.values()
    if all(len(shape) == len(usual) == 3 and shape[:2] == usual[:2] for shape in shapes):
        cure = f"They differ in their channels: decode with channels={usual[2]}."
    elif any(len(shape) != len(usual) for shape in shapes):
        cure = "They differ in their number of axes. For a GIF, decode with expand_animations=False."
    elif usual[1:] in ((), (4,)):
        cure = "Lists of boxes or tokens differ in length: use padded_batch."
    else:
        cure = "Resize or pad them before it, or use padded_batch."
    other = words.shape(next(iter(shapes)))
    cause = f"the elements of a batch must share one shape, but these are {words.shape(usual)} and {other}."
    return f"{cause} {cure} " + _listed(
        failing, {name: words.shape(shape) for name, shape in failing.shapes.items()}
    )


def _listed(failing: Failing, remarks: dict[str, str]) -> str:
    lines = [f"{name} ({remark})" if remark else name for name, remark in remarks.items()]
    lines = lines if failing.count >= MOSTLY * failing.total else sorted(lines)
    among = f"{'' if failing.complete else 'the first '}{failing.total:,}"
    among += " batches" if failing.in_batches and failing.total > 1 else ""
    if failing.count == len(lines) == 1:
        return f"It failed on {lines[0]}." + (f" That is 1 of {among}." if failing.total > 1 else "")
    shown = lines[:SHOWN_OF_MOST] if failing.count >= MOSTLY * failing.total else lines
    rest = [f"and {failing.count - len(shown):,} more"] if failing.count > len(shown) else []
    return "\n  ".join([f"It failed on {failing.count:,} of {among}:", *shown, *rest])
