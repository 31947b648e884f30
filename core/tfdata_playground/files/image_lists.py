"""Listing pictures and texts with their labels, masks or boxes.

These functions are copied into generated code, so they use nothing else in this package but one another.
"""

import json
import os
import re
from collections.abc import Sequence
from typing import Any

from PIL import Image

from tfdata_playground.files.readers import find_files
from tfdata_playground.files.text_readers import read_lines, split_rows


def only_pictures(paths: list[str]) -> list[str]:
    endings = (".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".avif")
    return [path for path in paths if path.lower().endswith(endings)]


def find_pictures(root: str) -> list[str]:
    return only_pictures(find_files(root, "*"))


def in_order(names: set[str]) -> list[str]:
    """Whole numbers go by their value, so that a class called 10 has the label 10."""
    numbers = all(re.fullmatch(r"-?\d+", name) for name in names)
    return sorted(sorted(names), key=int) if numbers else sorted(names)


def label_files(
    paths: list[str], by: str = "top folders", classes: Sequence[str] = ()
) -> tuple[list[str], list[int], list[str]]:
    """The files by class, their labels, and the classes. Given `classes`, files of any other are left out.

    The top folders are the first where there are several. A file that lies beside them, such as a cover, is left out.
    """
    folders = [tuple(path.split(os.sep)[:-1]) for path in paths]
    if by == "file names":
        names = [re.sub(r"[\W\d_]*\.\w+$", "", os.path.basename(path)) for path in paths]
    elif by == "nearest folders":
        names = [folder[-1] for folder in folders]
    else:
        different = set(folders)
        deepest = max(map(len, different), default=0)
        levels = (
            level for level in range(deepest) if len({each[level] for each in different if each[level:]}) > 1
        )
        level = next(levels, deepest - 1)
        names = [folder[level] if folder[level:] else "" for folder in folders]
    classes = list(classes or sorted(set(names) - {""}))
    numbers = {name: number for number, name in enumerate(classes)}
    kept = sorted((numbers[name], path) for name, path in zip(names, paths, strict=True) if name in numbers)
    return [path for _, path in kept], [label for label, _ in kept], classes


def picture_keys(name: str) -> list[str]:
    """What a sheet may call a picture: the whole of this path or any end of it, without its ending."""
    steps = (
        re.sub(r"\.(jpe?g|jfif|png|gif|bmp|webp|tiff?|avif)$", "", name.strip().lower())
        .replace("\\", "/")
        .split("/")
    )
    steps[-1] = re.sub(r"^0+(?=\d+$)", "", steps[-1])
    return ["/".join(steps[start:]) for start in range(len(steps))]


def match_pictures(paths: list[str], names: Sequence[str]) -> list[str | None]:
    """For each name, the picture whose path ends in the most of it. If folders match for some, they must for all."""
    known: dict[str, list[str]] = {}
    wanted = [picture_keys(name) for name in names]
    depth = max(map(len, wanted), default=1)
    for path in paths:
        for key in picture_keys(os.sep.join(path.rsplit(os.sep, depth)[-depth:])):
            known.setdefault(key, []).append(path)
    by_folder = any(keys[-2] in known for keys in wanted if keys[1:])
    matched: list[str | None] = []
    for name, keys in zip(names, wanted, strict=True):
        found = next(
            (known[key] for key in (keys[:-1] if by_folder and keys[1:] else keys) if key in known), []
        )
        if len(found) > 1:
            found = [path for path in found if path.replace(os.sep, "/").endswith(f"/{name}")] or found
        if len(found) > 1:
            raise ValueError(f"{name} could be {found[0]} or {found[1]}")
        matched.append(found[0] if found else None)
    return matched


def label_by_sheet(
    paths: list[str], file: str, sheet: dict[str, Any], classes: Sequence[str] = ()
) -> tuple[list[str], list[Any], list[str]]:
    """The pictures that have a row, their labels, and the classes. Several label columns are flags."""
    found = split_rows(read_lines(file, sheet["encoding"]), sheet["separator"], sheet["quotes"])
    padding = [""] * max(sheet["name"], *sheet["labels"])
    rows = [cells + padding for line, cells in found if line > sheet["header"] and any(cells)]
    given: dict[str, list[str]] = {}
    for path, row in zip(match_pictures(paths, [row[sheet["name"]] for row in rows]), rows, strict=True):
        cells = [row[column] for column in sheet["labels"]]
        if path and all(cells) and given.setdefault(path, cells) != cells:
            raise ValueError(f"{row[sheet['name']]} has several rows, with different labels")
    if sheet["kind"] == "number":
        return list(given), [float(cells[0]) for cells in given.values()], []
    if sheet["kind"] == "class":
        names = {path: cells[0] for path, cells in given.items()}
        classes = list(classes or in_order(set(names.values())))
        numbers = {name: number for number, name in enumerate(classes)}
        kept = [path for path in names if names[path] in numbers]
        return kept, [numbers[names[path]] for path in kept], classes
    by_name = (dict(zip(sheet["flags"], cells, strict=True)) for cells in given.values())
    flags = [
        [float(row.get(name, "").lower() in ("1", "1.0", "true", "yes")) for name in classes]
        for row in by_name
    ]
    return list(given), flags if sheet["kind"] == "flags" else [row.index(1) for row in flags], list(classes)


def pair_images(root: str, paths: list[str], images: str, masks: str) -> tuple[list[str], list[str]]:
    """Pictures and their masks. In both patterns, * stands for the same text. A file's ending may be left out."""
    patterns = [
        re.compile("(.+)".join(map(re.escape, each.split("*"))), re.IGNORECASE) for each in (images, masks)
    ]
    found: tuple[dict[tuple[str, ...], str], ...] = {}, {}
    for path in paths:
        whole = path[len(root) + 1 :].replace(os.sep, "/")
        for side in (1, 0):  # in one folder, a mask's name also fits the pictures' pattern
            name = whole if only_pictures([(images, masks)[side]]) else os.path.splitext(whole)[0]
            if match := patterns[side].fullmatch(name):
                key = tuple(part.removesuffix("_mask") for part in match.groups())
                if found[side].setdefault(key, path) != path:
                    raise ValueError(f"{path} and {found[side][key]} have the same name")
                break
    paired = [key for key in found[0] if key in found[1]]
    return [found[0][key] for key in paired], [found[1][key] for key in paired]


def coco_boxes(
    paths: list[str], file: str
) -> tuple[list[str], list[list[list[float]]], list[list[int]], list[str]]:
    """The pictures; for each its boxes, as class, top, left, bottom and right in shares, and its size; the classes.

    COCO has x, y, width and height in pixels. A box around a crowd is left out.
    """
    with open(file, "rb") as opened:
        coco = json.load(opened)
    categories = sorted(coco["categories"], key=lambda category: category["id"])
    numbers = {category["id"]: number for number, category in enumerate(categories)}
    sizes = {image["id"]: [int(image["height"]), int(image["width"])] for image in coco["images"]}
    boxes: dict[Any, list[list[float]]] = {key: [] for key in sizes}
    for each in coco["annotations"]:
        if not each.get("iscrowd"):
            (x, y, across, down), (height, width) = map(float, each["bbox"]), sizes[each["image_id"]]
            edges = [y / height, x / width, (y + down) / height, (x + across) / width]
            boxes[each["image_id"]].append([numbers[each["category_id"]], *edges])
    matched = match_pictures(paths, [image["file_name"] for image in coco["images"]])
    kept = {image["id"]: path for image, path in zip(coco["images"], matched, strict=True) if path}
    names = [str(category["name"]) for category in categories]
    return list(kept.values()), [boxes[key] for key in kept], [sizes[key] for key in kept], names


def upright_boxes(path: bytes, size: Any, boxes: Any) -> Any:
    """Boxes that were drawn on a photo as it is stored are turned with it. `size` says what they were drawn on."""
    with Image.open(os.fsdecode(path)) as image:
        turn, stored = image.getexif().get(0x0112, 1), [image.height, image.width]
    if turn not in range(2, 9) or (turn > 4 and list(size) == stored[::-1] != stored):
        return boxes
    if turn < 5 or list(size) != stored or stored[0] == stored[1]:
        raise ValueError(
            f"{os.fsdecode(path)} has an EXIF rotation, and its boxes may be drawn with it or without"
        )
    boxes = boxes[:, [1, 0, 3, 2]]
    if turn in (6, 7):
        boxes[:, [1, 3]] = 1 - boxes[:, [3, 1]]
    if turn in (7, 8):
        boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
    return boxes


def yolo_boxes(paths: list[str], pictures: str, labels: str) -> list[list[list[float]]]:
    """For each picture, its boxes as class, top, left, bottom and right. One without a text file has none.

    YOLO has a line for each box: its class, the x and y of its middle, and its width and height, in shares.
    A longer line is an outline, as x and y of each corner, and gives the box around it.
    """
    found: list[list[list[float]]] = []
    for path in paths:
        found.append([])
        if os.path.exists(file := labels + os.path.splitext(path[len(pictures) :])[0] + ".txt"):
            with open(file, encoding="utf-8-sig", errors="replace") as lines:
                for line in filter(str.strip, lines):
                    if not re.fullmatch(
                        r"\s*\d+(\.0*)?((\s+-?[01](\.\d*)?|\s+-?[\d.]+e-\d+){2}){2,}\s*", line
                    ):
                        raise ValueError(
                            f"{file} has a line that is not a class and four shares: {line.strip()[:60]}"
                        )
                    label, *numbers = map(float, line.split())
                    xs, ys = numbers[::2], numbers[1::2]
                    if len(numbers) == 4:
                        xs, ys = ([middle - size / 2, middle + size / 2] for middle, size in (xs, ys))
                    found[-1].append([label, min(ys), min(xs), max(ys), max(xs)])
    return found
