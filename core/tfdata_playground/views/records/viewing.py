"""One record, cut down to what a page or a terminal can show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_FEATURES
from tfdata_playground.tfrecord.contents import is_text, recognise
from tfdata_playground.tfrecord.inspection import Mark, intact
from tfdata_playground.tfrecord.protos import Decoded, Values, decode_example, decode_tensor
from tfdata_playground.tfrecord.wire import BytesPiece, pieces
from tfdata_playground.views.records.stored_images import StoredImage, pictures

VALUES_SHOWN, STEPS_SHOWN, LONGEST_TEXT = 10, 4, 400


@dataclass(frozen=True)
class RecordView:
    number: int
    path: Path
    position: int
    offset: int
    size: int
    kind: str
    """Example, SequenceExample, other, or "too large"."""
    values: dict[str, str] = field(default_factory=dict)
    pictures: list[StoredImage] = field(default_factory=list)
    pieces: list[BytesPiece] = field(default_factory=list)


def view_record(mark: Mark, number: int, max_pixels: int) -> RecordView:
    record = next((record for found, record in intact([mark]) if found == number), None)
    if record is None:
        raise PlaygroundError(f"{mark.path.name} has changed: record {number:,} is no longer in it.")
    place = (number, mark.path, record.position, record.offset, record.size)
    if record.data is None:
        return RecordView(*place, "too large")
    decoded = decode_example(record.data)
    shown = decoded or Decoded({"data": ("string", [record.data])}, None)
    values = {key: values_text(key, each, shown.features) for key, each in _sorted_items(shown.features)}
    for key, steps in list((shown.lists or {}).items())[:MAX_FEATURES]:
        texts = [values_text(key, step, shown.features, bracketed=True) for step in steps[:STEPS_SHOWN]]
        more = ["…"] if len(steps) > STEPS_SHOWN else []
        values[f"{key} (list)" if key in values else key] = " ".join(
            [f"{words.count(len(steps), 'step')}:", *texts, *more]
        )
    kind = decoded.kind if decoded else "other"
    return RecordView(*place, kind, values, pictures(shown, max_pixels), pieces(record.data))


def _sorted_items(features: Mapping[str, Values]) -> list[tuple[str, Values]]:
    return [(key, features[key]) for key in sorted(features)[:MAX_FEATURES]]


def values_text(key: str, feature: Values, others: Mapping[str, Values], bracketed: bool = False) -> str:
    kind, values = feature
    if kind is None:
        return "unset"
    texts = [
        _bytes_text(key, v, others) if kind == "string" else number_text(v) for v in values[:VALUES_SHOWN]
    ]
    more = f", … {len(values):,} in all" if len(values) > VALUES_SHOWN else ""
    return texts[0] if len(values) == 1 and not bracketed else f"[{', '.join(texts)}{more}]"


def number_text(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)


def quoted(data: bytes, length: int = LONGEST_TEXT) -> str:
    if is_text(data):
        return repr(words.shorten(data[: 4 * length].decode(errors="ignore"), length))
    return f"{data[:8].hex(' ')}{' …' if len(data) > 8 else ''}"


def _bytes_text(key: str, data: bytes, others: Mapping[str, Values]) -> str:
    content = recognise(key, data, others)
    if content.kind == "text":
        return quoted(data)
    if content.kind == "bytes":
        return f"{words.size(len(data))}: {quoted(data)}"
    text = f"{content}, {words.shape(content.shape)}"
    if (tensor := decode_tensor(data) if content.kind == "tensor" else None) is None:
        return f"{text}, {words.size(len(data))}"
    first = [quoted(v, 40) if isinstance(v, bytes) else number_text(v) for v in tensor.flat[:VALUES_SHOWN]]
    return f"{text}: [{', '.join(first)}{', …' if tensor.size > VALUES_SHOWN else ''}]"
