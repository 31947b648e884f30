"""A table as people save it reads like a clean one, or the message names what is ambiguous."""

import csv
import gzip
import io
import json
import math
import re
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import SHARED, needs_shared
from tfdata_playground import PlaygroundError
from tfdata_playground.files.surveys import forget_surveys, state_of
from tfdata_playground.files.table_formats import TableSettings
from tfdata_playground.files.text_readers import read_column, read_kept, read_table
from tfdata_playground.files.text_surveys import table_of, text_of
from tfdata_playground.subject.kinds import HOW_TO_SET
from tfdata_playground.tfrecord.framing import frame

CLEAN = 'name,age,height\nÅsa,36,1.7\n"Lee, Bo",41,1.82\n"two\nlines",7,1200.5\n'
ROWS = [
    {"name": "Åsa", "age": 36, "height": 1.7},
    {"name": "Lee, Bo", "age": 41, "height": 1.82},
    {"name": "two\nlines", "age": 7, "height": 1200.5},
]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"Lee{mark}", "Lee,")


def rows_in(path, encoding="auto", **chosen):
    text = text_of((str(path),), state_of([str(path)]) + str(hash(path.read_bytes())), encoding)
    table, _ = table_of(text, TableSettings(**chosen))
    chunks = read_table([str(path)], {"encoding": text.encoding, **asdict(table)}, 2)
    return [
        dict(zip(chunk, row, strict=True)) for chunk in chunks for row in zip(*chunk.values(), strict=True)
    ]


@pytest.fixture
def read(tmp_path):
    def rows(content, **chosen):
        (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return rows_in(tmp_path / "table.csv", **chosen)

    return rows


@pytest.fixture
def run(command):
    """The elements and the notes, after following the advice of each refusal."""

    def result(path, *chosen):
        forget_surveys()
        code, out, error = command("run", path, "--json", "--take", 5000, "--", *chosen)
        advised = re.search(r"[Ss]et (\w+) to (.+?: \w+(?=\.)|\w+)", error)
        if code and advised and HOW_TO_SET in error and len(chosen) < 3:
            return result(path, *chosen, f"{advised[1]}={advised[2]}")
        assert code == 0, error
        return json.loads(out)["elements"], " ".join(json.loads(out)["notes"])

    return result


VARIANTS = {
    "clean": CLEAN,
    "tabs": separated("\t"),
    "bars": separated("|"),
    "decimal commas": separated(";").replace(".", ",").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "GZIP": gzip.compress(CLEAN.encode()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("1.7\n", "1.7\n\n,,\n") + "\n\n",
    "a title": "Staff list\nExported, 2026\n\n" + CLEAN,
    "a title from a spreadsheet": "Staff list,,\n,,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + separated(";"),
    "spaces": CLEAN.replace("name,age,", "name, age , ").replace(",36,", ", 36 , "),
    "empty margins": ',name,age,height,\n,Åsa,36,1.7,\n,"Lee, Bo",41,1.82,\n,"two\nlines",7,1200.5,',
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_like_the_clean_table(read, name):
    rows = read(VARIANTS[name])
    assert rows == ROWS
    assert [type(value) for value in rows[0].values()] == [str, int, float]


def test_missing_numbers_are_nan_and_codes_stay_text(read):
    rows = read("zip,score\n00123,NA\n90210,3\n10001,\n")
    assert [row["zip"] for row in rows] == ["00123", "90210", "10001"]
    assert [math.isnan(row["score"]) for row in rows] == [True, False, True]


def test_tables_without_a_header_and_with_stray_quotes(read):
    assert read("1,2\n3,4\n")[0] == {"column_1": 1, "column_2": 2}
    assert read('pos\t"Wow" she said\nneg\t"no\npos\tok, fine\n')[1] == {"column_1": "neg", "column_2": '"no'}


@pytest.mark.parametrize(
    ("content", "cause", "answer", "first"),
    [
        (
            "a;b\n1.234;x\n",
            "line 2 has 1.234, which is 1.234 or 1234",
            {"decimal": "comma"},
            {"a": 1234, "b": "x"},
        ),
        ("a,b;c\nd,e;f\n", "both comma and semicolon", {"separator": "comma"}, {"a": "d", "b;c": "e;f"}),
        ("land,2020\nPeru,5\nMali,6\n", "names or data", {"header": "yes"}, {"land": "Peru", "2020": 5}),
        ("0,1,2\n0.5,0.25,1.5\n", "names or data", {"header": "yes"}, {"0": 0.5, "1": 0.25, "2": 1.5}),
        ('a,b\n"Wow" she said,1\n', "line 2: a quote", {"quotes": "no"}, {"a": '"Wow" she said', "b": 1}),
        ("n\n1\n2\n3\n4\nfive\n", "line 6 has 'five'", {"types": "n: text"}, {"n": "1"}),
    ],
)
def test_an_ambiguity_is_named_and_a_setting_settles_it(read, content, cause, answer, first):
    with pytest.raises(PlaygroundError, match=cause):
        read(content)
    assert read(content, **answer)[0] == first


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        (b"PK\x03\x04xl/", "Save it as CSV"),
        (b"\x81\0\0\x8d\x90a\x81b", "not text"),
    ],
)
def test_what_is_no_table_is_refused(read, content, cause):
    with pytest.raises(PlaygroundError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2.5,1", "line 1502: a is '2.5', which is no int"),
        ("Total", "1 cells"),
        ("00501,1", "line 1502: a is '00501'"),
        ("1,2,3", "3 cells"),
        ('"1,2\n3,4', "line 1502: a quote"),
    ],
)
def test_a_bad_row_beyond_the_inferred_ones_names_its_line(read, row, cause):
    with pytest.raises(ValueError, match=cause):
        read("a,b\n" + "1,2\n" * 1500 + row)


