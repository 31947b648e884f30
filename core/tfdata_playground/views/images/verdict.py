"""The headlines of the Images page."""

from collections.abc import Sequence
from typing import Literal

from tfdata_playground import words
from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.engine.plain.values import TOLERANCE, range_fault
from tfdata_playground.views.images.comparing import Ranges, at_stage, grey_levels, later_epochs, repeats
from tfdata_playground.views.images.request import Batches, Pictures, Shot

Verdict = tuple[str, bool]
"""What happened, and whether it is a cause for concern."""
DrawCheck = Diagnosis | Literal["running", "failed"] | None
"""The Doctor's test of whether a batch shares one draw. There is none unless a stage augments batches."""
FEWEST_FOR_CLASSES = 4
"""A smaller batch often holds one class by chance."""


def too_faint(pictures: Pictures, ranges: Ranges) -> str:
    """About an augmentation that changes the pictures, but by less than can be seen."""
    for above, stage in zip(pictures.stages, pictures.stages[1:], strict=False):
        if not stage.augments or ranges.get(above.key) != ranges.get(stage.key):
            continue
        pairs = zip(at_stage(pictures, above.key), at_stage(pictures, stage.key), strict=True)
        most = max(
            (grey_levels(a.value, b.value, ranges.get(stage.key)) for a, b in pairs if a and b), default=0
        )
        if 0.01 < most < 1 - TOLERANCE:
            return f"{_called(stage)} cannot be seen: it changes no pixel by more than {most:.2g} of a grey level."
    return ""


def stages_verdict(pictures: Pictures, ranges: Ranges, augmented: bool, cached_after: bool) -> Verdict:
    later = later_epochs(pictures)
    same = sum(repeats(pictures, i, e, ranges) is not None for i, e in later)
    still = bool(later) and same == len(later)
    faint = too_faint(pictures, ranges)
    if not later:
        sentence = "None of these pictures comes again in a later epoch."
    elif still:
        sentence = _why_still(augmented, cached_after, bool(faint))
    elif same:
        sentence = f"The pictures change between epochs, but {same} of {len(later)} repeat an earlier one."
    else:
        sentence = "Every epoch gives a new version of each picture."
    return _with_faults(sentence, still and augmented, faint, _off_range(_finals(pictures), pictures, ranges))


def variations_verdict(pictures: Pictures, ranges: Ranges, augmented: bool, cached_after: bool) -> Verdict:
    example_id, faint = pictures.ids[0], too_faint(pictures, ranges)
    epochs = [epoch for epoch in range(pictures.epochs) if pictures.final(example_id, epoch)]
    versions = sum(repeats(pictures, example_id, epoch, ranges) is None for epoch in epochs)
    still = versions == 1 < len(epochs)
    if still:
        sentence = _why_still(augmented, cached_after, bool(faint))
    else:
        sentence = (
            f"In {pictures.epochs} epochs the model sees {words.count(versions, 'version')} of this picture."
        )
    return _with_faults(sentence, still and augmented, faint, _off_range(_finals(pictures), pictures, ranges))


def batches_verdict(found: Batches, ranges: Ranges, class_count: int) -> Verdict:
    """`class_count` is 0 where it is not known."""
    batches = found.batches
    shots = [shot for batch in batches for shot in batch.pictures]
    off = _off_range(shots, found, ranges)
    if not found.stages[-1].batch_dims:
        return _with_faults("This chain makes no batches: it gives one picture at a time.", False, off)
    sentence = f"A batch holds {words.count(batches[0].size, 'picture')}"
    if mixed := sum(len(shot.mix) > 1 for shot in shots):
        return _with_faults(f"{sentence}. Of these {len(shots)}, {mixed} have a mixed label.", False, off)
    judged = [batch for batch in batches if batch.size >= FEWEST_FOR_CLASSES]
    counts = [len({shot.label for shot in batch.pictures}) for batch in judged]
    if not counts or class_count == 1 or any(shot.label is None for shot in shots):
        return _with_faults(f"{sentence}.", False, off)
    in_part = any(batch.size > len(batch.pictures) for batch in judged)
    if single := counts.count(1):
        holding = "show" if in_part else "hold"
        which = f"{single} of these {len(counts)} batches {holding}{'s' if single == 1 else ''}"
        which = which if len(counts) > 1 else f"This batch {holding}s"
        return _with_faults(f"{which} a single class.", True, off)
    number = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else str(counts[0])
    return _with_faults(
        f"{sentence}, {'and those shown are ' if in_part else ''}of {number} classes.", False, off
    )


def with_draw_check(verdict: Verdict, check: DrawCheck, stages: Sequence[StageInfo]) -> Verdict:
    """Nothing reassuring is said before the check is over."""
    earlier = f"{verdict[0]} " if verdict[1] else ""
    if check == "running":
        return f"{earlier}Checking whether the pictures of a batch get their own draws…", verdict[1]
    if check == "failed":
        return f"{verdict[0]} Whether a batch shares one draw could not be checked.", verdict[1]
    sharing = {finding.stage for finding in check.findings} if check else set()
    for stage in (stage for stage in stages if stage.key in sharing):
        shared = f"A whole batch gets one draw: {_called(stage)} comes after batch, and changes its pictures alike."
        return earlier + shared, True
    return verdict


def with_boxes_left_behind(verdict: Verdict, stages: Sequence[StageInfo]) -> Verdict:
    names = words.listing([_called(stage) for stage in stages])
    sentence = f"The boxes miss their objects: they stay behind when the picture goes through {names}."
    return _with_faults(sentence, True, verdict[0] if verdict[1] else "")


def _called(stage: StageInfo) -> str:
    return f"{stage.name}({stage.function})" if stage.name == "map" and stage.function else stage.name


def _why_still(augmented: bool, cached_after: bool, faint: bool) -> str:
    if cached_after:
        return (
            "The augmentation is frozen: cache comes after it, and replays the same pictures in every epoch."
        )
    if faint:
        return "The pictures look the same in every epoch."
    reason = ", despite the augmentation." if augmented else ": nothing here is random."
    return f"Every epoch gives the same pictures{reason}"


def _finals(pictures: Pictures) -> list[Shot]:
    return [shot for (key, _, _), shot in pictures.seen.items() if key == pictures.stages[-1].key]


def _off_range(finals: Sequence[Shot], result: Pictures | Batches, ranges: Ranges) -> str:
    faults = [
        fault for shot in finals if (fault := range_fault(shot.value, ranges.get(result.stages[-1].key)))
    ]
    if not faults:
        return ""
    return f"Values are off in {len(faults)} of {words.count(len(finals), 'result')}: {faults[0]}."


def _with_faults(sentence: str, concern: bool, *faults: str) -> Verdict:
    return " ".join(filter(None, [sentence, *faults])), concern or any(faults)
