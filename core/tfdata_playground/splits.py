"""What the name of a variable, a folder or an output says about its side of a split."""

import re

TRAINING = ("train", "training")
HELD_OUT = (
    "val",
    "valid",
    "validation",
    "dev",
    "eval",
    "evaluation",
    "holdout",
    "heldout",
    "test",
    "testing",
)
SPLITS = (*TRAINING, *HELD_OUT)
JOINED = re.compile(r"(set|data(set)?|ds|gen(erator)?|loader|batches|[xy])$")
"""What is often written onto a side's name, as in `valset`."""


def words_of(text: str) -> list[str]:
    """`trainImages_2` has "train" and "images"."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]


def is_for_training(name: str) -> bool:
    return _has(name, TRAINING)


def is_for_evaluation(name: str) -> bool:
    return _has(name, (*HELD_OUT, "held", "validate")) and not is_for_training(name)


def _has(name: str, sides: tuple[str, ...]) -> bool:
    return any(JOINED.sub("", word) in sides for word in words_of(name))


def side_of(name: str) -> str:
    """The side that a file or a folder is named for, if any."""
    if not (is_for_training(name) or is_for_evaluation(name)):
        return ""
    return next(
        (word for word in words_of(name) if word in SPLITS), "train" if is_for_training(name) else "val"
    )
