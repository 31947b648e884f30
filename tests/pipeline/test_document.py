import base64
import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT, stage
from tfdata_playground import Pipeline, PlaygroundError
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages import reference
from tfdata_playground.views import links

CHAIN = straight("range", "shuffle", "batch", "cache")
STORED = ROOT / "tests" / "stored"


def kinds(pipeline, output=None):
    return [node.kind for node in pipeline.chain(output)]


def changed(**changes):
    return json.dumps({**CHAIN.model_dump(mode="json"), **changes})


def nodes(*extra):
    return changed(nodes=[{"id": "s4", "kind": "range"}, *extra])


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_survives_json_and_a_link(name):
    workspace = links.Workspace(
        pipeline=PRESETS[name], pinned=CHAIN, view=links.View(step="simulated", follow=2**60)
    )
    assert Pipeline.from_json(PRESETS[name].to_json()) == PRESETS[name]
    assert links.decode(links.encode(workspace)) == workspace


def assert_kept(opened, stored):
    """A later release may add parameters, but keeps all that was saved."""
    for node, saved in zip(opened, stored, strict=True):
        assert node["params"].items() >= saved["params"].items()
        assert all(node[key] == saved[key] for key in ("id", "kind", "inputs", "enabled"))
        assert_kept(node["body"], saved["body"])


def test_version_1_files_and_links_open_whole():
    stored = json.loads((STORED / "version_1.json").read_text())
    opened = Pipeline.from_json(json.dumps(stored))
    assert opened.outputs == stored["outputs"]
    assert_kept(opened.model_dump(mode="json")["nodes"], stored["nodes"])
    workspace = links.decode((STORED / "version_1.link").read_text().strip())
    assert workspace.pipeline == opened
    assert (workspace.view.step_ms, workspace.pinned is not None) == (12.5, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(encoding):
    assert Pipeline.from_json(CHAIN.to_json().replace("\n", "\r\n").encode(encoding)) == CHAIN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (CHAIN.to_json()[:200], "not valid JSON .line"),
        (b"\xff\x00\xfe\x80\x81", "not UTF-8"),
        ("[" * 100_000, "nested too deeply"),
        (" " * 1_000_001, "limit of 1.0 MB"),
        ("[1]", "not a pipeline"),
        (changed(version=2), "Upgrade"),
        (changed(outputs={"ds": "gone"}), "'gone' is not a stage"),
        (nodes({"id": "b", "kind": "eval", "inputs": ["s4"]}), "no stage called 'eval'"),
        (nodes({"id": "b", "kind": "take", "inputs": ["b"]}), "not listed before it"),
        (nodes({"id": "b", "kind": "take"}), "takes 1 input, not 0"),
        (nodes({"id": "s4", "kind": "range"}), "two stages have the id 's4'"),
        (nodes({"id": "b", "kind": "range", "params": {"end": 3}}), "no parameter 'end'"),
        (nodes(*({"id": f"n{n}", "kind": "range"} for n in range(200))), "the limit is 200"),
    ],
    ids=range(14),
)
def test_a_damaged_file_names_its_cause(content, cause):
    with pytest.raises(PlaygroundError, match=cause):
        Pipeline.from_json(content)


def test_a_link_that_unpacks_past_the_limit_is_refused():
    bomb = base64.urlsafe_b64encode(zlib.compress(b"0" * 200_000_000)).decode()
    with pytest.raises(PlaygroundError, match="limit"):
        links.decode(bomb)


@given(st.integers(0, 500), st.text(max_size=3), st.integers(1, 600))
def test_a_damaged_link_is_refused_or_unharmed(position, inserted, removed):
    workspace = links.Workspace(pipeline=LANDING)
    link = links.encode(workspace)
    try:
        opened = links.decode(link[:position] + inserted + link[position + removed :])
    except PlaygroundError:
        return
    assert opened == workspace


def test_moving_a_stage_keeps_every_id_and_parameter():
    moved = edits.move(CHAIN, "s2", after="s4")
    assert kinds(moved) == ["range", "batch", "cache", "shuffle"]
    assert edits.move(moved, "s2", after="s1") == CHAIN


def test_adding_and_removing_undo_each_other():
    added = edits.add(CHAIN, "take", after="s2")
    assert kinds(added) == ["range", "shuffle", "take", "batch", "cache"]
    assert edits.remove(added, "s5") == CHAIN


def test_a_new_random_stage_gets_a_seed_of_its_own():
    twice = edits.add(edits.add(LANDING, "random_hue", "s6"), "random_contrast", "s6")
    seeds = [node.params["seed"] for node in twice.nodes if "seed" in node.params]
    assert len(set(seeds)) == len(seeds) == 4


@pytest.mark.parametrize(
    "edit",
    [
        lambda: edits.remove(CHAIN, "s1"),
        lambda: edits.switch(CHAIN, "s1", False),
        lambda: edits.add(CHAIN, "range", "s1"),
        lambda: edits.move(CHAIN, "s9", "s1"),
        lambda: edits.change_source(CHAIN, "s1", "batch"),
    ],
)
def test_an_impossible_edit_is_refused(edit):
    with pytest.raises(PlaygroundError):
        edit()


def test_a_bad_value_is_kept_and_stops_the_code_at_its_stage():
    pipeline = Pipeline.from_json(edits.update(CHAIN, "s3", batch_size="lots").to_json())
    program = generate(pipeline)
    assert program.problems == {"s3": "batch_size should be a valid integer, but it is 'lots'."}
    assert program.ends == {"ds": "s2"}


def test_overlong_text_in_any_stage_is_refused():
    chain = straight("range", stage("reshape", shape="a " * 400_000))
    assert "the limit is 2,000" in generate(chain).problems["s2"]
    chain = straight("tfrecord", stage("parse_example", features="a " * 400_000))
    assert "the limit is 100,000" in generate(chain).problems["s2"]


def test_nothing_may_follow_the_move_to_the_device():
    assert "nothing can follow" in generate(straight("range", "prefetch_to_device", "batch")).problems["s3"]


def test_a_stage_that_is_switched_off_leaves_no_code():
    off = edits.switch(straight("range", stage("map", expression="not valid!"), "batch"), "s2", False)
    assert generate(off).source == generate(straight("range", "batch")).source


def test_the_reference_page_is_that_of_the_stages():
    assert (ROOT / "docs/stages.md").read_text() == reference.page()
