"""Taking the screen away: as a link, as a report, or as a notebook."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import controls, exporting
from pages.widgets.screen import Screen
from pages.widgets.teaching import presenter, slides
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_ADDRESS_LENGTH
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.notebook import notebook
from tfdata_playground.playable.chains import chain_page
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views import links
from tfdata_playground.views.blocks.file import Drawn, report_html
from tfdata_playground.workspace.commands import Open


def draw(screen: Screen, page: str, drawn: Sequence[Drawn]) -> None:
    """`drawn` is filled as the page is drawn, and read when the report is downloaded."""
    workspace = screen.desk.viewed({"welcome": False})
    subject = screen.current.subject
    with st.popover("Share", icon=":material/link:"), st.container(gap="xsmall", width=460):
        slides.offer_adding(screen, page)
        sentences = ["This link holds the chain, the comparison, the page and its settings."]
        if needed := links.files_needed(workspace):
            sentences.append(f"It cannot carry {words.listing(needed)}: whoever opens it needs that too.")
        if workspace.script and not screen.lesson:
            sentences.append("A link never holds a script. This one opens the chain that you had before it.")
        if len(link := links.encode(workspace)) > MAX_ADDRESS_LENGTH:
            st.text(
                f"The link would have {len(link):,} characters, and the limit is {MAX_ADDRESS_LENGTH:,}. "
                "Use Save JSON, below. A reload would bring back an earlier chain."
            )
        else:
            st.text(" ".join(sentences))
            st.code(f"{st.context.url}?{links.PARAMETER}={link}", language=None)
        with st.container(horizontal=True, gap="xsmall"):
            st.download_button(
                "This view as HTML",
                lambda: _report(screen, page, drawn),
                "report.html",
                "text/html",
                on_click="ignore",
            )
            if isinstance(subject, DocumentSubject):
                st.download_button(
                    f"{'Chain B' if screen.comparing else 'The chain'} as a notebook",
                    lambda: notebook(subject.pipeline, subject.program),
                    "pipeline.ipynb",
                    "application/x-ipynb+json",
                    on_click="ignore",
                )
                st.download_button(
                    "Save JSON", subject.pipeline.to_json(), "pipeline.json", on_click="ignore"
                )
        _playable(screen)
        controls.uploader("Open a chain that was saved as JSON", "saved", _open, max_upload_size=1)
        presenter.draw(screen)


def _playable(screen: Screen) -> None:
    subject = screen.current.subject
    own = not isinstance(subject, DocumentSubject) or subject.pipeline.own_files()
    st.text(
        "A playable page lets anyone reorder this chain, with nothing installed. It takes a few minutes to make."
        + (" It will hold pictures and values of your data, but no paths." if own else "")
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        make = partial(chain_page, subject)
        exporting.offer(screen, "Make a playable page", "playable.html", subject.target, make)


def _open(upload: UploadedFile) -> Open:
    try:
        return Open(Pipeline.from_json(upload.getvalue()))
    except PlaygroundError as error:
        raise PlaygroundError(f"{upload.name}: {error}") from None


def _report(screen: Screen, page: str, drawn: Sequence[Drawn]) -> str:
    ran = [answer for answer in screen.answers if answer.request]
    sources = {answer.side.name: answer.side.subject.source + answer.built.diff for answer in ran}
    return report_html(f"tf.data Playground: {page}", drawn, sources)
