"""The words that tf.data's ops are described in. Each op's record is in `engine/ops`."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any


class Kind(StrEnum):
    """What an op does. Several of TensorFlow's classes can be of one kind, as the serial and parallel map are."""

    SOURCE = auto()
    OPAQUE = auto()
    """A Dataset that has inputs and no record. It can be read, but not built again."""
    COUNTER = auto()
    RANDOM = auto()
    MAP = auto()
    SCAN = auto()
    FILTER = auto()
    TAKE_WHILE = auto()
    FLAT_MAP = auto()
    INTERLEAVE = auto()
    SHUFFLE = auto()
    REPEAT = auto()
    TAKE = auto()
    SKIP = auto()
    SHARD = auto()
    UNIQUE = auto()
    IGNORE_ERRORS = auto()
    BATCH = auto()
    PADDED_BATCH = auto()
    GROUP_BY_WINDOW = auto()
    REGROUP = auto()
    """A `group_by_window` that hands its groups on as they are."""
    REBATCH = auto()
    UNBATCH = auto()
    WINDOW = auto()
    ZIP = auto()
    CONCATENATE = auto()
    CHOOSE = auto()
    CACHE = auto()
    PREFETCH = auto()
    OPTIONS = auto()
    SAME = auto()
    """It passes its input on as it is, as `assert_cardinality` does."""


class Ids(Enum):
    """How the ids of examples pass through an op."""

    START = auto()
    """Each element gets a new id."""
    NONE = auto()
    """Its elements are seeds or counts, and not examples."""
    KEEP = auto()
    DROP = auto()
    """Some elements are left out. The others keep their ids."""
    BATCH = auto()
    """An element holds the ids of all of its examples."""
    UNBATCH = auto()
    RECORDS = auto()
    """Each element, often a file, becomes any number of records, which are numbered within it."""
    WINDOW = auto()
    ZIP = auto()
    """An element has an id from each input."""
    MERGE = auto()
    """An element has the id from the input that it came from."""


class Trait(Enum):
    KEEPS_VALUES = auto()
    """Each tensor comes out at the place in the element where it went in, with its values."""
    MULTIPLIES = auto()
    """It can give more elements than its main input has."""
    PADS = auto()
    SPLITS = auto()
    """People divide data into train and val, or among workers, with it."""
    NO_EFFECT = auto()
    """It changes neither the elements nor their order, in any epoch."""


Selector = Kind | Ids | Trait
"""What ops can be looked for by."""


@dataclass(frozen=True)
class Argument:
    """Named as in the Dataset's method."""

    name: str
    attribute: str = ""
    """Where the built Dataset keeps it, if not under its name with an underscore in front."""
    default: Any = None
    """Its value for a class that does not have it, as the serial map has no `num_parallel_calls`."""
    editable: bool = False
    """A script's card offers it."""
    as_tensors: bool = False
    """It is handed back to TensorFlow as it was found, and is not made a plain value."""
