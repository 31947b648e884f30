"""The Timeline's switches, on random chains, with the changes that a worker finds for them."""

import random

import pytest

from support import target
from tfdata_playground.changes import Set
from tfdata_playground.doctor.proposals import switches
from tfdata_playground.engine.loading.loader import Purpose, load
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.views import links
from tfdata_playground.workspace.commands import Edit
from tfdata_playground.workspace.desk import Desk
from tfdata_playground.workspace.history import History
from tfdata_playground.workspace.switches import Board, Turn, position_of

STAGES = {
    "map": ".map(lambda x: x + 1)",
    "map(num_parallel_calls=3)": ".map(lambda x: x * 2, num_parallel_calls=3)",
    "map(num_parallel_calls='AUTOTUNE')": ".map(lambda x: x - 1, num_parallel_calls=tf.data.AUTOTUNE)",
    "cache": ".cache()",
    "shuffle": ".shuffle(4)",
    "batch": ".batch(2)",
    "prefetch(buffer_size=5)": ".prefetch(5)",
}


@pytest.fixture
def board_of(here, tmp_path):
    def make(desk):
        found = switches(load([desk.script or target(desk.pipeline)], Purpose(str(tmp_path), None)).chain)
        return Board.of(desk, found), position_of(found)

    return make


def random_history(seed, script):
    draws = random.Random(seed)
    stages = [*draws.sample(list(STAGES), draws.randint(1, 5)), "prefetch(buffer_size=5)"][
        : 6 if seed % 4 else -1
    ]
    if seed % 3:
        return History(Desk(pipeline=parse("; ".join(["range(stop=8)", "skip(count=1)", *stages]))))
    lines = "".join(f"ds = ds{STAGES[stage]}\n" for stage in stages)
    own = script(f"ds = tf.data.Dataset.range(8)\nds = ds.skip(1)\n{lines}")
    return History(Desk(pipeline=parse("range"), script=own))


def turn(history, board, name):
    history.apply(Turn(board, name, name not in board.position(history.desk)), history.revision)


@pytest.mark.parametrize("seed", range(24))
def test_any_turns_that_end_where_they_began_give_the_same_chain(seed, script, board_of):
    history, draws = random_history(seed, script), random.Random(seed)
    start = history.desk
    board, position = board_of(start)
    names = [name for name in ("prefetch", "cache", "parallel calls") if position ^ {name} in board.chains]
    assert "prefetch" in names
    turns = draws.choices(names, k=3)
    for name in [*turns, *draws.sample(turns, 3)]:
        turn(history, board, name)
        board_of(history.desk)  # every position can be built
    assert history.desk.chain == start.chain


@pytest.mark.parametrize("seed", range(24))
def test_what_a_switch_took_away_comes_back_after_another_edit_and_a_reload(seed, script, board_of):
    start = random_history(seed, script).desk
    board, position = board_of(start)
    loaded = start.script and load([start.script], Purpose("", None)).chain
    edit = Edit((Set(loaded.infos[1].key if loaded else "s2", "count", 2),))
    for name in position:
        history = History(start)
        turn(history, board, name)
        history.apply(edit, history.revision)
        history = History(Desk(**dict(links.decode(links.encode(history.desk))), script=history.desk.script))
        later, _ = board_of(history.desk)
        history.apply(Turn(later, name, True), history.revision)
        assert history.desk.chain == edit.result(start).chain
