"""The `records` command's results: as data for `--json`, and as text."""

from dataclasses import asdict
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from tfdata_playground import words
from tfdata_playground.tfrecord.inspection import Inspection
from tfdata_playground.tfrecord.repair import Repaired
from tfdata_playground.tfrecord.schema import Feature, Schema, Span
from tfdata_playground.views.blocks.terminal import Report, text_table
from tfdata_playground.views.records import verdict
from tfdata_playground.views.records.request import Written
from tfdata_playground.views.records.viewing import RecordView


def inspection_report(found: Inspection, view: RecordView | None, repaired: Repaired | None) -> Report:
    schema = found.schema
    features = [] if schema.kind == "other" else schema.features
    context = {feature.key for feature in features if not feature.is_list}
    data = {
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
    parts: list[RenderableType] = [Text(verdict.headline(found), style="bold")]
    parts += (Text(words.printable(note)) for note in verdict.notes(found))
    for headings, rows in (verdict.feature_table(schema), verdict.damage_table(found)):
        parts += [Text(), text_table(headings, rows)] if rows else []
    if view:
        parts += [Text(f"\n{words.printable(verdict.record_place(view))}", style="bold")]
        parts += [text_table(("Feature", "Value"), list(view.values.items()))]
    if repaired:
        parts.append(Text(f"\n{verdict.repair_headline(repaired)}"))
    elif found.damaged:
        parts.append(Text("\n--repair NEW_FILE copies one file's intact records."))
    return data, Group(*parts)


def written_report(written: Written) -> Report:
    places = ("shards", "loose_files")
    data = {
        "folder": str(written.folder),
        "records": written.records,
        "features": written.keys,
        "shards": [{**asdict(shard), "classes": dict(shard.classes)} for shard in written.shards],
        "disk_bytes_per_example": dict(zip(places, written.disk_bytes, strict=True)),
        "examples_per_second": {place: rung.rate for place, rung in zip(places, written.rates, strict=True)},
    }
    shards = [
        (s.name, f"{s.records:,}", words.size(s.size), f"{len(s.classes):,}" if s.classes else "")
        for s in written.shards
    ]
    comparison = [
        (rung.name, words.size(size), words.number(rung.rate))
        for rung, size in zip(written.rates, written.disk_bytes, strict=True)
    ]
    return data, Group(
        Text(verdict.written_headline(written)[0], style="bold"),
        Text(),
        text_table(("Feature", "Stored as"), list(written.keys.items())),
        Text(),
        text_table(("Shard", "Records", "Size", "Classes"), shards),
        Text(),
        text_table(("Measured", "On disk, for each example", "Examples read a second"), comparison),
    )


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
