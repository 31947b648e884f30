"""A table as people save it reads like a clean one, or the message names what is ambiguous."""

import math
from dataclasses import asdict

import pytest

from tfdata_playground import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.files.readers import read_table
from tfdata_playground.files.table_formats import sniff

CLEAN = 'name,age,height\nÅsa,36,1.7\n"Lee, Bo",41,1.82\n"two\nlines",7,1200.5\n'
ROWS = [
    {"name": "Åsa", "age": 36, "height": 1.7},
    {"name": "Lee, Bo", "age": 41, "height": 1.82},
    {"name": "two\nlines", "age": 7, "height": 1200.5},
]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"Lee{mark}", "Lee,")


@pytest.fixture
def read(tmp_path):
    def rows(content, separator="auto", header="auto", decimal="auto", types=""):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        start = text_files.head(path)
        encoding, text = text_files.decoded(path.name, start)
        table = sniff(text, len(start) < text_files.HEAD_BYTES, separator, header, decimal, types)
        return list(read_table(str(path), {"encoding": encoding, **asdict(table)}))

    return rows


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
        (b"PK\x03\x04xx", "Save it as CSV"),
        (b"\x81\0\0\x8d\x90a\x81b", "not text"),
    ],
)
def test_what_is_no_table_is_refused(read, content, cause):
    with pytest.raises(PlaygroundError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("row", "cause"), [("2.5,1", "line 1502: a is '2.5', which is no int"), ("Total", "1 cells")]
)
def test_a_bad_row_beyond_the_inferred_ones_names_its_line(read, row, cause):
    with pytest.raises(ValueError, match=cause):
        read("a,b\n" + "1,2\n" * 1500 + row)
