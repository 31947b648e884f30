"""Records, parse results and shards as blocks."""

from collections.abc import Sequence

from tfdata_playground import words
from tfdata_playground.tfrecord.inspection import Inspection
from tfdata_playground.views.blocks import Block, Controls, Heading, Headline, Note, Picture, Table
from tfdata_playground.views.records import verdict
from tfdata_playground.views.records.pictures import damage_html, inside_html, parse_html, shards_html
from tfdata_playground.views.records.request import ParseTrial, Written
from tfdata_playground.views.records.viewing import RecordView


def inside_blocks(found: Inspection, view: RecordView | None) -> list[Block]:
    in_words: list[Block] = [verdict.feature_table(found.schema), verdict.damage_table(found)]
    if view:
        in_words += [
            Heading(verdict.record_place(view)),
            Table(("Feature", "Value"), list(view.values.items())),
        ]
    return [
        Headline.of((verdict.headline(found), found.faulty)),
        Controls(),
        Picture("inside", inside_html(found, view), in_words),
        Note(*verdict.notes(found)),
    ]


def damage_blocks(found: Inspection) -> list[Block]:
    method = (
        "Both checksums of every record were checked. TensorFlow stops at the first damage; this looks for the "
        "next record and goes on. A damaged stretch counts as one record. The file itself is never changed."
    )
    sentence = f"{verdict.damage_headline(found)} {words.count(found.records, 'record')} intact."
    return [
        Headline.of((sentence, found.faulty)),
        Controls(),
        Picture("damage", damage_html(found)),
        Note(method, *verdict.notes(found)),
    ]


def parse_blocks(key: str, trial: ParseTrial) -> list[Block]:
    method = (
        "Each cell is what TensorFlow gives. The rows are the first records, then the first of each other "
        f"length or type among the first {trial.searched:,}."
    )
    return [
        Headline.of(verdict.parse_headline(key, trial)),
        Picture("parsed", parse_html(trial)),
        Note(method),
    ]


def written_blocks(written: Written, class_names: Sequence[str]) -> list[Block]:
    shards = [
        (
            shard.name,
            f"{shard.records:,}",
            words.size(shard.size),
            f"{len(shard.classes):,}" if shard.classes else "",
        )
        for shard in written.shards
    ]
    comparison = [
        (rung.name, words.size(size), words.number(rung.rate))
        for rung, size in zip(written.rates, written.disk_bytes, strict=True)
    ]
    in_words = [
        Table(("Feature", "Stored as"), list(written.keys.items())),
        Table(("Shard", "Records", "Size", "Classes"), shards),
        Table(("Measured", "On disk, for each example", "Examples read a second"), comparison),
    ]
    method = Note(
        f"Written to {written.folder.name}." if written.folder else "A trial: nothing is kept.",
        "Batches are taken apart, and every record was read back through list_files and interleave. The loose "
        "files hold the same bytes, one example each, for up to 1,000. Speeds are measured without parsing, from the "
        "system's cache; remote storage widens the gap.",
    )
    return [
        Headline.of(verdict.written_headline(written)),
        Picture("shards", shards_html(written, class_names), in_words),
        method,
    ]
