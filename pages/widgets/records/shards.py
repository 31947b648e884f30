"""The chain written to shards: a trial on every edit, and the real thing on a click."""

from functools import partial

import streamlit as st

from pages.widgets import controls, drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.records import saved
from pages.widgets.screen import Draw, Screen
from tfdata_playground.views.blocks import Block, Note
from tfdata_playground.views.records.figure import written_blocks
from tfdata_playground.views.records.request import TFRecordSettings, WriteShards, Written
from tfdata_playground.workspace.answers import Answer


def ask(asker: Asker) -> Draw:
    sharding = TFRecordSettings.of(asker.view).records.sharding
    trials = [WriteShards.of(side.subject, sharding) for side in asker.sides]
    cancelled = asker.cancelled(trials)
    answers = [
        asker.about(side, trial, start=not cancelled) for side, trial in zip(asker.sides, trials, strict=True)
    ]
    trial_pending = asker.jobs.pending is not None and asker.jobs.pending.request in trials
    saving = None
    if not (cancelled or trial_pending or answers[-1].failure):
        write = partial(WriteShards.of, asker.current.subject, sharding)
        saving = saved.ask(asker, "Write the shards", "shards", trials[-1], write)
    return partial(_draw, answers, cancelled, trial_pending, saving)


def _draw(
    answers: list[Answer[Written]],
    cancelled: bool,
    trial_pending: bool,
    saving: saved.Saving[Written] | None,
    screen: Screen,
) -> None:
    written = saving.reply.result if saving else None
    with st.container(key="settings", horizontal=True, vertical_alignment="bottom", gap="small"):
        controls.settings(TFRecordSettings.of(screen.view).records.sharding, "records.sharding")
    method: Block = Note()
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
        if shown := answer.shown:
            result = written if written and answer.side is screen.current else shown.result
            *blocks, method = written_blocks(result, shown.subject.classes)
            drawing.draw(blocks, answer.side.name, shown.stale)
        elif not answer.failure:
            text.headline("The trial was cancelled." if cancelled else "Writing the chain…")
    with st.container(key="settings saving", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if cancelled or trial_pending:
            runs.cancel_or_run_again(screen, [answer.request for answer in answers])
        elif saving:
            saved.draw(screen, saving)
            if written and written.folder:
                saved.take_away(written.folder)
    drawing.draw([method])
    text.overlap(saving.reply.overlapped if saving and written else answers[-1].overlapped)
