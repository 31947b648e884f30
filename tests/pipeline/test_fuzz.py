"""Seeded fuzzing of documents, links and expressions: no crash, and no way from text to code."""

import ast
import base64
import contextlib
import copy
import json
import random
import zlib

import pytest

from support import stage
from tfdata_playground.access import Access
from tfdata_playground.codegen.expressions import translate
from tfdata_playground.codegen.layout import Part
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits, naming
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.notebook import notebook
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages import STAGES
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views import links

SAMPLES_ONLY = Access(roots=())
MARK = "canary"
ENDINGS = ("", '"', "'", '"""', "\\")
FORMS = [
    "{}", "x.{}", "{}(x)", "x[{}]", 'x["{}"]', "f'{{{}}}'", "lambda: {}", "({}:=1)", "1, {}",
    '"\\n{}": int64', "a: string = {}", '{{"\\"+{}+\\"": x}}', "sample:{}\n",
]  # fmt: skip
TEXTS = [
    *(f"{quote}){gap}{MARK}(){gap}#" for quote in ENDINGS for gap in (";", "\n", "\r", "+")),
    *(form.format(MARK) for form in FORMS),
    *["", " ", "\0", "\ud800", "٣", "²", "sample:..", "upload:", "9**9**9"],
    *["(" * 900, "-" * 900 + "1", "9" * 1_900, "x" * 3_000],
]
VALUES = [
    *TEXTS,
    None,
    True,
    0,
    -1,
    2**63,
    10**400,
    1e308,
    0.5,
    [],
    {},
    [[]],
    {"kind": []},
    "s1",
    "ds",
    "range",
]


def harmless_code(pipeline):
    program = DocumentSubject.of(pipeline, None, SAMPLES_ONLY).program
    tree = ast.parse(program.source)
    for node in ast.walk(tree) if MARK in program.source else ():
        names = [getattr(node, field, None) for field in ("id", "attr", "arg", "name")]
        assert not any(MARK in str(name) for name in names), program.source
    assert all(isinstance(naming.caption(node), str) for node in pipeline.walk())
    return program


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def mutated(rng, data):
    data = copy.deepcopy(data)
    for _ in range(rng.randint(1, 2)):
        (holder, key), (other, other_key) = rng.choices(list(places(data)), k=2)
        holder[key] = copy.deepcopy(rng.choice(VALUES) if rng.random() < 0.8 else other[other_key])
    return data


def test_a_mutated_document_or_link_is_refused_or_gives_harmless_code():
    rng, opened = random.Random(0), 0
    workspaces = [links.Workspace(pipeline=chain).model_dump(mode="json") for chain in PRESETS.values()]
    for _ in range(1_000):
        data = rng.choice(workspaces)
        try:
            if rng.random() < 0.5:
                pipeline = Pipeline.from_json(json.dumps(mutated(rng, data["pipeline"])))
            else:
                packed = zlib.compress(json.dumps(mutated(rng, data)).encode())
                pipeline = links.decode(base64.urlsafe_b64encode(packed).decode()).pipeline
        except PlaygroundError:
            continue
        assert json.loads(notebook(pipeline, harmless_code(pipeline)))["cells"]
        assert links.decode(links.encode(links.Workspace(pipeline=pipeline))).pipeline == pipeline
        opened += 1
    assert opened > 150


FEEDS = [
    straight("range"),
    straight("tfrecord"),
    straight("tfrecord", "parse_example"),
    straight("sample", "decode"),
    straight(stage("text_lines", path="sample:penguins.csv")),
]


def test_no_parameter_of_any_stage_lets_text_become_code():
    rng, written = random.Random(1), set()
    for kind, definition in STAGES.items():
        if definition.inner:
            chains = [edits.add(FEEDS[0], "flat_map", "s1")]
            chains = [edits.change_source(chain, chain.nodes[1].body[0].id, kind) for chain in chains]
        elif definition.input_count:
            chains = [edits.add(feed, kind, feed.nodes[-1].id) for feed in FEEDS]
        else:
            chains = [straight(kind)]
        chain = min(chains, key=lambda chain: len(generate(chain, SAMPLES_ONLY).problems))
        node = [node for node in chain.walk() if node.kind == kind][-1]
        for name, field in definition.model_fields.items():
            for text in TEXTS if field.annotation is str else rng.sample(TEXTS, 1):
                changed = edits.update(chain, node.id, **{name: text})
                written |= {kind} if MARK in harmless_code(changed).source else set()
    assert {"map", "values", "parse_example"} <= written


def test_an_expression_of_random_pieces_names_only_the_element_and_tensorflow():
    rng, accepted = random.Random(2), 0
    forms = [
        "({} + {})",
        "({}, {})",
        "{}[{}]",
        "{{'a': {}, 'b': {}}}",
        "{}.split({})",
        "max({}, {})",
        "({} if {} else x)",
    ]
    forms += [
        "({} in {})",
        "[{}, {}]",
        "{}({})",
        "fill({}, {})",
        "{}[{}:]",
        "replace({}, {}, 'a')",
        "({} ** -{})",
    ]

    def expression(depth):
        if not depth or rng.random() < 0.3:
            return rng.choice(
                [
                    "x",
                    "x",
                    "1",
                    "0.5",
                    "'a'",
                    "True",
                    "None",
                    "...",
                    repr(rng.choice(TEXTS)),
                    rng.choice(TEXTS),
                ]
            )
        return rng.choice(forms).format(expression(depth - 1), expression(depth - 1))

    for _ in range(3_000):
        with contextlib.suppress(PlaygroundError):
            tree = ast.parse(translate(expression(3), rng.choice([Part(), {"a": Part()}])).source)
            assert {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} <= {
                "x",
                "row",
                "tf",
                "float",
            }
            accepted += 1
    assert accepted > 500


def doubling(kind):
    nodes = [{"id": "s0", "kind": "range"}]
    for number in range(1, 100):
        inputs = [f"s{number - 1}"] * STAGES[kind].input_count
        nodes.append(
            {
                "id": f"s{number}",
                "kind": kind,
                "inputs": inputs,
                "params": {"expression": "(x, x)"} if kind == "map" else {},
            }
        )
    return Pipeline.from_data({"nodes": nodes, "outputs": {"ds": "s99"}})


@pytest.mark.parametrize("kind", ["map", "zip"])
def test_an_element_that_doubles_at_each_stage_is_refused(kind):
    assert (
        "tensors; the limit is 4,000"
        in DocumentSubject.of(doubling(kind), None, SAMPLES_ONLY).problem.message
    )


def test_too_many_outputs_are_refused():
    with pytest.raises(PlaygroundError, match="outputs"):
        Pipeline.from_data(
            {"nodes": [{"id": "a", "kind": "range"}], "outputs": {f"o{n}": "a" for n in range(65)}}
        )
