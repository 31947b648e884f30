"""Specs, cardinalities and failures in words."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from tfdata_playground import words
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.engine.plain.specs import INFINITE, UNKNOWN, StageInfo
from tfdata_playground.views.build.request import BatchSizes, Preview, StageSample
from tfdata_playground.views.claims import Claim, Pending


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


@dataclass(frozen=True)
class NothingComes(Claim):
    stage: str
    """The name of the first that gives no elements."""

    def sentence(self) -> str:
        return f"Nothing comes out: {self.stage} gives no elements."


@dataclass(frozen=True)
class Gives(Claim):
    count: int
    """Of elements, as TensorFlow writes a cardinality."""
    batched: bool
    sizes: BatchSizes | None = None
    sources: int | None = None
    """The elements of its one source."""
    padding: tuple[float, ...] = ()
    """The share in each of the first batches."""

    def sentence(self) -> str:
        noun, plural = ("batch", "batches") if self.batched else ("element", "elements")
        uncounted = {INFINITE: f"an endless stream of {plural}", UNKNOWN: f"an unknown number of {plural}"}
        result = (uncounted.get(self.count) or words.count(self.count, noun)) + self._of_sizes()
        if any(self.padding):
            first = "the first is" if len(self.padding) == 1 else f"the first {len(self.padding)} are"
            result += f"; {first} {statistics.mean(self.padding):.0%} padding"
        if self.sources is None:
            return f"The chain gives {result}."
        return f"The chain turns {words.count(self.sources, 'element')} into {result}."

    def _of_sizes(self) -> str:
        if self.sizes is None:
            return ""
        most, short = self.sizes.most, self.sizes.short
        if short is None:
            return f" of up to {most:,}"
        if short and self.count > 1:
            return f": {self.count - 1:,} of {most:,}, and one of {short:,}"
        return f" of {short or most:,}"


def outcome(preview: Preview) -> Claim:
    """What went in and what came out."""
    first, last = preview.stages[0], preview.stages[-1]
    sample, sources = preview.samples.get(last.key), [stage for stage in preview.stages if not stage.inputs]
    if sample is None:
        return Pending("Running the chain")
    if not sample.elements:
        sampled = (stage for stage in preview.stages if stage.key in preview.samples)
        return NothingComes(next(stage.name for stage in sampled if not preview.samples[stage.key].elements))
    batched = last.batch_dims > 0 and all(element.rows is not None for element in sample.elements)
    return Gives(
        count=sample.count if sample.count is not None else last.cardinality,
        batched=batched,
        sizes=_sizes(sample, preview.batch_sizes) if batched else None,
        sources=None if first is last or first.cardinality < 0 or len(sources) > 1 else first.cardinality,
        padding=tuple(each.padding for each in sample.elements if batched and each.padding is not None),
    )


def _sizes(sample: StageSample, by_ops: BatchSizes | None) -> BatchSizes | None:
    if any(element.rows != element.size for element in sample.elements):
        return None
    if sample.count != len(sample.elements):
        return by_ops
    sizes = [element.size for element in sample.elements]
    short = [size for size in sizes if size < max(sizes)]
    return BatchSizes(max(sizes), sum(short) if len(short) < 2 else None)


def fate(preview: Preview, key: str) -> str:
    """Of the followed example, at a stage that has not given it."""
    by_key, above = {stage.key: stage for stage in preview.stages}, [key]
    for each in above:
        above += [source for source in by_key[each].inputs if source in by_key and source not in above]
    dropping = [each for each in above if each in preview.samples and preview.samples[each].dropped]
    if dropping:
        return "dropped here" if key in dropping else "dropped above"
    return "never comes" if preview.samples[key].count is not None else "not reached: the search stopped"


def headline(preview: Preview, findings: Sequence[Finding]) -> tuple[str, bool]:
    """With the worst of the Doctor's findings, which come worst first, and whether that is one for concern."""
    sentence = outcome(preview).sentence()
    if preview.no_second_epoch:
        return f"This is epoch 1: {preview.no_second_epoch}.", True
    if not findings:
        return sentence, False
    worst = findings[0]
    more = f" (+{len(findings) - 1} on Doctor)" if len(findings) > 1 else ""
    return f"{sentence.removesuffix('.')}, but {worst.summary}.{more}", worst.severity != "note"


def method(preview: Preview) -> list[str]:
    """The first sentence is all that has to be read."""
    measured = f"Measured on the CPU, in epoch {preview.epoch}."
    examples = (
        each
        for sample in preview.samples.values()
        for element in sample.elements
        for each in element.examples
    )
    has_pictures = any(value.is_image for example in examples for value in example.values)
    numbers = ["The number on a picture is its place in the source."] if has_pictures else []
    if preview.epoch == 2:
        return [
            f"{measured} Grey rows did not run, and show epoch 1.",
            "A stamp marks what chance should have changed.",
        ]
    if preview.check == "differs":
        return [f"{measured} The code, run by itself, gives another last row. Trust the code."]
    if preview.check == "same":
        return [measured, "The code, run by itself, gives the same last row.", *numbers]
    reason = preview.check_note or "it is still running"
    return [measured, f"Not compared with the code run by itself: {reason}.", *numbers]


def where(stage: StageInfo, script: str = "") -> str:
    """As in "line 12", or "loaders.py:5" for a stage that is not in the file `script`."""
    if stage.spot is None:
        return f"line {stage.line}" if stage.line else ""
    return stage.spot.in_file if stage.spot.file == script else str(stage.spot)
