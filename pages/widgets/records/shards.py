"""The chain written to shards: a trial on every edit, and the real thing on a click."""

from functools import partial
from typing import Any, get_args

import streamlit as st

from pages.widgets import controls, runs, text
from pages.widgets.asking.answers import Answer
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.records import saved
from pages.widgets.screen import Draw, Screen
from tfdata_playground.limits import MAX_SHARDS
from tfdata_playground.tfrecord.streams import Compression
from tfdata_playground.views.records import verdict
from tfdata_playground.views.records.figure import shards_html
from tfdata_playground.views.records.request import ImageFormat, Written


def ask(asker: Asker) -> Draw:
    sharding = asker.view.records.sharding
    trials = [side.subject.writing(sharding) for side in asker.sides]
    cancelled = asker.cancelled(trials)
    answers = [
        asker.about(side, trial, start=not cancelled) for side, trial in zip(asker.sides, trials, strict=True)
    ]
    trial_pending = asker.jobs.pending is not None and asker.jobs.pending.request in trials
    saving = None
    if not (cancelled or trial_pending or answers[-1].failure):
        write = partial(asker.current.subject.writing, sharding)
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
    _settings(screen)
    for answer in screen.columns(answers):
        with st.container(gap="xsmall"):
            _side(screen, answer, written if answer.side is screen.current else None, cancelled)
    with st.container(key="settings saving", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if cancelled or trial_pending:
            runs.cancel_or_run_again(screen, [answer.request for answer in answers])
        elif saving:
            saved.draw(screen, saving)
            if written and written.folder:
                saved.take_away(written.folder)
    kept = f"Written to {written.folder.name}." if written and written.folder else "A trial: nothing is kept."
    text.note(
        f"{kept} Batches are taken apart, and every record was read back through list_files and interleave. The loose "
        "files hold the same bytes, one example each, for up to 1,000. Speeds are measured without parsing, from the "
        "system's cache; remote storage widens the gap."
    )
    text.overlap(saving.reply.overlapped if saving and written else answers[-1].overlapped)


def _side(screen: Screen, answer: Answer[Written], written: Written | None, cancelled: bool) -> None:
    """What was really written takes the place of the trial."""
    runs.side_failure(screen, answer)
    if shown := answer.shown:
        result = written or shown.result
        text.verdict(verdict.written_headline(result), shown.stale)
        picture(shards_html(result, shown.subject.classes), f"shards{answer.side.name}", shown.stale)
    elif not answer.failure:
        text.headline("The trial was cancelled." if cancelled else "Writing the chain…")


def _settings(screen: Screen) -> None:
    sharding = screen.view.records.sharding

    def setting(name: str) -> controls.Offer[Any]:
        return controls.setting(f"records.sharding.{name}")

    with st.container(key="settings", horizontal=True, vertical_alignment="bottom", gap="small"):
        controls.number("Shards", sharding.shards, 1, MAX_SHARDS, setting("shards"))
        controls.choice(
            "Compression", sharding.compression, get_args(Compression), setting("compression"), kind="buttons"
        )
        controls.choice(
            "Decoded images as", sharding.images, get_args(ImageFormat), setting("images"), kind="buttons"
        )
        about = "Otherwise each shard is filled before the next."
        controls.switch("Deal in turn", sharding.dealt, setting("dealt"), help=about)
