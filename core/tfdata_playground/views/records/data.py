"""The `records` command's results as data, for `--json`."""

from dataclasses import asdict
from typing import Any

from tfdata_playground.tfrecord.inspection import Inspection
from tfdata_playground.tfrecord.repair import Repaired
from tfdata_playground.tfrecord.schema import Feature, Schema, Span
from tfdata_playground.views.records.request import Written
from tfdata_playground.views.records.viewing import RecordView


def inspection_data(found: Inspection, view: RecordView | None, repaired: Repaired | None) -> dict[str, Any]:
    schema = found.schema
    features = [] if schema.kind == "other" else schema.features
    context = {feature.key for feature in features if not feature.is_list}
    return {
        "records": found.records,
        "compression": found.compression,
        "kind": schema.kind,
        "features": {
            f.key + (" (list)" if f.is_list and f.key in context else ""): _feature(schema, f)
            for f in features
        },
        "described": schema.described,
        "damage": [
            {"file": str(path), "index": at.position, "offset": at.offset}
            | {"fault": at.fault, "message": at.message, "lost_bytes": at.lost}
            for path, at in found.damage
        ],
        "damaged": found.damaged,
        "missing_shards": found.missing,
        "files": [
            {"file": str(f.path), "bytes": f.size, "compression": f.compression, "records": f.records}
            for f in found.files
        ],
        "passed_over": list(map(str, found.passed_over)),
        "record": view
        and {"file": str(view.path), "index": view.position, "offset": view.offset, "values": view.values},
        "repaired": repaired and {"file": str(repaired.path), "records": repaired.kept},
    }


def written_data(written: Written) -> dict[str, Any]:
    places = ("shards", "loose_files")
    return {
        "folder": str(written.folder),
        "records": written.records,
        "features": written.keys,
        "shards": [{**asdict(shard), "classes": dict(shard.classes)} for shard in written.shards],
        "disk_bytes_per_example": dict(zip(places, written.disk_bytes, strict=True)),
        "examples_per_second": {place: rung.rate for place, rung in zip(places, written.rates, strict=True)},
    }


def _feature(schema: Schema, feature: Feature) -> dict[str, Any]:
    def span(found: Span) -> list[Any] | None:
        return [found.low, found.high] if found.known else None

    numeric, content = feature.type in ("int64", "float32"), feature.content
    return {
        "type": feature.type or ("mixed" if feature.types else None),
        "fixed": feature.fixed,
        "length": span(feature.lengths),
        "steps": span(feature.steps),
        "missing": schema.missing(feature),
        "range": span(feature.values) if numeric else None,
        "mean": feature.mean if numeric else None,
        "not_finite": feature.not_finite,
        "distinct": len(feature.counts) if feature.counts else None,
        "bytes": span(feature.values) if feature.type == "string" else None,
        "content": content and str(content),
    }
