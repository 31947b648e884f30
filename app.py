"""The entry point: `streamlit run app.py`, or `tfdata-playground`."""

import streamlit as st
from starlette.middleware import Middleware

from pages import build, doctor, images, lessons, shuffle, tfrecord, timeline
from pages.widgets import frame, hosting


def main() -> None:
    frame.run(
        {
            "Build": build.show,
            "Shuffle": shuffle.show,
            "Images": images.show,
            "Timeline": timeline.show,
            "Doctor": doctor.show,
            "TFRecord": tfrecord.show,
            "Lessons": lessons.show,
        }
    )


app = st.App(
    main, lifespan=hosting.lifespan, middleware=[Middleware(hosting.SameOrigin), Middleware(hosting.Cookies)]
)
