"""From inspected files to the chain that reads and parses them."""

import glob
from collections.abc import Iterator
from typing import get_args

from tfdata_playground.access import Access
from tfdata_playground.codegen.feature_specs import DEFAULTS, FeatureSpec, fixed_shape
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.surveys import survey_files
from tfdata_playground.pipeline import notation
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.stages.base import DType
from tfdata_playground.stages.boxes import format_of
from tfdata_playground.tfrecord.box_keys import MASK_KEY, MOST_SHARE, class_keys, corner_keys
from tfdata_playground.tfrecord.contents import Content, shared_start
from tfdata_playground.tfrecord.inspection import Inspection
from tfdata_playground.tfrecord.paths import split_glob
from tfdata_playground.tfrecord.schema import Feature, Schema

CYCLE = 4
DECODED = ("JPEG", "PNG", "GIF", "BMP", "WEBP")
"""The formats that TensorFlow reads."""


def spec_of(schema: Schema, feature: Feature) -> FeatureSpec:
    assert feature.type is not None
    # One box in each of the records that were read is no promise for the others.
    fixed = feature.fixed and feature.key not in _box_keys(schema)
    shape = fixed_shape(feature.lengths.high) if fixed else None
    needs_default = shape is not None and schema.missing(feature) and not feature.is_list
    if needs_default and schema.kind == "SequenceExample":  # its parser gives an unset feature no default
        return FeatureSpec(feature.key, feature.type, None)
    return FeatureSpec(feature.key, feature.type, shape, DEFAULTS[feature.type] if needs_default else None)


def parseable(schema: Schema) -> list[Feature]:
    """Those with one type. A feature list gives way to a context feature of the same key."""
    typed = [feature for feature in schema.features if feature.type and schema.kind != "other"]
    context = {feature.key for feature in typed if not feature.is_list}
    return [feature for feature in typed if feature.key and not (feature.is_list and feature.key in context)]


def specs_text(schema: Schema, of_lists: bool = False) -> str:
    """As the parse_example stage takes them."""
    return ", ".join(str(spec_of(schema, each)) for each in parseable(schema) if each.is_list == of_lists)


def parse_stage(schema: Schema) -> Raw | None:
    features, sequences = specs_text(schema), specs_text(schema, of_lists=True)
    return call("parse_example", features=features, sequences=sequences) if features or sequences else None


def boxes_stage(schema: Schema) -> Raw | None:
    """For records that hold an image and its bounding boxes."""
    keys = _box_keys(schema)
    corners = corner_keys(keys)
    if not corners or not _pictures(schema, masks=False):
        return None
    pixels = any(each.values.high > MOST_SHARE for each in parseable(schema) if each.key in corners)
    labels = "".join(keys[len(corners) :])
    return call("boxes", corners=", ".join(corners), format=format_of(corners), labels=labels, pixels=pixels)


def target_stages(schema: Schema) -> list[Raw]:
    """Those that pair a record's image with its mask and its boxes."""
    masks = _pictures(schema, masks=True)[:1] if _pictures(schema, masks=False) else []
    return [*(call("mask", part=key) for key in masks), *filter(None, [boxes_stage(schema)])]


def _pictures(schema: Schema, masks: bool) -> list[str]:
    """The keys of the images that a chain decodes, or of the masks."""
    return [
        key
        for key, content, _ in _single_strings(schema)
        if bool(MASK_KEY.search(key)) == masks
        and (content.shape[2:] in ((1,), (3,), (4,)) or content.type in (("PNG",) if masks else DECODED))
    ]


def _single_strings(schema: Schema) -> Iterator[tuple[str, Content, Feature]]:
    for feature in parseable(schema):
        single = not feature.is_list and spec_of(schema, feature) == FeatureSpec(feature.key, "string")
        if single and feature.content:
            yield feature.key, feature.content, feature


def _box_keys(schema: Schema) -> list[str]:
    """Those of the corners, then that of the classes, if there is one."""
    features = {each.key: each for each in parseable(schema) if not each.is_list and "," not in each.key}
    numbers = [key for key, each in features.items() if each.type != "string"]
    corners = corner_keys(numbers)
    if not corners:
        return []
    most = features[corners[0]].lengths.high * len(corners) / 4
    return corners + class_keys([key for key in numbers if features[key].lengths.high == most], corners)[:1]


def reading_chain(text: str, found: Inspection, access: Access) -> Pipeline:
    """`text` is the path or the glob that was inspected."""
    if found.compression == "mixed":
        raise PlaygroundError("the files are compressed in different ways, and one chain reads only one.")
    root, pattern = split_glob(text, access)
    if access.locate(root).is_file():
        lines = [call("tfrecord", path=root)]
    else:
        lines = [
            call("list_files", path=root, pattern=_pattern(root, pattern, found, access), shuffle=False),
            call("interleave", [Raw("each_tfrecord")], cycle_length=min(CYCLE, len(found.files))),
        ]
    if parse := parse_stage(found.schema):
        lines += [parse, *_decoding(found.schema), *target_stages(found.schema)]
    return notation.parse("\n".join(lines))


def _pattern(root: str, given: str, found: Inspection, access: Access) -> str:
    """One that matches the files that hold records, and none of the others."""
    folder = access.locate(root)
    names = [file.path.relative_to(folder).as_posix() for file in found.files]
    start, end = _shared(names), _shared([name[::-1] for name in names])[::-1]
    shared = [f"{glob.escape(start)}*{glob.escape(end)}", f"{glob.escape(start)}*"]
    for pattern in [given or "*", *shared]:
        try:
            matched = set(survey_files(root, pattern, access).paths)
        except PlaygroundError:
            continue
        if matched == {str(file.path) for file in found.files} or not (found.complete or found.passed_over):
            return pattern
    raise PlaygroundError(
        "no one pattern picks these files from the others around them. Move them to a folder."
    )


def _shared(names: list[str]) -> str:
    return min(names)[: shared_start(min(names), max(names))]


def _decoding(schema: Schema) -> Iterator[Raw]:
    for key, content, feature in _single_strings(schema):
        alike = all(each.shape == content.shape for each in feature.contents)
        if content.type in DECODED and not MASK_KEY.search(key):
            yield call("decode", part=key)
        elif content.kind == "pixels":
            yield call("decode_raw", part=key, dtype=content.type)
            named = content.side_keys and not any("," in side for side in content.side_keys)
            sides = (*content.side_keys, content.shape[2]) if named else content.shape if alike else ()
            yield from ([call("reshape", part=key, shape=", ".join(map(str, sides)))] if sides else [])
        elif content.kind == "tensor" and content.type in get_args(DType):
            yield call("parse_tensor", part=key, dtype=content.type)
            sized = alike and feature.values.low == feature.values.high
            yield from (
                [call("reshape", part=key, shape=", ".join(map(str, content.shape)))] if sized else []
            )
