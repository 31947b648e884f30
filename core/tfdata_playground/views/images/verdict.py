"""The claims of the Images page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tfdata_playground import words
from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.engine.plain.values import TOLERANCE, range_fault
from tfdata_playground.views.claims import Claim, Concern, CouldNotTell, Pending
from tfdata_playground.views.images.comparing import Ranges, at_stage, grey_levels, later_epochs, repeats
from tfdata_playground.views.images.request import Batches, Pictures, Shot

DrawCheck = Diagnosis | Literal["running", "failed"] | None
"""The Doctor's test of whether a batch shares one draw. There is none unless a stage augments batches."""
Stillness = Literal["cached", "faint", "augmented", "not random"]
FEWEST_FOR_CLASSES = 4
"""A smaller batch often holds one class by chance."""


@dataclass(frozen=True)
class SamePictures(Claim):
    why: Stillness

    def is_concern(self) -> bool:
        return self.why != "not random"

    def sentence(self) -> str:
        return {
            "cached": "The augmentation is frozen: cache comes after it, and replays the same pictures in every epoch.",
            "faint": "The pictures look the same in every epoch.",
            "augmented": "Every epoch shown gives the same pictures, despite the augmentation.",
            "not random": "Every epoch gives the same pictures: no stage is seen to change them at random.",
        }[self.why]


@dataclass(frozen=True)
class NewPictures(Claim):
    later: int
    """The pictures shown after the first epoch."""
    repeated: int

    def sentence(self) -> str:
        if not self.later:
            return "None of these pictures comes again in the later epochs shown."
        if not self.repeated:
            return "Every epoch shown gives a new version of each picture."
        repeat = "repeats" if self.repeated == 1 else "repeat"
        return f"The pictures change between epochs, but {self.repeated} of {self.later} {repeat} an earlier one."


@dataclass(frozen=True)
class Versions(Claim):
    epochs: int
    versions: int

    def sentence(self) -> str:
        return (
            f"In {self.epochs} epochs the model sees {words.count(self.versions, 'version')} of this picture."
        )


@dataclass(frozen=True)
class TooFaint(Concern):
    stage: str
    grey_levels: float

    def sentence(self) -> str:
        return f"{self.stage} cannot be seen: it changes no pixel by more than {self.grey_levels:.2g} of a grey level."


@dataclass(frozen=True)
class OffRange(Concern):
    faulty: int
    results: int
    first: str

    def sentence(self) -> str:
        return f"Values are off in {self.faulty} of {words.count(self.results, 'result')}: {self.first}."


class Unbatched(Claim):
    def sentence(self) -> str:
        return "This chain makes no batches: it gives one picture at a time."


@dataclass(frozen=True)
class BatchContents(Claim):
    """Each tuple has a number for each batch that is drawn."""

    sizes: tuple[int, ...]
    drawn: tuple[int, ...]
    classes: tuple[int, ...] = ()
    """Among the pictures that are drawn. It is empty where classes say nothing."""
    mixed_labels: int = 0

    def is_concern(self) -> bool:
        pairs = zip(self.classes, self.sizes, strict=False)
        return any(classes == 1 and size >= FEWEST_FOR_CLASSES for classes, size in pairs)

    def sentence(self) -> str:
        count, in_part = len(self.sizes), self.sizes != self.drawn
        if self.is_concern():
            single, verb = self.classes.count(1), "show" if in_part else "hold"
            which = f"{single} of these {count} batches" if count > 1 else "This batch"
            return f"{which} {verb}{'s' if single == 1 else ''} a single class."
        which = f"These {count} batches hold" if count > 1 else "This batch holds"
        sentence = f"{which} {_span(self.sizes, 'picture')}{' each' if count > 1 else ''}"
        if self.mixed_labels:
            return f"{sentence}. Of the {sum(self.drawn)} shown, {self.mixed_labels} have a mixed label."
        if not self.classes:
            return f"{sentence}."
        return f"{sentence}, {'and those shown are ' if in_part else ''}of {_span(self.classes, 'class')}."


@dataclass(frozen=True)
class SharedDraw(Concern):
    stage: str

    def sentence(self) -> str:
        return f"A whole batch gets one draw: {self.stage} comes after batch, and changes its pictures alike."


@dataclass(frozen=True)
class BoxesLeftBehind(Concern):
    stages: tuple[str, ...]

    def sentence(self) -> str:
        names = words.listing(self.stages)
        return f"The boxes miss their objects: they stay behind when the picture goes through {names}."


