"""Editing chains that fork, join or nest."""

import pytest

from support import stage
from tfdata_playground import PlaygroundError
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.program import generate
from tfdata_playground.subject.kinds import located

CHAIN = straight("range", "map", "shuffle", "batch")
SPLIT = edits.add(CHAIN, "split", "s2")


def kinds(pipeline, output=None):
    return [node.kind for node in pipeline.chain(output)]


def test_a_split_gives_val_the_stages_below_except_the_shuffle():
    assert kinds(SPLIT, "train") == ["range", "map", "split", "shuffle", "batch"]
    assert kinds(SPLIT, "val") == ["range", "map", "split", "batch"]
    assert edits.remove(SPLIT, "s5") == CHAIN


def test_the_two_sides_of_a_split_are_edited_as_one():
    changed = edits.update(SPLIT, "s5", validation_share=0.5)
    sides = [
        (node.params["side"], node.params["validation_share"])
        for node in changed.nodes
        if node.kind == "split"
    ]
    assert sides == [("train", 0.5), ("val", 0.5)]


def test_a_stage_moved_above_the_split_serves_both_sides():
    assert kinds(edits.move(SPLIT, "s3", "s2"), "val") == ["range", "map", "shuffle", "split", "batch"]


@pytest.mark.parametrize("kind", ["zip", "concatenate", "sample_from_datasets"])
def test_a_join_carries_its_second_chain_when_moved_and_removed(kind):
    moved = edits.move(edits.add(CHAIN, kind, "s4"), "s5", "s1")
    assert kinds(moved) == ["range", kind, "map", "shuffle", "batch"]
    assert not generate(moved).problems
    assert edits.remove(moved, "s5") == CHAIN


def test_a_nested_chain_is_edited_like_any_other_and_its_problems_are_its_own():
    nested = edits.add(edits.add(CHAIN, "flat_map", "s1"), "take", "s6", {"count": "some"})
    assert [node.kind for node in nested.node("s5").body] == ["each_repeat", "take"]
    assert list(generate(nested).problems) == ["s7"]
    assert [node.kind for node in edits.move(nested, "s2", "s6").node("s5").body] == [
        "each_repeat",
        "map",
        "take",
    ]
    for refused in ("split", "zip"):
        with pytest.raises(PlaygroundError, match="nested chain cannot"):
            edits.add(nested, refused, "s6")


def test_a_failure_is_placed_by_output_and_by_the_stage_that_holds_it():
    assert located(Failure("no.", "s7"), SPLIT, "train") == "Stage 4 of val, batch: no."
    assert located(Failure("no.", "s6"), edits.add(CHAIN, "zip", "s2")) == "Inside stage 3, range: no."


def test_text_joined_to_paths_is_not_opened_as_a_path():
    joined = edits.add(straight("list_files", "decode"), "concatenate", "s1")
    assert not generate(joined).problems
    assert list(generate(edits.change_source(joined, "s4", "values")).problems) == ["s2"]


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a b"])
def test_a_file_cache_has_a_name_and_never_a_path(name):
    assert "should be a name" in generate(straight("range", stage("cache", file=name))).problems["s2"]


def test_the_labels_of_two_joined_tables_are_numbered_together(engine, tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n0.5,1\n1.5,2\n")
    (tmp_path / "b.csv").write_text("x,label\n2.5,3\n3.5,1\n4.5,2\n")
    first, second = (f"table(path={str(tmp_path / name)!r})" for name in ("a.csv", "b.csv"))
    chain = parse(f"{first}; concatenate([{second}]); features(label='label', number_classes=True)")
    assert [label for _, label in engine.elements(chain)] == [0, 1, 2, 0, 1]


@pytest.mark.parametrize(
    ("joined", "endless"),
    [
        ("range; repeat(count=None); zip([range])", False),
        ("range; concatenate([range, repeat(count=None)])", True),
        ("range; sample_from_datasets([range, repeat(count=None)])", True),
        ("range; sample_from_datasets([range, repeat(count=None)], stop_on_empty_dataset=True)", False),
    ],
)
def test_both_sides_of_a_join_decide_whether_it_ends(joined, endless):
    program = generate(parse(joined))
    assert (program.problems, program.flows[program.ends["ds"]].endless) == ({}, endless)
