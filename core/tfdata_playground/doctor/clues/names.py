"""What the names of files say: which belong together, and which class each is of."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

NAMED_SHARE = 0.8
"""Of the shorter list, that must have a partner in the other for the names to count as matching."""


def partners(first: Sequence[str], second: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """For two lists of paths: a key for each, which is the same for partners. `None` if the names do not match."""
    for key in (_stems, _bare_stems, _numbers, _bare_paths):
        own, theirs = key(first), key(second)
        distinct = min(len(set(own)) / len(own), len(set(theirs)) / len(theirs))
        if distinct > NAMED_SHARE and len(set(own) & set(theirs)) >= NAMED_SHARE * min(len(own), len(theirs)):
            return own, theirs
    return None


def _stems(paths: Sequence[str]) -> list[str]:
    return [PurePosixPath(path.replace("\\", "/")).stem for path in paths]


def _bare_stems(paths: Sequence[str]) -> list[str]:
    return _without_common_ends(_stems(paths))


def _bare_paths(paths: Sequence[str]) -> list[str]:
    """For a folder for each example, with files that have one name in all of them."""
    return _without_common_ends(paths)


def _numbers(paths: Sequence[str]) -> list[str]:
    return [" ".join(str(int(number)) for number in re.findall(r"\d+", stem)) for stem in _bare_stems(paths)]


def _without_common_ends(names: Sequence[str]) -> list[str]:
    """Digits stay: the last 0 of 10, 20 and 30 is no suffix."""
    start = len(os.path.commonprefix(list(names)).rstrip("0123456789"))  # noqa: RUF071
    end = len(os.path.commonprefix([name[::-1] for name in names]).rstrip("0123456789"))  # noqa: RUF071
    return [name[start : len(name) - end] for name in names]


def class_readings(texts: Sequence[str]) -> Iterator[list[str]]:
    """The parts of each text that could name its class: all of it, its folder, the start of its name, a cell."""
    paths = [PurePosixPath(text.replace("\\", "/")) for text in texts]
    yield list(texts)
    yield [path.parent.name for path in paths]
    yield [re.sub(r"[\W_]*\d.*", "", path.stem) for path in paths]
    cells = [re.split(r"[,;\t]", text) for text in texts]
    yield [row[0] for row in cells]
    yield [row[-1] for row in cells]


def numbering(names: Sequence[str], numbers: Sequence[int]) -> dict[str, int] | None:
    """The number of each name, if names and numbers go together one to one."""
    pairs = set(zip(names, numbers, strict=True))
    one_to_one = len(pairs) == len(set(names)) == len(set(numbers))
    return dict(sorted(pairs)) if one_to_one and len(pairs) < len(names) else None


def labels_meant(
    files: Sequence[str], labels: list[int], listings: Sequence[Sequence[str]]
) -> list[int] | None:
    """Each file's label, if the labels follow one of these listings of the files, and none is in the files' order."""
    found = []
    for listing in (each for each in listings if len(each) == len(files)):
        for key in (_in_folder, _stems, _numbers):
            own, theirs = key(files), key(listing)
            if sorted(own) == sorted(theirs) and len(set(own)) == len(own):
                by_key = dict(zip(theirs, labels, strict=True))
                found.append([by_key[each] for each in own])
                break
    # If the names tell the classes, that settles which listing the labels were made from.
    for candidate in (labels, *found):
        if any(numbering(reading, candidate) for reading in class_readings(files)):
            return candidate
    return None if labels in found else next(iter(found), None)


def _in_folder(paths: Sequence[str]) -> list[str]:
    return ["/".join(PurePosixPath(path.replace("\\", "/")).parts[-2:]) for path in paths]
