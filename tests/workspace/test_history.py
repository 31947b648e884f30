"""Commands, also those that were made on an earlier revision."""

import random
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from tfdata_playground.changes import Move, Place, Remove, Set, insert
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.workspace import commands
from tfdata_playground.workspace.commands import Edit, Outdated, Undo, look
from tfdata_playground.workspace.desk import Desk
from tfdata_playground.workspace.history import History

CHAIN = parse("range(stop=12); shuffle(buffer_size=3); batch(batch_size=4)")
OTHER = parse("range(stop=5); shuffle(buffer_size=5); cache")
SCRIPT = Script(Path("train.py"), "", source="...", opened="a")
SIZE = Edit((Set("s2", "buffer_size", 9),))


def after(*done, **desk):
    history = History(Desk(pipeline=CHAIN, **desk))
    for command in done:
        history.apply(command, history.revision)
    return history


@pytest.mark.parametrize(
    ("meanwhile", "late"),
    [
        (commands.Open(OTHER), SIZE),
        (commands.Open(OTHER), look(follow=3)),
        (commands.OpenScript(SCRIPT), SIZE),
        (commands.EditPinned(), SIZE),
        (commands.EditPinned(), commands.EditPinned()),
        (Edit((Remove("s2"),)), SIZE),
        (Edit((Remove("s2"),)), Edit((Move("s3", Place("s2")),))),
        (
            commands.EditDocument(partial(edits.change_source, node_id="s1", kind="sample")),
            Edit((Set("s1", "stop", 3),)),
        ),
        (SIZE, commands.Apply(Desk(pipeline=CHAIN).chain, (insert("cache", Place("s1")),))),
        (commands.SetRow(0, None), commands.SetRow(1, {"key": "x"})),
    ],
)
def test_a_late_command_that_would_mean_something_else_changes_nothing(meanwhile, late):
    history = after(meanwhile, pinned=OTHER)
    desk = history.desk
    with pytest.raises(Outdated):
        history.apply(late, 0)
    assert history.desk == desk


@pytest.mark.parametrize(
    ("meanwhile", "late"),
    [
        ([Edit((Move("s2", Place("s3")),))], SIZE),
        ([Edit((Remove("s3"),)), look(tab="Watch")], SIZE),
        ([commands.Open(OTHER), Undo()], SIZE),
        ([commands.Open(OTHER)], look(epoch=2)),
        ([SIZE], commands.Pin()),
        ([SIZE], Undo()),
    ],
)
def test_a_late_command_that_means_the_same_is_applied(meanwhile, late):
    history = after(*meanwhile)
    history.apply(late, 0)
    assert history.desk == after(*meanwhile, late).desk != after(*meanwhile).desk


def random_command(draws, desk):
    stage, other = (draws.choice(desk.pipeline.nodes).id for _ in range(2))
    return draws.choice(
        [
            Edit((Move(stage, Place(other)),)),
            Edit((Set(stage, "buffer_size", draws.randint(1, 9)),)),
            commands.EditDocument(
                partial(edits.switch, node_id=stage, enabled=draws.random() < 0.5), (stage,)
            ),
            commands.EditDocument(partial(Pipeline.model_copy, update={"optimize": draws.random() < 0.5})),
            commands.Open(draws.choice([CHAIN, OTHER])),
            commands.Pin(),
            commands.Unpin(),
            commands.EditPinned(),
            commands.Apply(desk.chain, (insert("cache", Place(stage)),)),
            look(epoch=draws.choice([1, 2])),
        ]
    )


@pytest.mark.parametrize("seed", range(10))
def test_a_command_that_comes_twice_does_what_it_did_once_and_undo_retraces_the_chains(seed):
    draws, history, chains = random.Random(seed), after(), [(CHAIN, None)]
    for _ in range(40):
        revision = max(0, history.revision - draws.choice([0, 0, 1, 3]))
        command, outcomes = random_command(draws, history.at(revision)), []
        if isinstance(command, commands.EditPinned) and history.desk.pinned == history.desk.pipeline:
            continue
        for _ in range(2):
            before = history.desk
            try:
                history.apply(command, revision)
            except PlaygroundError:
                assert history.desk is before
            outcomes.append(history.desk)
        assert outcomes[0] == outcomes[1]
        if (now := (history.desk.pipeline, history.desk.pinned)) != chains[-1]:
            chains.append(now)
    view = history.desk.view
    for expected in reversed(chains[:-1]):
        history.apply(Undo(), history.revision)
        assert (history.desk.pipeline, history.desk.pinned, history.desk.view) == (*expected, view)
    assert not history.can_undo


def test_a_refused_edit_of_a_script_is_taken_back_once_and_an_undo_that_crossed_it_is_dropped():
    history = after(SIZE, Edit((Remove("3"),)), script=SCRIPT)
    refused, seen = history.desk.script, history.revision
    assert [history.refuse(refused), history.refuse(refused)] == [True, False]
    with pytest.raises(Outdated):
        history.apply(Undo(), seen)
    assert (history.desk.script.changes, history.can_redo) == (SIZE.changes, False)


def test_a_script_is_never_changed_as_a_document_and_showing_its_output_is_no_step():
    history = after(commands.ShowOutput("val"), script=SCRIPT)
    with pytest.raises(PlaygroundError, match="only in its file"):
        history.apply(
            commands.EditDocument(lambda chain: edits.add(chain, "cache", "s1"), ("s1",)), history.revision
        )
    assert (history.desk.script, history.can_undo) == (replace(SCRIPT, name="val"), False)
