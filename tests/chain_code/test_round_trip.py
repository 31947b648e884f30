"""Any chain, shown as code and read back, is the same chain. With its helpers, that code runs."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import exported
from tfdata_playground.access import ANYWHERE
from tfdata_playground.chain_code.reading import read
from tfdata_playground.chain_code.writing import write
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.new_cards import add_card
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.forms import form

ODD_VALUES = [
    None,
    0,
    1,
    3,
    -1,
    0.5,
    True,
    "",
    "3",
    "x +",
    'a "b" \\ # card: c\n',
    "x[0] + x[1]",
    "float(x) / 255",
]


def outline(pipeline):
    """All of it but the ids, and how expressions and values are spelt."""
    spelt = ("expression", "values", "value", "count", "start", "stop")

    def described(node):
        params = {
            name: value
            for name, value in node.params.items()
            if name not in spelt or not isinstance(value, str)
        }
        inputs = [described(pipeline.node(each)) for each in node.inputs]
        return node.kind, node.enabled, params, inputs, list(map(described, node.body))

    return [(name, described(pipeline.node(end))) for name, end in pipeline.outputs.items()], len(
        pipeline.nodes
    )


@st.composite
def chains(draw):
    pipeline = PRESETS[draw(st.sampled_from(list(PRESETS)))]
    for _ in range(draw(st.integers(0, 6))):
        node = draw(st.sampled_from(list(pipeline.walk())))
        action = draw(st.sampled_from(["add", "add", "set", "set", "switch", "source", "rename"]))
        with contextlib.suppress(PlaygroundError):
            if action == "add":
                pipeline = add_card(pipeline, draw(st.sampled_from(list(STAGES))), node.id, ANYWHERE)
            elif action == "set" and (fields := form(node.definition)):
                field = draw(st.sampled_from(fields))
                values = [*field.choices, *field.presets.values(), *ODD_VALUES]
                pipeline = edits.update(pipeline, node.id, **{field.name: draw(st.sampled_from(values))})
            elif action == "switch":
                pipeline = edits.switch(pipeline, node.id, not node.enabled)
            elif action == "source":
                pipeline = edits.change_source(pipeline, node.id, draw(st.sampled_from(list(STAGES))))
            elif action == "rename" and node in pipeline.nodes:
                name = draw(st.sampled_from(["tf", "class", "decode", "val", "ds", "early"]))
                outputs = {**pipeline.outputs, name: node.id}
                pipeline = edits.checked(pipeline.model_copy(update={"outputs": outputs}))
    return edits.checked(pipeline)


@settings(max_examples=250)
@given(chains())
def test_a_chain_is_read_back_as_itself(pipeline):
    text = write(pipeline).text
    fresh = read(text)
    assert outline(fresh.pipeline) == outline(pipeline)
    assert generate(fresh.pipeline).source == generate(pipeline).source
    assert (fresh.passed_over, [node for node in fresh.pipeline.walk() if node.stand_in]) == ([], [])
    assert read(text, current=pipeline).pipeline == pipeline


def test_the_landing_chain_is_nine_lines_of_tf_data():
    assert write(LANDING).text.splitlines()[3:6] == [
        "ds = ds.cache()",
        "ds = ds.shuffle(150, seed=0)",
        "ds = with_seeds(ds, 1).map(random_crop)  # card: random_crop(height=160, width=160)",
    ]
    assert write(LANDING).nodes == [node.id for node in LANDING.nodes]


def test_lines_that_change_places_keep_their_cards():
    lines = write(LANDING).text.splitlines()
    lines.insert(5, lines.pop(3))
    assert read("\n".join(lines), current=LANDING).pipeline == edits.move(LANDING, "s4", after="s6")


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PRESETS if "simulated" not in name])
def test_below_its_helpers_the_code_gives_what_the_download_does(name, tmp_path):
    import runpy

    import tensorflow as tf

    pipeline = PRESETS[name]
    code, downloaded = write(pipeline), exported(pipeline)
    (tmp_path / "chain.py").write_text(code.helpers + code.text)
    names = runpy.run_path(str(tmp_path / "chain.py"))
    for output in pipeline.outputs:
        wanted = downloaded[output] if isinstance(downloaded, dict) else downloaded
        first = (
            tf.nest.flatten(next(iter(each)), expand_composites=True) for each in (names[output], wanted)
        )
        for ours, theirs in zip(*first, strict=True):
            np.testing.assert_array_equal(ours, theirs)
