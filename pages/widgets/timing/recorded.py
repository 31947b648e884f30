"""The part of Detail that shows a profile which was recorded elsewhere."""

from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import controls, drawing, runs
from pages.widgets.asking.asker import Asker
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Draw, Screen
from pages.widgets.state.visitor import Visitor
from tfdata_playground.engine.plain.runs import Recording
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import uploads
from tfdata_playground.limits import MAX_PROFILE_BYTES
from tfdata_playground.views.timeline.figure import recording_blocks
from tfdata_playground.views.timeline.request import ReadProfile
from tfdata_playground.workspace.answers import Reply


def ask(asker: Asker) -> Draw:
    profile = asker.work.profile
    return partial(_draw, asker.reply(profile) if profile else None)


def _open(visitor: Visitor, upload: UploadedFile) -> None:
    access = visitor_access()
    if access.uploads is None:
        return
    visitor.opened += 1  # a new key lets Streamlit drop its own copy
    try:
        path = access.locate(uploads.store(access.uploads, upload.name, upload, uploads.allowance(access)))
    except PlaygroundError as error:
        raise PlaygroundError(f"{upload.name}: {error}") from None
    visitor.work.profile = ReadProfile(path, path.stat().st_mtime)


def _draw(reply: Reply[Recording] | None, screen: Screen) -> None:
    with st.expander("Open a profile from elsewhere", expanded=reply is not None):
        if reply is not None:
            runs.reply_failure(screen, reply)
        if reply is not None and (recording := reply.result):
            drawing.draw(recording_blocks(recording), "recording")
        label = (
            "An .xplane.pb file, or a zip of a log directory, as TensorBoard(profile_batch=...) writes them"
        )
        controls.uploader(
            label.replace("_", r"\_"),
            f"profile {screen.visitor.opened}",
            partial(_open, screen.visitor),
            max_upload_size=MAX_PROFILE_BYTES // 10**6,
        )
