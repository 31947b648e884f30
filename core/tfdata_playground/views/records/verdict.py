"""An inspection, a repair or a set of shards in words."""

from tfdata_playground import words
from tfdata_playground.limits import MAX_FEATURES, MAX_SHOWN_RECORD_BYTES
from tfdata_playground.tfrecord.framing import FOOTER, HEADER
from tfdata_playground.tfrecord.inspection import STRIDE, Inspection
from tfdata_playground.tfrecord.repair import Repaired
from tfdata_playground.tfrecord.schema import Feature, Schema, Span
from tfdata_playground.views.blocks import Table
from tfdata_playground.views.records.request import ParseTrial, Written
from tfdata_playground.views.records.viewing import RecordView, number_text, quoted

NAMES_SHOWN = 3


def headline(found: Inspection) -> str:
    schema = found.schema
    noun = "record" if schema.kind == "other" or not schema.described else schema.kind
    records = words.count(found.records, f"{'intact ' if found.damaged else ''}{noun}")
    packing = {"none": "uncompressed", "mixed": "in mixed compression"}.get(
        found.compression, f"compressed with {found.compression.upper()}"
    )
    if not found.complete:
        return f"The first {records}, {packing}."
    size = words.size(sum(file.size for file in found.files))
    files = f" in {words.count(len(found.files), 'file')}" if len(found.files) > 1 else ""
    other = " They are not Examples." if schema.kind == "other" else ""
    return f"{records}{files}: {size}, {packing}.{other} {damage_headline(found)}"


def damage_headline(found: Inspection) -> str:
    faults = [f"Damage in {words.count(found.damaged, 'place')}."] if found.damaged else []
    if found.damaged and found.compression != "none":
        faults.append("In a compressed file, one place can hold many records.")
    faults += [f"{words.count(len(found.missing), 'shard')} missing."] if found.missing else []
    return " ".join(faults) or "Every checksum is right."


def notes(found: Inspection) -> list[str]:
    schema, said = found.schema, []
    if found.missing:
        said.append(f"Missing: {_some(found.missing)}.")
    if found.passed_over:
        said.append(f"Passed over, as holding no records: {_some([p.name for p in found.passed_over])}.")
    if empty := [file.path.name for file in found.files if not (file.compression or file.damaged)]:
        said.append(f"Empty: {_some(empty)}.")
    if schema.described + found.too_large < found.records:
        said.append(
            f"The features are from a sample of {schema.described:,} records: the first ones, then one in {STRIDE}."
        )
    if found.too_large:
        large = words.count(found.too_large, "record")
        said.append(f"Checked but not decoded: {large} over {words.size(MAX_SHOWN_RECORD_BYTES)}.")
    if schema.kind != "other" and schema.kinds["other"]:
        said.append(f"Not Examples: {words.count(schema.kinds['other'], 'record')}.")
    if schema.too_many_keys:
        said.append(f"Only the first {MAX_FEATURES:,} keys are listed.")
    if found.damaged > len(found.damage):
        said.append(f"Only the first {len(found.damage):,} damaged places are listed.")
    if found.damaged and found.compression != "none":
        said.append("In a compressed file, offsets count unpacked bytes.")
    return said


def feature_table(schema: Schema) -> Table:
    rows = [
        (feature.key, _type(feature), _missing(schema, feature), _values(feature))
        for feature in schema.features
        if schema.kind != "other"
    ]
    return Table(("Feature", "Type", "Missing in", "Values"), rows)


def damage_table(found: Inspection) -> Table:
    rows = [
        (
            path.name,
            f"{at.position:,}",
            f"{at.offset:,}",
            f"{words.capitalized(at.message)}.",
            "all the rest" if at.fault == "compression" else f"{at.lost:,}",
        )
        for path, at in found.damage
    ]
    return Table(("File", "Record", "Byte offset", "What is wrong", "Bytes lost"), rows)


