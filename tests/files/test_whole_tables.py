"""Types and labels come from all of a table's rows."""

import json
import math
import threading

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import exported, until
from tfdata_playground.access import ANYWHERE
from tfdata_playground.files import whole_tables
from tfdata_playground.files.table_formats import TableSettings
from tfdata_playground.files.whole_tables import WholeTable, scanned, table_steps
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.new_cards import add_card
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.starters import starter

LATE = {"7": "int", "2.5": "float", "": "float", "NA": "float", "1700000001.5": "float64", "00501": "text"}


def chain(path, *cards):
    """As a person makes it: each card is added with its starting values, and then set."""
    pipeline = starter(str(path), ANYWHERE)
    for card in cards:
        kind, params = (card, {}) if isinstance(card, str) else card
        new = next(edits.free_ids(pipeline))
        pipeline = edits.update(add_card(pipeline, kind, pipeline.chain()[-1].id, ANYWHERE), new, **params)
    assert generate(pipeline).problems == {}
    return pipeline


def labels_of(dataset):
    return np.concatenate([labels for _, labels in dataset.batch(5_000).as_numpy_iterator()]).tolist()


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(list(LATE)), st.integers(0, 2_500)), min_size=1, max_size=3))
def test_a_cell_decides_its_columns_type_wherever_it_stands(tmp_path, odd):
    rows = [["1"] * len(odd) + ["x"] for _ in range(2_501)]
    for column, (cell, row) in enumerate(odd):
        rows[row][column] = cell
    names = [f"c{number}" for number in range(len(odd) + 1)]
    (path := tmp_path / "t.csv").write_text("".join(",".join(row) + "\n" for row in [names, *rows]))
    *_, whole = table_steps([str(path)], "utf-8", TableSettings())
    kinds = [LATE[cell] for cell, _ in odd]
    wide = ["float64" if kind == "float" and "float64" in kinds else kind for kind in kinds]
    assert list(whole.columns.values()) == [*wide, "text"]


def test_a_long_reading_goes_on_in_the_background():
    go_on = threading.Event()

    def steps():
        yield WholeTable({"a": "int"})
        go_on.wait()
        yield WholeTable({"a": "float"})

    assert scanned(steps, steps, 0) == WholeTable({"a": "int"})
    go_on.set()
    until(lambda: whole_tables.scanned(steps, steps, 0) == WholeTable({"a": "float"}, done=True))


@pytest.mark.parametrize("last", ["Total,22.75,2", ",22.75,"])
def test_a_total_is_pointed_out_and_one_setting_drops_it(tmp_path, last):
    (path := tmp_path / "t.csv").write_text(f"name,price,label\nAnn,12.5,1\nBo,7.25,0\nCy,3,1\n{last}\n\n")
    pipeline = chain(path)
    [(name, value)] = generate(pipeline).offers["s1"].values()
    dropped = edits.update(pipeline, "s1", **{name: value})
    assert "Line 5 looks like a total" in generate(pipeline).notes["s1"]
    assert generate(dropped).offers == {}
    assert [row["label"] for row in exported(dropped).as_numpy_iterator()] == [1, 0, 1]


def test_json_lines_have_missing_numbers_and_late_keys(tmp_path):
    rows = [{"price": "n/a"}, *[{"price": 7}] * 300, {"price": 3.5, "note": "new"}]
    (path := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    first, *_, last = exported(chain(path)).as_numpy_iterator()
    assert (math.isnan(first["price"]), first["note"], last) == (True, b"", {"price": 3.5, "note": b"new"})


def test_the_note_shows_the_first_cell_that_is_not_ascii(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("item,price\ntea,£3\ncake,£4\n".encode("cp1252"))
    assert "“£3”" in generate(chain(path)).notes["s1"]


def test_parquet_keeps_its_values(tmp_path):
    picture = {"bytes": b"\x89PNG\xff", "path": "a.png"}
    columns = {"n": [1, None], "word": ["é", "b"], "ids": [[1, 2], []], "image": [picture, picture]}
    pq.write_table(pa.table(columns), path := tmp_path / "t.parquet")
    first, second = exported(chain(path)).as_numpy_iterator()
    assert (first["n"], first["word"], first["ids"].tolist()) == (1, "é".encode(), [1, 2])
    assert (math.isnan(second["n"]), second["image"]) == (True, picture["bytes"])


def test_a_sorted_table_gives_every_label_and_the_mean_of_all(tmp_path):
    names = ["cat", "dog", "fox", "owl"]
    rows = "".join(f"{n},{n % 7},Oslo,{names[n // 600]}\n" for n in range(2_400))
    (path := tmp_path / "t.csv").write_text(f"a,b,city,label\n{rows}")
    few = {"adapt_on": 800}
    pipeline = chain(
        path, ("features", {"label": "label"}), ("string_lookup", few), ("standardize", few), "one_hot"
    )
    features, labels = next(exported(pipeline).batch(5_000).as_numpy_iterator())
    assert labels.tolist() == np.eye(4).repeat(600, axis=0).tolist()
    assert np.abs(features.mean(axis=0)).max() < 0.15
    assert "city" in generate(pipeline).notes["s2"]


@pytest.mark.parametrize("values", [[0, 1, 2, 3, 4], [1, 2, 3, 5, 8], list("abcde")])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_split_has_every_class_on_both_sides(tmp_path, values, is_sorted):
    labels = sorted(values * 20) if is_sorted else values * 20
    (path := tmp_path / "t.csv").write_text(
        "a,b,label\n" + "".join(f"{n},{2 * n},{y}\n" for n, y in enumerate(labels))
    )
    lookup = ["string_lookup"] if values[0] == "a" else []
    sides = exported(chain(path, ("features", {"label": "label"}), *lookup, "split"))
    assert sorted(labels_of(sides["val"])) == sorted(list(range(5)) * 4)
    assert sorted(labels_of(sides["train"])) == sorted(list(range(5)) * 16)


def test_rows_and_records_are_split_by_class_before_they_have_a_label(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "a,kind\n" + "".join(f"{n},{'xyz'[n // 10]}\n" for n in range(30))
    )
    val = exported(chain(path, "split"))["val"]
    assert [row["kind"] for row in val.as_numpy_iterator()] == [b"x", b"x", b"y", b"y", b"z", b"z"]
    records = chain(
        "sample:sorted_shards", ("parse_example", {"features": "position: int64, label: int64"}), "split"
    )
    train, val = (
        {int(row["label"]) for row in side.as_numpy_iterator()} for side in exported(records).values()
    )
    assert train == val != {0}


def test_a_label_outside_the_depth_is_an_error(engine, tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,label\n1,2,0\n3,4,1\n5,6,2\n")
    job = engine.failing(chain(path, ("features", {"label": "label"}), ("one_hot", {"depth": 2})))
    assert job.failure.stage == "s3"


def test_each_row_of_a_table_has_an_id_of_its_own(engine, tmp_path):
    (tmp_path / "ids.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(600)))
    pipeline = straight(("table", {"path": str(tmp_path / "ids.csv")}), ("shuffle", {"buffer_size": 50}))
    numbers = [row["n"] for row in engine.elements(pipeline)]
    assert engine.order(pipeline).epochs[0].positions.tolist() == numbers