LETTERS = {
    "utf-8": "aZ é北Ж😀",
    "utf-8-sig": "aZ éЖ",
    "utf-16": "aZ é北",
    "cp1252": "aZ éßñ",
    "cp1251": "aZ Жю",
}
NUMBERS = {
    int: st.integers(-(10**17), 10**17),
    float: st.floats(-1e12, 1e12, allow_subnormal=False).filter(lambda value: not value.is_integer()),
}


@st.composite
def tables(draw):
    encoding = draw(st.sampled_from(list(LETTERS)))
    texts = st.text(LETTERS[encoding] + ',;|\t"\n', max_size=8).map("w{}s".format)
    kinds = [int, *draw(st.lists(st.sampled_from([int, float, str]), min_size=1, max_size=4))]
    rows = draw(st.lists(st.tuples(*(NUMBERS.get(kind, texts) for kind in kinds)), min_size=1, max_size=12))
    mark, comma = draw(
        st.sampled_from([(",", False), ("\t", False), (";", False), (";", True), ("|", False)])
    )
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(
        file := io.StringIO(),
        delimiter=mark,
        quoting=quoting,
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
    )
    file.write(draw(st.sampled_from(["", "Export\n\n"])))
    writer.writerow(f"c{number}" for number in range(len(kinds)))
    writer.writerows(
        [repr(v).replace(".", ",") if comma and type(v) is float else v for v in row] for row in rows
    )
    content = file.getvalue().encode(encoding)
    answers = {"decimal": "comma" if comma else "point", "quotes": "yes"}
    return gzip.compress(content) if draw(st.booleans()) else content, encoding, answers, rows


