"""Which files a path, a folder or a glob stands for."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.access import Access, unquoted
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.surveys import state_of, survey_files

SHARD = re.compile(r"(.*)-(\d{5})-of-(\d{5})(.*)")
RECORD_NAME = re.compile(r"\.(tf)?records?\b|-\d{5}-of-\d{5}", re.IGNORECASE)


@dataclass(frozen=True)
class RecordFiles:
    paths: tuple[Path, ...]
    named: frozenset[Path]
    """Those that were given one by one. Of the others, any that holds no records is passed over."""
    state: str


def shard_name(prefix: str, number: int, count: int) -> str:
    return f"{prefix}-{number:05d}-of-{count:05d}"


def split_glob(text: str, access: Access) -> tuple[str, str]:
    """The part that is a plain path, and the pattern after it. A name that exists is never a pattern."""
    root, pattern = unquoted(text), ""
    while True:
        try:
            access.locate(root)
        except PlaygroundError:
            if not re.search(r"[*?[]", root):
                raise
            scheme = next((s for s in ("sample:", "upload:") if root.startswith(s)), "")
            above, name = os.path.split(root.removeprefix(scheme).rstrip("/"))
            root, pattern = scheme + (above or "."), f"{name}/{pattern}".rstrip("/")
        else:
            return root, pattern


def find_records(texts: Sequence[str], access: Access) -> RecordFiles:
    paths, named = list[Path](), set[Path]()
    for text in texts:
        root, pattern = split_glob(text, access)
        found = access.locate(root)
        if pattern:
            paths += _matches(found, pattern, access)
        elif found.is_dir():
            paths += map(Path, survey_files(root, "*", access).paths)
        elif found.is_file():
            paths.append(found)
            named.add(found)
        else:
            raise PlaygroundError(f"{found} is neither a file nor a folder.")
    paths = list(dict.fromkeys(paths))
    return RecordFiles(tuple(paths), frozenset(named), state_of(list(map(str, paths))))


def _matches(root: Path, pattern: str, access: Access) -> list[Path]:
    try:
        if ".." in pattern.split("/"):
            raise ValueError("it cannot hold .. after a wildcard")
        found = sorted(p for p in root.glob(pattern) if p.is_file() and not p.name.startswith("."))
    except (OSError, ValueError) as error:
        raise PlaygroundError(f"{words.shorten(pattern, 80)} is not a usable pattern: {error}.") from None
    if not found:
        raise PlaygroundError(f"no file in {root} matches {pattern}.")
    for path in found:
        access.resolve(path)
    return found


def missing_shards(paths: Sequence[Path]) -> list[str]:
    """The names that a set of shards lacks. One shard alone is taken to be meant."""
    sets: dict[tuple[Path, str, int, str], set[int]] = defaultdict(set)
    for path in paths:
        if match := SHARD.fullmatch(path.name):
            sets[path.parent, match[1], int(match[3]), match[4]].add(int(match[2]))
    return [
        shard_name(prefix, number + (count in numbers), count) + suffix
        for (_, prefix, count, suffix), numbers in sets.items()
        for number in range(count)
        if len(paths) > 1 and number + (count in numbers) not in numbers  # some tools count from 1
    ]