def stages_verdict(pictures: Pictures, ranges: Ranges, augmented: bool, cached_after: bool) -> list[Claim]:
    later, faint = later_epochs(pictures), _too_faint(pictures, ranges)
    same = sum(repeats(pictures, i, e, ranges) is not None for i, e in later)
    still = bool(later) and same == len(later)
    first = _still(augmented, cached_after, bool(faint)) if still else NewPictures(len(later), same)
    return [first, *faint, *_off_range(_finals(pictures), pictures, ranges)]


def variations_verdict(
    pictures: Pictures, ranges: Ranges, augmented: bool, cached_after: bool
) -> list[Claim]:
    example_id, faint = pictures.ids[0], _too_faint(pictures, ranges)
    epochs = [epoch for epoch in range(pictures.epochs) if pictures.final(example_id, epoch)]
    versions = sum(repeats(pictures, example_id, epoch, ranges) is None for epoch in epochs)
    still = versions == 1 < len(epochs)
    first = _still(augmented, cached_after, bool(faint)) if still else Versions(pictures.epochs, versions)
    return [first, *faint, *_off_range(_finals(pictures), pictures, ranges)]


def batches_verdict(found: Batches, ranges: Ranges, class_count: int) -> list[Claim]:
    """`class_count` is 0 where it is not known."""
    batches = found.batches
    shots = [shot for batch in batches for shot in batch.pictures]
    off = _off_range(shots, found, ranges)
    if not found.stages[-1].batch_dims:
        return [Unbatched(), *off]
    mixed = sum(len(shot.mix) > 1 for shot in shots)
    has_classes = not mixed and class_count != 1 and all(shot.label is not None for shot in shots)
    contents = BatchContents(
        sizes=tuple(batch.size for batch in batches),
        drawn=tuple(len(batch.pictures) for batch in batches),
        classes=tuple(len({shot.label for shot in batch.pictures}) for batch in batches if has_classes),
        mixed_labels=mixed,
    )
    return [contents, *off]


def with_draw_check(claims: list[Claim], check: DrawCheck, stages: Sequence[StageInfo]) -> list[Claim]:
    """Nothing reassuring is said before the check is over."""
    if check == "running":
        return [*_concerns(claims), Pending("Checking whether the pictures of a batch get their own draws")]
    if check == "failed":
        return [*claims, CouldNotTell("whether a batch shares one draw", "the check failed")]
    sharing = {finding.stage for finding in check.findings} if check else set()
    if stage := next((stage for stage in stages if stage.key in sharing), None):
        return [*_concerns(claims), SharedDraw(_called(stage))]
    return claims


def with_boxes_left_behind(claims: list[Claim], stages: Sequence[StageInfo]) -> list[Claim]:
    return [BoxesLeftBehind(tuple(map(_called, stages))), *_concerns(claims)]


def _concerns(claims: list[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim.is_concern()]


def _span(numbers: Sequence[int], noun: str) -> str:
    most = words.count(max(numbers), noun)
    return most if min(numbers) == max(numbers) else f"{min(numbers):,} to {most}"


def _called(stage: StageInfo) -> str:
    return f"{stage.name}({stage.function})" if stage.name == "map" and stage.function else stage.name


def _still(augmented: bool, cached_after: bool, faint: bool) -> Claim:
    if cached_after:
        return SamePictures("cached")
    if faint:
        return SamePictures("faint")
    return SamePictures("augmented" if augmented else "not random")


def _too_faint(pictures: Pictures, ranges: Ranges) -> list[Claim]:
    """The first augmentation that changes the pictures, but by less than can be seen."""
    for above, stage in zip(pictures.stages, pictures.stages[1:], strict=False):
        if not stage.augments or ranges.get(above.key) != ranges.get(stage.key):
            continue
        pairs = zip(at_stage(pictures, above.key), at_stage(pictures, stage.key), strict=True)
        most = max(
            (grey_levels(a.value, b.value, ranges.get(stage.key)) for a, b in pairs if a and b), default=0
        )
        if 0.01 < most < 1 - TOLERANCE:
            return [TooFaint(_called(stage), most)]
    return []


def _finals(pictures: Pictures) -> list[Shot]:
    return [shot for (key, _, _), shot in pictures.seen.items() if key == pictures.stages[-1].key]


def _off_range(finals: Sequence[Shot], result: Pictures | Batches, ranges: Ranges) -> list[Claim]:
    meant = ranges.get(result.stages[-1].key)
    faults = [fault for shot in finals if (fault := range_fault(shot.value, meant))]
    return [OffRange(len(faults), len(finals), faults[0])] if faults else []