@settings(max_examples=400)
@given(tables())
def test_every_cell_of_a_table_in_any_dialect_is_read_back(tmp_path, table):
    content, encoding, answers, rows = table
    (path := tmp_path / "table.csv").write_bytes(content)
    named = {} if encoding.startswith("utf") else {"encoding": encoding}
    try:
        found = rows_in(path, **named)
    except PlaygroundError as question:
        found = rows_in(
            path,
            **named,
            **{name: value for name, value in answers.items() if f"et {name} to" in str(question)},
        )
    assert [tuple(row.values()) for row in found] == rows


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", "café"), ("cp1252", "Köln"), ("cp1251", "Москва"), ("cp932", "大阪です"), ("utf-8", "Ã©€£→")],
)
def test_an_encoding_is_told_and_named_unless_it_is_unicode(run, tmp_path, encoding, word):
    (tmp_path / "t.csv").write_bytes(f"a,b\n{word},1\n".encode(encoding))
    rows, notes = run(tmp_path / "t.csv")
    assert (rows, encoding in notes) == ([{"a": word, "b": 1}], encoding != "utf-8")


LATE = {
    "a code": ("zip\tn\n", "10000\t1\n", "00501\t1\n", {"zip": "00501", "n": 1}),
    "a long decimal": ("t,n\n", "1.5,1\n", "1700000001.5,1\n", {"t": 1700000001.5, "n": 1}),
    "stray quotes": ("t\tn\n", "a\t1\n", '"open\t0\n6 ft 2"\t0\n', {"t": '6 ft 2"', "n": 0}),
    "Windows-1252": ("t,n\n", "a" * 300 + ",1\n", "café,1\n", {"t": "café", "n": 1}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LATE)
def test_what_comes_late_is_read_by_following_the_message(run, tmp_path, name):
    header, usual, late, last = LATE[name]
    (tmp_path / "t.csv").write_bytes((header + usual * 1_010 + late).encode("cp1252"))
    rows, _ = run(tmp_path / "t.csv")
    assert (len(rows), rows[-1]) == (1_010 + late.count("\n"), last)


def test_cells_that_are_long_or_padded_and_rows_that_spill_are_kept(read):
    assert read(f"t,n\n{'x' * 300_000},1\n")[0]["t"] == "x" * 300_000
    assert read('t,n\n" a ",1\n')[0]["t"] == " a "
    spilt = read("kind,note,,\n" + "home,a,,\n" * 9 + "work,b,more,\n")
    assert (len(spilt), spilt[-1]) == (10, {"kind": "work", "note": "b", "column_3": "more"})
    assert len(read("Go.\tVa !\nRun!\tCours !\n")) == 2


OPENED = {
    "a folder of tables": (
        {"a.csv": "x,y\n1,2\n", "b.csv": "x,y\n3,4\n", "README.md": "Hi"},
        "",
        [{"x": 1, "y": 2}, {"x": 3, "y": 4}],
    ),
    "csv.gz": ({"t.csv.gz": gzip.compress(b"x,y\n1,2\n")}, "t.csv.gz", [{"x": 1, "y": 2}]),
    "a header in a .txt": (
        {"t.txt": "label\ttext\npos\tgood\nneg\tbad\n"},
        "t.txt",
        [{"label": "pos", "text": "good"}, {"label": "neg", "text": "bad"}],
    ),
    "spaces in a .dat": (
        {"t.dat": " 4  2.5\n 3  4.5\n"},
        "t.dat",
        [{"column_1": 4, "column_2": 2.5}, {"column_1": 3, "column_2": 4.5}],
    ),
    "shards beside the JSON files of TensorFlow Datasets": (
        {
            "dataset_info.json": "{}",
            "features.json": "{}",
            "d-train.tfrecord-00000-of-00001": frame(b"plain"),
        },
        "",
        ["plain"],
    ),
    "prose": ({"t.txt": "Well, yes\nOh, no\n"}, "t.txt", ["Well, yes", "Oh, no"]),
    "JSON Lines": (
        {"t.json": '{"t": "a", "ids": [1, 2], "m": {"k": 1}}\n{"t": "b", "ids": []}\n'},
        "t.json",
        [{"t": "a", "ids": [1, 2], "m": '{"k": 1}'}, {"t": "b", "ids": [], "m": ""}],
    ),
    "class folders of text": (
        {"neg/1.txt": "bad,\r\nvery", "pos/1.txt": "\ufeffgood", "urls.txt": "x"},
        "",
        [["bad,\nvery", 0], ["good", 1]],
    ),
}


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("name", OPENED)
def test_a_path_opens_as_people_expect(run, tmp_path, name):
    files, path, expected = OPENED[name]
    saved(tmp_path, files)
    assert run(tmp_path / path)[0] == expected


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"t.parquet": b"PAR1\x15\x04"}, "Parquet"),
        ({"t.wav": b"RIFF\x24\0\0\0WAVEfmt "}, "audio"),
        ({"t.heic": b"\0\0\0\x18ftypheic"}, "HEIC"),
        ({"t.xlsx": b"PK\x03\x04\x14\0[Content_Types].xml"}, "workbook"),
        ({"a.csv": "x,y\n1,2\n", "b.csv": "y,x\n3,4\n"}, "b.csv, line 1: its header"),
        ({"a.csv": "x\né\n".encode("cp1252"), "b.csv": "x\né\n"}, "Save them all as UTF-8"),
        ({"t.csv": "a,b\n" + "1,2\n" * 5_000 + "five,2\n"}, "line 5002 has 'five'"),
    ],
)
def test_what_cannot_be_read_whole_is_refused_by_name(command, tmp_path, files, cause):
    saved(tmp_path, files)
    code, _, error = command("run", tmp_path, "--take", 2_000)
    assert (code, cause in error) == (2, True), error


