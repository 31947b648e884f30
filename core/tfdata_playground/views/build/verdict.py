"""Specs, cardinalities and failures in words."""

from collections.abc import Sequence

from tfdata_playground import words
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.engine.plain.specs import INFINITE, UNKNOWN, StageInfo
from tfdata_playground.views.build.request import Preview, StageSample


def cardinality(stage: StageInfo, counted: int | None = None) -> str:
    """`counted` is what a run found, which can say more than TensorFlow knows beforehand."""
    noun = "batch" if stage.batch_dims else "element"
    if stage.cardinality == UNKNOWN:
        return "count unknown" if counted is None else f"{words.count(counted, noun)}, by counting"
    if stage.cardinality == INFINITE:
        return "endless" if counted is None else "said to be endless, but empty"
    return words.count(stage.cardinality, noun)


def bytes_each(sample: StageSample) -> str:
    sizes = [element.nbytes for element in sample.elements]
    if not sizes:
        return ""
    return f"{'' if len(set(sizes)) == 1 else '~'}{words.size(sum(sizes) / len(sizes))} each"


def vocabulary(stage: StageInfo, sample: StageSample) -> str:
    first = ", ".join(filter(None, stage.vocabulary[:14]))
    text = f"Vocabulary of {len(stage.vocabulary):,}: {words.shorten(first, 60)}"
    if not sample.tokens:
        return text
    counted = f"{'all' if sample.count is not None else 'the first'} {words.count(sample.tokens, 'token')}"
    return f"{sample.unknown_tokens / sample.tokens:.0%} of {counted} are unknown. {text}"


def outcome(preview: Preview) -> str:
    """What went in and what came out."""
    first, last = preview.stages[0], preview.stages[-1]
    sample, sources = preview.samples.get(last.key), [stage for stage in preview.stages if not stage.inputs]
    if sample is None:
        return "Running the chain…"
    if not sample.elements:
        empty = next(
            s for s in preview.stages if s.key in preview.samples and not preview.samples[s.key].elements
        )
        return f"Nothing comes out: {empty.name} gives no elements."
    count = sample.count if sample.count is not None else last.cardinality
    noun, sizes = "batch" if last.batch_dims else "element", [element.size for element in sample.elements]
    amount = {INFINITE: "an endless stream of", UNKNOWN: "an unknown number of"}.get(count)
    result = f"{amount} {words.count(2, noun).split()[1]}" if amount else words.count(count, noun)
    result += f" of {'up to ' if min(sizes) < max(sizes) else ''}{max(sizes):,}" if last.batch_dims else ""
    padding = [element.padding for element in sample.elements if element.padding is not None]
    if last.batch_dims and any(padding):
        result += f"; the first {len(padding)} are {sum(padding) / len(padding):.0%} padding"
    if first is last or first.cardinality < 0 or len(sources) > 1:
        return f"The chain gives {result}."
    return f"The chain turns {words.count(first.cardinality, 'element')} into {result}."


def headline(preview: Preview, findings: Sequence[Finding]) -> tuple[str, bool]:
    """With the worst of the Doctor's findings, which come worst first, and whether that is one for concern."""
    sentence = outcome(preview)
    if preview.no_second_epoch:
        return f"This is epoch 1: {preview.no_second_epoch}.", True
    if not findings:
        return sentence, False
    worst = findings[0]
    more = f" (+{len(findings) - 1} on Doctor)" if len(findings) > 1 else ""
    return f"{sentence.removesuffix('.')}, but {worst.summary}.{more}", worst.severity != "note"


def method(preview: Preview) -> str:
    """Also whether following elements changed them."""
    measured = f"Measured on the CPU, in epoch {preview.epoch}."
    if preview.epoch == 2:
        return f"{measured} Grey rows did not run, and show epoch 1. A stamp marks what chance should have changed."
    if preview.check == "same":
        return f"{measured} The code, run by itself, gives the same last row."
    if preview.check == "differs":
        return f"{measured} The code, run by itself, gives another last row. Trust the code."
    return (
        f"{measured} Not compared with the code run by itself: {preview.check_note or 'it is still running'}."
    )


def where(stage: StageInfo, script: str = "") -> str:
    """As in "line 12", or "loaders.py:5" for a stage that is not in the file `script`."""
    if stage.spot is None:
        return f"line {stage.line}" if stage.line else ""
    return stage.spot.in_file if stage.spot.file == script else str(stage.spot)
