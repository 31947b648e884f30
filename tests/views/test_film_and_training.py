from dataclasses import replace

import pytest

from tfdata_playground import PlaygroundError
from tfdata_playground.pipeline.mistakes import MISTAKES
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.doctor import costs
from tfdata_playground.views.doctor.request import Train
from tfdata_playground.views.shuffle.film import film
from tfdata_playground.views.shuffle.request import WatchBuffer


@pytest.mark.parametrize(
    "chain",
    [
        "range(stop=20); shuffle(buffer_size=3, seed=42); batch(batch_size=4)",
        "range(stop=9); shuffle(buffer_size=4); repeat; shuffle(buffer_size=5, seed=1); batch(batch_size=4)",
        "range(stop=20); shuffle(buffer_size=6); filter(expression='x % 3 > 0'); batch(batch_size=4)",
    ],
)
def test_the_film_forms_the_batches_that_tensorflow_gives(engine, chain):
    moves, batches = film(engine.job(WatchBuffer, parse(chain)).result), {}
    for drawn, batch in zip(moves.draws, moves.batches, strict=True):
        batches.setdefault(batch, []).append(int(moves.inputs.positions[drawn]))
    assert [batches[n] for n in sorted(batches) if n >= 0] == engine.elements(parse(chain))


def test_a_film_of_shuffled_batches_moves_them_whole(engine):
    moves = film(engine.job(WatchBuffer, parse("range(stop=9); batch(batch_size=3); shuffle(seed=1)")).result)
    assert (moves.sizes.tolist(), moves.draws) == ([3, 3, 3], [1, 2, 0])


def trained(scheduler, pipeline, **options):
    return scheduler.run(replace(Train.of(DocumentSubject.of(pipeline)), **options))


def test_a_leak_flatters_the_model_and_each_seed_trains_another(scheduler):
    training = trained(scheduler, MISTAKES["A split that leaks"][1], seeds=2, examples=4_000).result
    assert costs.finished(training)
    assert costs.overstatement(training) > 0.08
    assert training.true[0] != training.true[1]


@pytest.mark.parametrize(
    ("stages", "cause"), [("", "needs batches of"), ("repeat(count=None); batch", "endless")]
)
def test_a_chain_that_cannot_be_trained_on_says_why(scheduler, stages, cause):
    assert cause in trained(scheduler, parse(f"sample(name='fashion'); {stages}")).failure.message
    with pytest.raises(PlaygroundError, match="held-out"):
        trained(scheduler, LANDING)
