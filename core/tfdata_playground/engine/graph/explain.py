"""TensorFlow's error messages, in plain words."""

import re

from tfdata_playground import words

NO_PICTURE = r"Unknown image file format|Input is empty|Trying to decode \w+ format using"
CUT_OFF = r"jpeg::Uncompress failed|Invalid (?:JPEG|PNG|GIF) (?:data|header)"
# A pattern, and what to say instead. Shapes in the groups are respelled as 120×147×3.
CAUSES = [
    (
        r"First element had shape \[(\d+(?:,4)?)\] and element \d+ had shape \[(\d+(?:,4)?)\]"
        r"|Shapes are: \[tensor\]: \[(\d+(?:,4)?)\], \[batch\]: \[(\d+(?:,4)?)\]",
        "the elements of a batch must share one shape, but these are {0} and {1}. "
        "Lists of boxes or tokens differ in length: use padded_batch.",
    ),
    (
        r"First element had shape \[([\d,]*)\] and element \d+ had shape \[([\d,]*)\]"
        r"|Shapes are: \[tensor\]: \[([\d,]*)\], \[batch\]: \[([\d,]*)\]",
        "the elements of a batch must share one shape, but these are {0} and {1}. "
        "Resize or pad them before it.",
    ),
    (
        r"Need value.shape >= size|must be >= target \+ offset",
        "the window is larger than the image. Crop less, or resize first.",
    ),
    (
        NO_PICTURE,
        "the file is not a JPEG, PNG, GIF, BMP or WebP image, or its start is damaged.",
    ),
    (CUT_OFF, "the image is damaged or cut off."),
    (
        r"`predicate` must return a `tf.bool` scalar",
        "the condition must give one True or False for each element. Compare something, as in x > 0; "
        "after batch, reduce it, as in all(x > 0).",
    ),
    (
        r"has type (\w+) that does not match type (\w+)|must have the same dtype, got tf\.(\w+) != tf\.(\w+)"
        r"|Expected (\w+) passed to parameter .* of type '(\w+)' instead"
        r"|Expected (\w+), but got .* of type '(\w+)'",
        "{0} and {1} cannot be mixed: TensorFlow does not convert types by itself. Cast one, as in float(x).",
    ),
    (
        r"Attempted to pad to a smaller size",
        "an element is longer than the length that it is padded to. Raise that, or cut the elements first.",
    ),
    (
        r"Feature: (.+?) \(data type: (\w+)\) is required but could not be found",
        "a record has no feature {0} of type {1}. Check the key, or give it a default if it is sometimes missing.",
    ),
    (r"Key: (.+?)\.\s+Data types don't match", "the feature {0} has another type in the file."),
    (
        r"Key: (.+?)(?:, Index: \d+)?\.\s+(?:Can't parse serialized Example|Number of \w+ values != expected)",
        "the feature {0} has another type or length in the file.",
    ),
    (
        r"(?:corrupted|truncated) record at (\d+)",
        "a record is damaged at byte {0}. The TFRecord page, or the records command, finds and repairs damage.",
    ),
    (
        r"indices\S* = (-?\d+) is not in \[0, (\d+)\)",
        "{0} is no place among {1}, which count from 0. For a label, one_hot needs a depth above the largest.",
    ),
    (r"found OOV values \W*([^\]\"]*)", "the label {0} is not in the vocabulary."),
    (r"Cannot parse tensor from proto", "these bytes were not written by tf.io.serialize_tensor."),
    (r"need at least one array to concatenate", "no element reaches it, so there is nothing to learn from."),
    (
        r"UniqueDataset only supports|`unique\(\)` only supports",
        "each element must be one whole number or string.",
    ),
    (
        r"Field (\d+) in record \d+ is not a valid (\w+): ([^\n,]{0,60})",
        "column {0}, counted from 0, holds {2}, which is no {1}. If that line is a header, skip it.",
    ),
    (r"Could not parse example input", "a record is not a tf.train.Example."),
    (
        r"Incompatible dataset elements|Invalid `datasets`",
        "the two chains' elements must have the same types.",
    ),
    (r"Integer division by zero", "a whole number was divided by zero."),
    (r"OOM when allocating", "there is not enough memory for it. Use a smaller batch or smaller elements."),
]
NOISE = r"\{\{function_node [^}]*\}\}|\[\[.*?\]\]|\[Op:\w+\]( name:)?|Error in user-defined function .*?Iterator::\S+: "


def explain(message: str) -> str:
    for pattern, plain in CAUSES:
        if match := re.search(pattern, message):
            return plain.format(*(g.replace(",", "×") or "a scalar" for g in match.groups() if g is not None))
    return (
        last_line(message)
        .removeprefix("ValueError: ")
        .removeprefix("UnidentifiedImageError: ")
        .removeprefix("UnreadableSound: ")
    )


def is_broken_file(message: str) -> bool:
    """TensorFlow gives the type of an error in Python only as a part of its message."""
    return bool(re.search(f"{NO_PICTURE}|{CUT_OFF}|UnidentifiedImageError|UnreadableSound", message))


def last_line(message: str) -> str:
    """The cause alone: without a quoted traceback, graph node names or a dump of attributes."""
    message = re.sub(NOISE, "", message).split("\nTraceback (most recent call last)")[0]
    lines = [line.strip() for line in message.splitlines() if line.strip()] or ["no reason was given."]
    if lines[0] == "Graph execution error:":  # the frames of the op come first
        lines = [line for line in lines if not line.startswith(("File ", "Detected at", "Graph execution"))][
            -1:
        ] or lines
    if lines[0] == "in user code:":
        lines = [line for line in lines if re.match(r"\w+(Error|Exception)\b", line)][-1:] or lines[-1:]
    return words.shorten(re.sub(r" for '\{\{node .*?' with input", " with input", lines[0]), 400)
