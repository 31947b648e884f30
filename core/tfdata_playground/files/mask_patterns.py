"""Finding which pictures are the masks of which, whatever their folders are called."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from tfdata_playground.files.image_lists import pair_images
from tfdata_playground.limits import Limits

MASK_WORDS = r"mask|label|annot|seg|trimap|truth|manual|(?<![a-z])gt"
SUFFIX = re.compile(rf"[-_. ]+(?:{MASK_WORDS})[\w-]*$", re.IGNORECASE)
MOST_FOLDERS, MOST_CLASSES, SIDE = 40, 64, 96


def mask_patterns(root: str, pictures: list[str]) -> list[tuple[str, str]]:
    """Each is the pattern of the pictures and that of their masks, as `pair_images` takes them."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in pictures:
        by_folder[os.path.dirname(path)[len(root) + 1 :].replace(os.sep, "/")].append(path)
    found = {}
    for patterns in dict.fromkeys([*_by_suffix(pictures), *_by_ending(pictures), *_by_folder(by_folder)]):
        try:
            images, masks = pair_images(root, pictures, *patterns)
        except ValueError:
            continue
        if (
            images
            and _are_masks(masks, patterns[1])
            and not (_are_masks(images, patterns[0]) and not _is_named(patterns[1]))
        ):
            found[patterns] = len(images)
    return sorted(found, key=lambda patterns: -found[patterns])


def _is_named(pattern: str) -> bool:
    return bool(re.search(MASK_WORDS, pattern, re.IGNORECASE))


def _are_masks(paths: Sequence[str], pattern: str) -> bool:
    """A few values say so. So does grey under a mask's name, as in a mask that was saved as JPEG."""
    for path in paths[:: max(1, len(paths) // 3)][:3]:
        try:
            with Image.open(path) as image:
                if image.width * image.height > Limits.pixels:
                    return False
                pixels = np.asarray(
                    image.resize((SIDE, SIDE), Image.Resampling.NEAREST).convert("RGB")
                ).reshape(-1, 3)
                is_grey = image.mode == "P" or bool((pixels == pixels[:, :1]).all())
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return False
        is_plain = np.isin(pixels, (0, 255)).mean() > 0.9  # black and white, with soft edges
        few = bool(is_plain) or len(np.unique(pixels, axis=0)) <= MOST_CLASSES
        if few + is_grey + _is_named(pattern) < 2:
            return False
    return True


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _form(paths: Sequence[str]) -> tuple[str, str]:
    """What all the names begin and end with, as far as that is whole words."""
    stems = [_stem(path) for path in paths]
    if len(stems) == 1:
        return "", found[0] if (found := SUFFIX.search(stems[0])) else ""
    start = re.match(r"(?:\D*[\W_]|[^\W\d]*(?=\d))?", os.path.commonprefix(stems))
    end = re.search(r"[\W_]+\D.*|(?<=\d)\D+$|$", os.path.commonprefix([stem[::-1] for stem in stems])[::-1])
    assert start is not None
    assert end is not None
    return start[0], end[0]


def _by_suffix(pictures: list[str]) -> Iterator[tuple[str, str]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for path in pictures:
        groups[found[0] if (found := SUFFIX.search(_stem(path))) else ""].append(path)
    plain = groups.pop("", [])
    for suffix in list(groups)[:MOST_FOLDERS] if plain else ():
        yield f"*{_form(plain)[1]}", f"*{suffix}"
        yield "*", f"*{suffix}"


def _by_ending(pictures: list[str]) -> Iterator[tuple[str, str]]:
    """As with 1.jpg and 1.png."""
    names: dict[str, set[str]] = defaultdict(set)
    for path in pictures:
        name, _, ending = path.rpartition(".")
        names[ending.lower()].add(name)
    for images, masks in itertools.permutations(names, 2):
        if 2 * len(names[images] & names[masks]) > len(names[images]):
            yield f"*.{images}", f"*.{masks}"


def _by_folder(by_folder: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Two folders whose files have the same names, but for what all of one folder's names share."""
    folders = sorted(by_folder, key=lambda folder: not _is_named(folder))[:MOST_FOLDERS]
    suspects = [folder for folder in folders if _are_masks(by_folder[folder], folder)]
    forms = {folder: _form(paths) for folder, paths in by_folder.items()} if suspects else {}
    keys = {
        folder: {
            _stem(path).removeprefix(forms[folder][0]).removesuffix(forms[folder][1])
            for path in by_folder[folder]
        }
        for folder in forms
    }
    for masks in suspects:
        for images in by_folder:
            shared = len(keys[images] & keys[masks])
            same_names = (
                {*map(_stem, by_folder[images])} & {*map(_stem, by_folder[masks])} if not shared else ()
            )
            if images != masks and (2 * shared > min(len(keys[images]), len(keys[masks])) or same_names):
                own = (forms[images], forms[masks]) if shared else (("", ""), ("", ""))
                yield from _patterns(images.split("/"), masks.split("/"), *own)


def _patterns(images: list[str], masks: list[str], *forms: tuple[str, str]) -> Iterator[tuple[str, str]]:
    """For the two folders alone, and for all that differ in the same way, such as those of other classes."""
    starts = [start if forms[0][0] != forms[1][0] else "" for start, _ in forms]
    ends = [end if forms[0][1] != forms[1][1] else "" for _, end in forms]
    head = len(os.path.commonprefix([images, masks]))
    tail = len(os.path.commonprefix([images[head:][::-1], masks[head:][::-1]]))
    for above in dict.fromkeys(["/".join(images[:head]), "*" if head else ""]):
        for below in dict.fromkeys([0, tail]):
            first, second = (
                "/".join(
                    filter(
                        None, [above, *folder[head : len(folder) - below], f"{'' if below else start}*{end}"]
                    )
                )
                for folder, start, end in zip((images, masks), starts, ends, strict=True)
            )
            yield first, second
