"""The tab that shows a profile which was recorded elsewhere."""

from functools import partial

import streamlit as st

from pages.widgets import runs, text
from pages.widgets.asking.answers import Reply
from pages.widgets.asking.asker import Asker
from pages.widgets.components import chart, picture
from pages.widgets.screen import Draw, Screen
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.run_details import recording_figure
from tfdata_playground.figures.tables import table_html
from tfdata_playground.files import uploads
from tfdata_playground.jobs.requests import ReadProfile
from tfdata_playground.limits import MAX_PROFILE_BYTES
from tfdata_playground.reports import timing_summaries, verdicts
from tfdata_playground.results.timings import Recording


def ask(asker: Asker) -> Draw:
    visitor, access = asker.visitor, asker.access
    upload = st.session_state.get(f"profile {visitor.opened}")
    if upload is not None and access.uploads is not None:
        try:
            path = access.locate(
                uploads.store(access.uploads, upload.name, upload, uploads.allowance(access))
            )
            visitor.profile, visitor.notice = ReadProfile(path, path.stat().st_mtime), ""
        except PlaygroundError as error:
            visitor.notice = f"{upload.name}: {error}"
        visitor.opened += 1  # a new key lets Streamlit drop its own copy
    return partial(_draw, asker.reply(visitor.profile) if visitor.profile else None)


def _draw(reply: Reply[Recording] | None, screen: Screen) -> None:
    with st.container(gap="xsmall"):
        if reply is not None:
            runs.reply_failure(screen, reply)
        if reply is not None and (recording := reply.result):
            text.verdict(verdicts.recorded(recording), False)
            chart(recording_figure(recording), "recording", False, zoom=True)
            picture(table_html(timing_summaries.recording_table(recording)), "recorded lanes", False)
            text.note(timing_summaries.recording_source(recording))
    label = "An .xplane.pb file, or a zip of a log directory, as TensorBoard(profile_batch=...) writes them"
    st.file_uploader(
        label.replace("_", r"\_"),
        key=f"profile {screen.visitor.opened}",
        max_upload_size=MAX_PROFILE_BYTES // 10**6,
    )
