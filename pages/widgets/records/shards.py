"""The chain written to shards: a trial on every edit, and the real thing on a click."""

from typing import Any, get_args

import streamlit as st

from pages.widgets import report, text
from pages.widgets.components import picture
from pages.widgets.controls import bound
from pages.widgets.records import saved
from pages.widgets.screen import Screen
from tfdata_playground.figures.records import shards_html
from tfdata_playground.limits import MAX_SHARDS
from tfdata_playground.pipeline.record_settings import ImageFormat
from tfdata_playground.reports import record_summaries
from tfdata_playground.tfrecord.streams import Compression


def draw(screen: Screen) -> None:
    sharding, current = screen.view.records.sharding, screen.current
    _settings(screen)
    trials = [side.writing(sharding) for side in screen.sides]
    cancelled, results = screen.cancelled(trials), []
    for side, trial in zip(screen.columns(), trials, strict=True):
        place = st.container(gap="xsmall")
        with place:
            results.append((side, place, screen.show(side, trial, run=not cancelled)))
    written = None
    with st.container(key="settings saving", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if cancelled or (screen.pending and screen.pending.request in trials):
            screen.cancel_or_run_again(trials)
        elif not current.failure:
            written = saved.save(
                screen, "Write the shards", "shards", trials[-1], lambda to: current.writing(sharding, to)
            )
            if written and written.folder:
                saved.take_away(screen, written.folder)
    for side, place, shown in results:
        with place, report.column(side.name):
            if shown:
                result = written if written and side is current else shown.result
                text.verdict(record_summaries.written_headline(result), shown.stale)
                picture(shards_html(result, shown.side.classes), f"shards{side.name}", shown.stale)
            elif not side.failure:
                text.headline("The trial was cancelled." if cancelled else "Writing the chain…")
    text.note(
        (
            f"Written to {written.folder.name}. "
            if written and written.folder
            else "A trial: nothing is kept. "
        )
        + "Batches are taken apart, and every record was read back through list_files and interleave. The loose files "
        "hold the same bytes, one example each, for up to 1,000. Speeds are measured without parsing, from the "
        "system's cache; remote storage widens the gap."
    )
    job = screen.visitor.asked if written else screen.scheduler.finished(trials[-1])
    text.overlap(job.overlapped if job else 0)


def _settings(screen: Screen) -> None:
    sharding = screen.view.records.sharding

    def setting(name: str) -> dict[str, Any]:
        def change(value: object) -> None:
            screen.visitor.look_at_records(sharding={**sharding.model_dump(), name: value})

        return bound(f"sharding {name}", getattr(sharding, name), change)

    with st.container(key="settings", horizontal=True, vertical_alignment="bottom", gap="small"):
        st.number_input("Shards", 1, MAX_SHARDS, width=140, **setting("shards"))
        st.segmented_control("Compression", get_args(Compression), required=True, **setting("compression"))
        st.segmented_control("Decoded images as", get_args(ImageFormat), required=True, **setting("images"))
        st.toggle("Deal in turn", help="Otherwise each shard is filled before the next.", **setting("dealt"))
