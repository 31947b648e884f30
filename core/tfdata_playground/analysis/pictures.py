"""Which pictures repeat, and which leave their range."""

from collections.abc import Mapping

from tfdata_playground import words
from tfdata_playground.codegen.layout import ValueRange
from tfdata_playground.results.probes import Pictures, Value
from tfdata_playground.results.specs import StageInfo

Ranges = Mapping[str, ValueRange | None]
"""For each stage, the range that its images are meant to have, where the chain says."""
TOLERANCE = 1e-3


def display_range(value: Value, meant: ValueRange | None) -> ValueRange:
    """The values that are drawn as black and as white."""
    if meant is not None:
        return meant
    if value.dtype == "uint8":
        return 0, 255
    for low, high in ((0, 1), (-1, 1), (0, 255)):
        if low <= value.low and value.high <= high:
            return low, high
    return value.low, value.high


def range_fault(value: Value, meant: ValueRange | None) -> str:
    """What is wrong with an image's values, or nothing."""
    if value.low != value.low:
        return "holds NaN"
    if meant is None:
        return ""
    (low, high), span = meant, meant[1] - meant[0]
    if value.low < low - TOLERANCE * span or value.high > high + TOLERANCE * span:
        return f"outside {low:g} to {high:g}"
    squashed = "float" in value.dtype and value.low < value.high <= low + span / 200
    return f"barely uses {low:g} to {high:g}" if squashed else ""


def repeats(pictures: Pictures, example_id: int, epoch: int) -> int | None:
    """The earliest epoch before this one that gave exactly the same picture."""
    shots = [pictures.seen.get((pictures.stages[-1].key, e, example_id)) for e in range(epoch + 1)]
    now = shots[-1]
    return next((e for e, shot in enumerate(shots[:-1]) if now and shot and shot.digest == now.digest), None)


def changing_stages(pictures: Pictures) -> list[StageInfo]:
    """The stages before the last whose first epoch shows something new."""
    kept, before = [], None
    for stage in pictures.stages[:-1]:
        digests = [shot.digest for i in pictures.ids if (shot := pictures.seen.get((stage.key, 0, i)))]
        if digests and digests != before:
            kept.append(stage)
        before = digests
    return kept


def _later(pictures: Pictures) -> list[tuple[int, int]]:
    """The ids and epochs of the final pictures after epoch 1."""
    last = pictures.stages[-1].key
    return [(i, e) for i in pictures.ids for e in range(1, pictures.epochs) if (last, e, i) in pictures.seen]


def frozen(pictures: Pictures) -> bool:
    later = _later(pictures)
    return bool(later) and all(repeats(pictures, i, e) is not None for i, e in later)


def verdict(pictures: Pictures, ranges: Ranges, augmented: bool, cached_after: bool) -> tuple[str, bool]:
    """What happened, and whether it is a cause for concern."""
    last, later, still = pictures.stages[-1].key, _later(pictures), frozen(pictures)
    same = sum(repeats(pictures, i, e) is not None for i, e in later)
    if not later:
        sentence = "None of these pictures comes again in a later epoch."
    elif still and cached_after:
        sentence = (
            "The augmentation is frozen: cache comes after it, and replays the same pictures in every epoch."
        )
    elif still:
        sentence = "Every epoch gives the same pictures" + (
            ", despite the augmentation." if augmented else ": nothing here is random."
        )
    elif same:
        sentence = f"The pictures change between epochs, but {same} of {len(later)} repeat an earlier one."
    else:
        sentence = "Every epoch gives a new version of each picture."
    finals = [shot.value for (key, _, _), shot in pictures.seen.items() if key == last]
    faults = [fault for value in finals if (fault := range_fault(value, ranges.get(last)))]
    if faults:
        sentence += f" Values are off in {len(faults)} of {words.count(len(finals), 'result')}: {faults[0]}."
    return sentence, bool(faults) or (still and augmented)
