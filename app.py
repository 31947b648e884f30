"""The entry point: `streamlit run app.py`, or `tfdata-playground`."""

import streamlit as st
from starlette.middleware import Middleware

from pages.widgets import frame, gate, hosting


def main() -> None:
    frame.run()


app = st.App(
    main, lifespan=hosting.lifespan, middleware=[Middleware(gate.KnownNames), Middleware(gate.Cookies)]
)
