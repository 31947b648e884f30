"""The entry point: `streamlit run app.py`, or `tfdata-playground`."""

import streamlit as st
from starlette.middleware import Middleware

from pages import build, doctor, images, lessons, orders, shuffle, tfrecord, timeline
from pages.widgets import frame, hosting


def main() -> None:
    frame.run(
        {
            "Build": build.ask,
            "Orders": orders.ask,
            "Shuffle": shuffle.ask,
            "Images": images.ask,
            "Timeline": timeline.ask,
            "Doctor": doctor.ask,
            "TFRecord": tfrecord.ask,
            "Lessons": lessons.ask,
        }
    )


app = st.App(
    main, lifespan=hosting.lifespan, middleware=[Middleware(hosting.SameOrigin), Middleware(hosting.Cookies)]
)