def record_place(view: RecordView) -> str:
    kind = {"other": ", and is no Example", "too large": ", too many to decode"}.get(view.kind, "")
    return f"Record {view.position:,} of {view.path.name}, at byte {view.offset:,}, has {view.size:,} bytes{kind}."


def parse_headline(key: str, trial: ParseTrial) -> tuple[str, bool]:
    failing = [(number, cells[0].text) for number, _, cells in trial.rows if not cells[0].ok]
    if not failing:
        return (
            f"All four specs read {key}. FixedLenFeature gives a plain tensor, and is the one to use.",
            False,
        )
    names = ("", "A default", "VarLenFeature", "RaggedFeature")
    working = [name for name, cell in zip(names, trial.batch, strict=True) if cell.ok]
    way_out = f"{words.listing(working, 'or')} reads it." if working else "No spec of this type reads it."
    return f"FixedLenFeature fails on {key} in record {failing[0][0]:,}: {failing[0][1]}. {way_out}", True


def repair_headline(done: Repaired) -> str:
    dropped = words.count(done.dropped, "damaged place")
    return f"{done.path.name} holds the {words.count(done.kept, 'intact record')}, without the {dropped}."


def written_headline(written: Written) -> tuple[str, bool]:
    examples = f"{'' if written.whole else 'The first '}{words.count(written.records, 'example')}"
    size = words.size(sum(shard.size for shard in written.shards))
    sentence = f"{examples} take {size} in {words.count(len(written.shards), 'shard')}."
    classes, each = len(written.classes), written.classes_per_shard
    if classes < 2:
        return sentence, False
    fair = min(classes, written.records / len(written.shards))
    return f"{sentence} A shard holds {each:.3g} of {classes:,} classes.", each < 0.6 * fair


def _some(names: list[str]) -> str:
    return words.listing(
        names[:NAMES_SHOWN] + ([f"{len(names) - NAMES_SHOWN:,} more"] if len(names) > NAMES_SHOWN else [])
    )


def _span(span: Span, between: str = " to ") -> str:
    return between.join(dict.fromkeys(map(number_text, (span.low, span.high))))


def _type(feature: Feature) -> str:
    if not feature.types:
        return "never set"
    length = "" if feature.fixed and feature.lengths.high == 1 else f"[{_span(feature.lengths, '–')}]"
    steps = f"{_span(feature.steps, '–')} steps of " if feature.is_list else ""
    return steps + " or ".join(sorted(feature.types)) + length


def _missing(schema: Schema, feature: Feature) -> str:
    missing = schema.missing(feature)
    return "" if not missing else "all" if not feature.present else f"{missing:,}"


def _values(feature: Feature) -> str:
    content, odd = (
        feature.content,
        (f", {feature.not_finite:,} NaN or infinite" if feature.not_finite else ""),
    )
    if feature.type is None or not feature.values.known:
        return odd.removeprefix(", ")
    if feature.type != "string":
        few = f"{len(feature.counts)} distinct" if feature.counts and len(feature.counts) <= 20 else ""
        spread = f", {few or f'mean {feature.mean:.4g}'}" if feature.values.low < feature.values.high else ""
        return _span(feature.values) + spread + odd
    if feature.counts and (content is None or content.kind == "text"):
        commonest = quoted(feature.counts.most_common(1)[0][0], 20)
        return (
            f"{len(feature.counts)} distinct, such as {commonest}" if len(feature.counts) > 1 else commonest
        )
    sizes = " to ".join(dict.fromkeys(map(words.size, (feature.values.low, feature.values.high))))
    shapes = {each.shape for each in feature.contents}
    shape = f", {words.shape(content.shape)}" if content and len(shapes) == 1 and content.shape else ""
    return f"{content or 'text'}{shape}, {sizes}"


def example_size(framed: bytes) -> str:
    """The headline for one record, given with its length and checksums."""
    return (
        f"The Example is {len(framed) - HEADER - FOOTER:,} bytes, and {len(framed):,} as a record in a file."
    )
