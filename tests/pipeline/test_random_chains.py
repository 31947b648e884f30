"""Random valid chains: the app, the exported script and plain Python agree."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import appended, exported, first_values, stage
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight

pytestmark = pytest.mark.slow


def chunks(xs, size, drop):
    return [xs[n : n + size] for n in range(0, len(xs), size) if not drop or n + size <= len(xs)]


def flat(groups):
    return [x for group in groups for x in group]


def interleaved(groups, cycle, block):
    """For groups of two elements each."""
    rounds = [
        (group[n : n + block] for n in range(0, 2, block) for group in open_)
        for open_ in chunks(groups, cycle, False)
    ]
    return flat(flat(rounds))


# Each gives stages from whole numbers to whole numbers, and what they do to a list (None if random).
def moves(n, flag):
    return {
        "map": (
            [stage("map", expression=f"(x * 3 + {n}) % 17", num_parallel_calls=2 if flag else None)],
            lambda xs: [(x * 3 + n) % 17 for x in xs],
        ),
        "filter": (
            [stage("filter", expression=f"x % {n + 1} != 0")],
            lambda xs: [x for x in xs if x % (n + 1)],
        ),
        "take": ([stage("take", count=3 * n)], lambda xs: xs[: 3 * n]),
        "skip": ([stage("skip", count=n)], lambda xs: xs[n:]),
        "repeat": (["repeat"], lambda xs: xs * 2),
        "shard": ([stage("shard", num_shards=n + 1, index=n)], lambda xs: xs[n :: n + 1]),
        "unique": (["unique"], lambda xs: list(dict.fromkeys(xs))),
        "take_while": (
            [stage("take_while", expression=f"x < {4 * n}")],
            lambda xs: list(itertools.takewhile(lambda x: x < 4 * n, xs)),
        ),
        "speed": (["cache" if flag else "prefetch", "ignore_errors"], list),
        "batch": (
            [stage("batch", batch_size=n, drop_remainder=flag), "rebatch", "unbatch"],
            lambda xs: flat(chunks(xs, n, flag)),
        ),
        "enumerate": (
            ["enumerate", stage("map", expression="index + x[1]")],
            lambda xs: [i + x for i, x in enumerate(xs)],
        ),
        "flat_map": (["flat_map"], lambda xs: flat([x, x] for x in xs)),
        "interleave": (
            [stage("interleave", cycle_length=n, block_length=1 + flag)],
            lambda xs: interleaved([[x, x] for x in xs], n, 1 + flag),
        ),
        "window": (
            [stage("window", size=n), "flat_map", stage("map", expression="sum(x)")],
            lambda xs: [sum(xs[i : i + n]) for i in range(len(xs) - n + 1)],
        ),
        "padded": (
            [
                stage("map", expression="fill(x % 3 + 1, x)"),
                stage("padded_batch" if flag else "ragged_batch", batch_size=n),
                stage("map", expression="sum(x, 1)"),
                "unbatch",
            ],
            lambda xs: [x * (x % 3 + 1) for x in xs],
        ),
        "zip": (
            ["zip", stage("map", expression="x[0] + x[1]")],
            lambda xs: [x + y for x, y in zip(xs, range(12), strict=False)],
        ),
        "shuffle": ([stage("shuffle", buffer_size=2 * n, seed=n, reshuffle_each_iteration=flag)], None),
    }


MOVES = st.builds(
    lambda name, n, flag: moves(n, flag)[name],
    st.sampled_from(list(moves(1, True))),
    st.integers(1, 4),
    st.booleans(),
)


@settings(max_examples=60)
@given(
    st.integers(0, 14),
    st.lists(MOVES, min_size=2, max_size=5),
    st.booleans(),
    st.sampled_from([None, "concatenate", "sample_from_datasets"]),
)
def test_the_app_the_script_and_plain_python_agree(engine, stop, chosen, optimize, join):
    pipeline, reference = straight(stage("range", stop=stop), optimize=optimize), list(range(stop))
    if join:
        pipeline = edits.update(appended(pipeline, join), "s3", start=20, stop=23)
        reference = [*reference, 20, 21, 22] if join == "concatenate" else None
    for stages, effect in chosen:
        pipeline = appended(pipeline, *stages)
        reference = effect(reference) if effect and reference is not None else None

    script = np.array(list(exported(pipeline).as_numpy_iterator())).tolist()
    preview = engine.preview(pipeline)
    shown = first_values(preview.samples[pipeline.chain()[-1].id])
    assert engine.elements(pipeline) == script
    assert shown == script[:20]
    assert reference in (None, script)
    assert preview.check == "same"
