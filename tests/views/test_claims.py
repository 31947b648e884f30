"""Every claim about a random chain is true. `benchmarks.claims` runs thousands more."""

import pytest

from support import stage
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.views.build import verdict as build
from tfdata_playground.views.claims import headline
from tfdata_playground.views.shuffle import verdict as shuffle
from views import oracle


@pytest.mark.parametrize(
    ("view", "seeds"),
    [
        ("Build", range(12)),
        ("Shuffle", range(12)),
        ("Images", range(2)),
        ("Orders", range(2)),
        *((view, range(3)) for view in ("Classes", "Lengths", "Windows")),
        *(
            pytest.param(view, range(100, 130), marks=pytest.mark.slow)
            for view in ("Classes", "Lengths", "Windows")
        ),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [("Shuffle", (1341, 1529)), ("Images", (1016, 1051))]
        ),
        *(pytest.param(view, range(100, 140), marks=pytest.mark.slow) for view in ("Build", "Shuffle")),
        *(pytest.param(view, range(100, 108), marks=pytest.mark.slow) for view in ("Images", "Orders")),
    ],
)
def test_no_claim_about_a_random_chain_is_false(here, tmp_path, view, seeds):
    assert [claim for seed in seeds for claim in oracle.hold(view, seed, here.scheduler.run, tmp_path)]


@pytest.mark.parametrize(
    ("chain", "said"),
    [
        (
            "range(stop=100); repeat(count=3); batch(batch_size=10)",
            "in which they are stored, in each of 3 passes.",
        ),
        (
            "range(stop=1000); batch(batch_size=10); shuffle(buffer_size=100)",
            "Only whole batches change places",
        ),
        ("range(stop=1000); shuffle(buffer_size=1000); batch(batch_size=10)", "Elements are well mixed."),
        ("range; batch; shuffle", "Of 3 epochs, "),
    ],
)
def test_shuffle_says_what_became_of_the_order(engine, chain, said):
    assert said in headline(shuffle.verdict(engine.order(parse(chain)))).text


def test_build_knows_of_a_short_batch_that_it_has_not_read(engine):
    preview = engine.preview(straight(stage("range", stop=1000), stage("batch", batch_size=32)))
    said = build.outcome(preview).sentence()
    assert said == "The chain turns 1,000 elements into 32 batches: 31 of 32, and one of 8."


def test_an_example_is_called_lost_only_where_it_was_dropped(engine):
    preview = engine.preview(parse("range(stop=99); filter(expression='x > 0'); batch"))
    assert [build.fate(preview, key) for key in ("s2", "s3")] == ["dropped here", "dropped above"]
    preview = engine.preview(parse("range(stop=10000000000); batch"), follow=(2**27) << 28)
    assert build.fate(preview, "s2") == "not reached: the search stopped"