@needs_shared
@pytest.mark.parametrize(
    ("name", "count", "row", "expected"),
    [
        ("spill.csv", 200, 0, {"kind": "home", "note": "note number 0"}),
        ("cyrillic.csv", 3, 0, {"город": "Москва"}),
        ("ids.csv", 3, 0, {"user_id": 20240101, "seen": 1700000001.5}),
        ("late_quote.tsv", 1_005, -2, {"t": '6 ft 2"'}),
        ("late_zero.csv", 1_001, -1, {"zip": "00501"}),
        ("numbered_header.csv", 2, 0, {"0": 0.5}),
        ("padded.csv", 3, 0, {"day": 1, "level": 2.6, "heat": 13.6}),
    ],
)
def test_the_shared_tables(run, name, count, row, expected):
    rows, _ = run(SHARED / "scripts/tables" / name)
    assert len(rows) == count
    assert rows[row].items() >= expected.items()


@settings(max_examples=1000)
@given(
    st.lists(
        st.from_regex(r"-?[0-9]{0,19}([.,][0-9]{0,9})?", fullmatch=True) | st.text("-019.,e\n ", max_size=9),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(["int", "float", "float64"]),
    st.sampled_from(".,"),
)
def test_a_column_at_once_is_read_as_its_cells_are_one_by_one(cells, kind, decimal):
    def outcome(read):
        try:
            return repr(read())
        except ValueError as error:
            return str(error)

    table = {"columns": {"x": kind}, "decimal": decimal, "asked": []}
    assert outcome(lambda: read_column(tuple(cells), "x", table)) == outcome(
        lambda: [read_kept(cell, "x", table) for cell in cells]
    )


@pytest.mark.parametrize("bad", ["1,2,3", "1,two", '1,"2'])
@pytest.mark.parametrize("good", [0, 7, 10, 23])
def test_every_row_above_a_bad_one_is_given_before_the_error(tmp_path, good, bad):
    path, given_rows = tmp_path / "rows.csv", []
    path.write_text("a,b\n1,2\n3,4\n")
    table = {
        "encoding": "utf-8",
        **asdict(table_of(text_of((str(path),), state_of([str(path)]), "auto"), TableSettings())[0]),
    }
    path.write_text("a,b\n" + "".join(f"{n},{n}\n" for n in range(good)) + f"{bad}\n5,6\n")
    with pytest.raises(ValueError, match=f"line {good + 2}:"):
        given_rows.extend(row for chunk in read_table([str(path)], table, 10) for row in chunk["a"])
    assert given_rows == list(range(good))
