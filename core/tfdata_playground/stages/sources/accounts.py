"""What a source's card says that it took for what."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tfdata_playground import words
from tfdata_playground.files import image_lists
from tfdata_playground.files.surveys import Survey
from tfdata_playground.splits import side_of

CLASSES_NAMED = 8


def class_counts(
    noun: str, origin: str, labels: Sequence[Any], classes: Sequence[str], total: int | None = None
) -> str:
    """What was taken for what, with counts."""
    start = f"{words.count(len(labels) if total is None else total, noun)}; {origin}"
    if not classes:
        return f"{start}, as numbers." if labels else f"{start}."
    if labels and isinstance(labels[0], list):
        counts, start = [round(sum(column)) for column in zip(*labels, strict=True)], f"{start}, as a vector"
    else:
        tally = Counter(labels)
        counts = [tally[number] for number in range(len(classes))]
    named = [f"{name} {count:,}" for name, count in zip(classes[:CLASSES_NAMED], counts, strict=False)]
    if rest := counts[CLASSES_NAMED:]:
        spread = " to ".join(f"{count:,}" for count in sorted({min(rest), max(rest)}))
        named.append(f"{len(rest):,} more with {spread} each")
    alone = (
        " That is only one class, so there is nothing to tell apart."
        if len(classes) == 1 and total is None
        else ""
    )
    return f"{start}: {', '.join(named)}.{alone}"


def on_tags(classes: Sequence[str]) -> str:
    tags = {tag for name in classes for tag in re.split(r"[\s,;|]+", name)}
    if len(tags) >= len(classes):
        return ""
    return "These look like lists of tags. Each list is one class here: for a vector, give each tag a column of flags."


@lru_cache(8)
def in_no_side(whole: Survey, own: Survey) -> str:
    """A sentence on the pictures that neither this source reads, nor that of another side."""
    start = len(str(whole.root)) + 1
    folders = Counter(
        os.path.dirname(path)[start:]
        for path in set(image_lists.only_pictures(whole.paths)).difference(own.paths)
    )
    left = sorted(folder for folder in folders if not any(map(side_of, folder.split(os.sep))))
    if not left:
        return ""
    places = words.shorten(
        words.listing([words.printable(folder or "the top folder") for folder in left]), 80
    )
    return f"Not read: {words.count(sum(map(folders.__getitem__, left)), 'picture')} in {places}."
