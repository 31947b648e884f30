"""A shuffle of large elements that could shuffle small ones."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.memory import held, maps_just_above, shuffle_above
from tfdata_playground.doctor.roles import EVERYTHING
from tfdata_playground.doctor.rule import Found, Lab, Rule
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import room

NOTABLE_BYTES = 100_000_000
"""A smaller buffer fills in a moment, and is a small part of what TensorFlow itself takes."""
SMALLER = 3.5
"""Casting bytes to floats is the least growth that counts."""


class ShuffleAfterDecode(Rule):
    """The shuffle holds decoded examples, where it could hold the paths or records that they are made from
    and mix just as well. Below a cache it has to hold the decoded ones, and nothing is said.
    """

    id = "shuffle-after-decode"
    severity = "note"
    symptom = "slow"
    summary = "the shuffle holds decoded examples"
    ordering = EVERYTHING
    wastes = True
    concerns = (Kind.SHUFFLE,)
    consequence = (
        "The buffer takes more memory than it needs, and the first batch waits for all of it to be decoded."
    )
    advice = "Shuffle first, then decode."
    setup = """
    def load(index):
        return tf.fill([256, 256, 3], tf.cast(index, tf.float32))
    """
    faulty = "ds = tf.data.Dataset.range(400).map(load).shuffle(400).batch(8)"
    corrected = "ds = tf.data.Dataset.range(400).shuffle(400).map(load).batch(8)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, shuffle in lab.each(Kind.SHUFFLE):
            maps, size = maps_just_above(shuffle), room(shuffle)
            if (
                shuffle.utility
                or not maps
                or size * (large := lab.elements.bytes_each(shuffle.inputs[0])) < NOTABLE_BYTES
            ):
                continue
            smallest = min(maps, key=lambda op: lab.elements.bytes_each(op.inputs[0]))
            small, count = lab.elements.bytes_each(smallest.inputs[0]), held(lab, shuffle.inputs[0], size, 0)
            if count * large >= NOTABLE_BYTES and small * SMALLER <= large:
                yield Found(
                    name,
                    shuffle,
                    f"Its buffer holds {words.count(count, 'element')} of {words.size(large)}: "
                    f"{words.size(count * large)}. "
                    f"Above {smallest.name} they are {words.size(small)} each.",
                    exhibits.sizes(
                        "The buffer's data",
                        ("here", count * large),
                        (f"above {smallest.name}", count * small),
                    ),
                    shuffle_above(shuffle, smallest),
                )
