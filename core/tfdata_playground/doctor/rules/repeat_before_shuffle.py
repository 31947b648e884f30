"""A shuffle that mixes epochs."""

from collections.abc import Iterator

from tfdata_playground.changes import Move
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.places import after, on_path, shuffles
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, between, endless, main_path


class RepeatBeforeShuffle(Rule):
    """A shuffle below `repeat` fills its buffer from the next pass before this one is over. That saves a
    pause between epochs, at the price of their borders. Shuffling the names of files that way is left alone.
    """

    id = "repeat-before-shuffle"
    severity = "note"
    symptom = "poor"
    summary = "epochs run into each other"
    ordering = SEQUENCE
    concerns = (Kind.REPEAT,)
    follows_first_input = True
    by_ids = True
    consequence = "Some examples come twice before others have come once."
    advice = "Shuffle first, then repeat."
    faulty = "ds = data.repeat().shuffle(120).batch(10)"
    corrected = "ds = data.shuffle(120).repeat().batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            repeats = [op for op in on_path(end, Kind.REPEAT) if not endless(op.inputs[0])]
            for repeat in repeats[-1:]:
                later = [op for op in shuffles(end) if repeat in main_path(op)]
                if not later or between(repeat, later[0], Trait.SPLITS, Kind.CHOOSE):
                    continue
                if endless(repeat) and between(repeat, later[0], Kind.CACHE):
                    continue  # a cache that never fills is the greater fault
                if _mixes_file_names(lab, later[-1], end):
                    continue
                stream = lab.ids.whole.everything[name]
                size = len(stream.distinct())
                start = stream.part(slice(size))
                if size > 1 and (missing := size - len(start.distinct())):
                    yield Found(
                        name,
                        repeat,
                        f"{missing:,} of {size:,} examples were missing from the first {size:,} that came out.",
                        exhibits.counts(
                            "In the first epoch's worth", ("missing", missing), ("seen", size - missing)
                        ),
                        [fix("Shuffle first, then repeat.", Move(repeat.key, after(later[-1])))],
                    )


def _mixes_file_names(lab: Lab, shuffle: Op, end: Op) -> bool:
    first = lab.elements.tensors(shuffle)[0]
    return (first.dtype, first.shape) == ("string", ()) and bool(between(shuffle, end, Ids.RECORDS))
