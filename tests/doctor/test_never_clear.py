"""Whatever is wrapped around a fault, its rule finds it or says that it could not look."""

import textwrap

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from support import only
from tfdata_playground.doctor.rule import IMPORTS, code
from tfdata_playground.doctor.rules import RULES

pytestmark = pytest.mark.slow

HELPERS = """
D = tf.data.Dataset
same = lambda *element: element if len(element) > 1 else element[0]
nothing = lambda spec: D.from_generator(lambda: (), output_signature=spec)
alone = lambda *element: D.from_tensors(same(*element))
"""
# Each gives the elements of {} as they are.
WRAPPERS = {
    "map": "{}.map(same)",
    "filter": "{}.filter(lambda *_: True)",
    "enumerate": "{}.enumerate().map(lambda _, element: element)",
    "options": "{}.with_options(tf.data.Options())",
    "flat_map": "{}.flat_map(alone)",
    "interleave": "{}.interleave(lambda *element: alone(*element).map(same), cycle_length=1)",
    "window": "{}.window(1).flat_map(lambda *windows: D.zip(windows) if len(windows) > 1 else windows[0])",
    "group_by_window": "{}.group_by_window(lambda *_: tf.constant(0, tf.int64), lambda _, group: group, 1)",
    "concatenate": "(lambda ds: ds.take(0).concatenate(ds))({})",
    "below a generator": "(lambda ds: nothing(ds.element_spec).concatenate(ds))({})",
    "unknown op": "tf.data.experimental.from_variant(tf.data.experimental.to_variant(ds := {}), ds.element_spec)",
    "captured": "(lambda ds: D.range(1).flat_map(lambda _: ds))({})",
    "as an element": "D.from_tensors({}).flat_map(lambda ds: ds)",
    "tf.function": "(lambda ds: tf.function(lambda: ds.map(same))())({})",
}
NOT_INSIDE = (
    "class-mismatch",
    "adapt-leak",
    "exhausted-generator",
    "stale-cache",
    "no-prefetch",
    "misplaced-prefetch",
    "inert-augmentation",
)
"""Their examples use Python objects or options, which a traced function cannot hold."""


def wrapped(rule, wrappers, inside):
    """`inside` builds the whole example in the function of a flat_map."""
    arrays, (rest, *checkpoint) = code(rule.setup), code(rule.faulty).partition("checkpoint = ")
    # The arrays are made once, and the Datasets wherever the example is built.
    lines = arrays.splitlines(keepends=True)
    first = next((n for n, line in enumerate(lines) if "tf.data.Dataset" in line), len(lines))
    first = 0 if rule.id in NOT_INSIDE else first
    arrays, body = "".join(lines[:first]), "".join(lines[first:]) + rest
    if inside and rule.id not in NOT_INSIDE:
        names = ", ".join(rule.outputs)
        body = f"def build():\n{textwrap.indent(body, '    ')}    return [{names}]\n"
        body += "".join(
            f"{name} = D.range(1).flat_map(lambda _: build()[{number}])\n"
            for number, name in enumerate(rule.outputs)
        )
    for name in rule.outputs:
        body += "".join(f"{name} = {WRAPPERS[wrapper].format(name)}\n" for wrapper in wrappers)
    return IMPORTS + HELPERS + arrays + body + "".join(checkpoint)


def verdict(engine, folder, rule, wrappers, inside):
    path = folder / f"train_{len(list(folder.iterdir()))}.py"
    path.write_text(wrapped(rule, wrappers, inside))
    options = {"shards": rule.needs == "shards", "ignore": only(rule.id), "time_budget": 2}
    diagnosis = engine.diagnose(path, *rule.outputs, **options)
    return (
        "found"
        if diagnosis.findings
        else diagnosis.not_checked[0].reason
        if diagnosis.not_checked
        else "clear"
    )


NAMED = {rule.id: rule for rule in RULES.values() if all(rule.outputs)}
"""The others' examples end in a call of fit."""


@pytest.mark.parametrize("rule", NAMED.values(), ids=NAMED)
def test_a_wrapped_fault_is_found_or_not_checked(here, tmp_path, rule):
    @settings(max_examples=3)
    @seed(list(RULES).index(rule.id))
    @given(st.lists(st.sampled_from(list(WRAPPERS)), min_size=1, max_size=3), st.booleans())
    def never_clear(wrappers, inside):
        assert verdict(here, tmp_path, rule, wrappers, inside) != "clear"

    never_clear()


@pytest.mark.parametrize("name", ["class-runs-out", "shuffle-before-window"])
def test_a_draw_or_a_window_inside_a_flat_map_is_not_checked(here, tmp_path, name):
    assert "inside flat_map" in verdict(here, tmp_path, RULES[name], [], inside=True)
