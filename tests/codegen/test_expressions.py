import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfdata_playground import PlaygroundError
from tfdata_playground.codegen.expressions import translate
from tfdata_playground.codegen.layout import Part
from tfdata_playground.codegen.literals import literal
from tfdata_playground.pipeline.notation import parse as parse_chain
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.forms import typed_value
from tfdata_playground.stages.typed_values import read_values

PAIR = (Part("image", "image"), Part("label", "label"))


@pytest.mark.parametrize(
    ("text", "layout", "source"),
    [
        ("(x + 1) * 2", Part(), "(x + 1) * 2"),
        ("(-2) ** x", Part(), "(-2) ** x"),
        ("1 < x <= 3", Part(), "tf.logical_and(1 < x, x <= 3)"),
        ("x[1] == 0", PAIR, "label == 0"),
        ("x['a'].upper()", {"a": Part()}, 'tf.strings.upper(row["a"], encoding="utf-8")'),
        ("image[::-1, ..., 0]", PAIR, "image[::-1, ..., 0]"),
    ],
)
def test_an_expression_is_written_out_as_tensorflow(text, layout, source):
    assert translate(text, layout).source == source


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').system('true')", "no function"),
        ("x.__class__", "not allowed"),
        ("(lambda: 1)()", "not allowed"),
        ("[y for y in x]", "not allowed"),
        ("f'{x}'", "not allowed"),
        ("tf.square(x)", "without a prefix"),
        ("y + 1", "no 'y' here. Use x."),
        ("sqr(x)", "Did you mean sqrt"),
        ("clip(x)", "takes 3 arguments"),
        ("9 ** 9 ** 9", "cannot be computed"),
        ("'a' * 10 ** 10", "only be joined"),
        ("(x, x) * 1000000000", "is a tuple"),
        ("x +", "not a valid expression"),
        ("x\nimport os", "not a valid expression"),
        ("-" * 60 + "x", "nested more than 50"),
        ("x" + " " * 2000, "limit is 2,000"),
    ],
)
def test_what_is_off_the_whitelist_is_refused(text, cause):
    with pytest.raises(PlaygroundError, match=cause):
        translate(text, Part())


TOKENS = [
    *"x()[]{},:.+-*/%<1",
    "**",
    "==",
    " and ",
    " if ",
    " else ",
    " in ",
    "'a'",
    "sum",
    "open",
    "tf",
    "-1",
]


@given(st.lists(st.sampled_from(TOKENS), max_size=7).map("".join))
def test_whatever_is_accepted_names_only_the_element_and_tensorflow(text):
    try:
        source = translate(text, Part()).source
    except PlaygroundError:
        return
    assert {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)} <= {"x", "tf"}


@given(st.text())
def test_text_enters_code_only_as_itself(text):
    assert ast.literal_eval(literal(text)) == text
    assert ast.literal_eval(translate(repr(text), Part()).source) == text


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3, 5, 2", [3, 5, 2]),
        ("3 5.5", [3.0, 5.5]),
        ("red, dark green,", ["red", "dark green"]),
        ("(1, 2)", [1, 2]),
        ("([1, 2], [[3], [4]])", ([1, 2], [[3], [4]])),
        ("{'a': [True]}", {"a": [True]}),
    ],
)
def test_typed_values_are_read_as_meant(text, values):
    assert read_values(text)[0] == values


@pytest.mark.parametrize(
    "text", ["", "[]", "[1, 'a']", "[open('f')]", "[None]", "{1: [2]}", "[1" + "0" * 30 + "]"]
)
def test_values_that_make_no_tensor_are_refused(text):
    with pytest.raises(PlaygroundError):
        read_values(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,000", 1000),
        (" 8 ", 8),
        ("0,5", "0,5"),
        ("", None),
        ("tf.data.autotune", "AUTOTUNE"),
        ("nan", "nan"),
    ],
)
def test_a_number_field_reads_what_people_type(text, value):
    assert typed_value(STAGES["prefetch"], "buffer_size", text) == value


@pytest.mark.parametrize(
    ("stages", "floats"),
    [
        ("map(expression='(float(image), label)')", True),
        ("map(expression='(image / 2, label)')", True),
        ("map(expression='(image, float(label))')", False),
        ("resize; map(expression='(uint8(image) // 2, label)')", False),
        ("resize; map(expression='(255 - image, int(label))')", True),
    ],
)
def test_later_stages_know_whether_a_map_has_made_the_pixels_floats(stages, floats):
    program = generate(parse_chain(f"sample; decode; {stages}"))
    assert program.flows[program.ends["ds"]].float_pixels == floats
