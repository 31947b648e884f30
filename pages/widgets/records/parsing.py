"""One feature under four parse specs, and parsing singly against parsing batches."""

from typing import get_args

import streamlit as st

from pages.widgets import text
from pages.widgets.components import picture
from pages.widgets.controls import bound
from pages.widgets.on_demand import on_demand
from pages.widgets.records.opening import Opened
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.figures.records import parse_html
from tfdata_playground.figures.tables import rungs_html
from tfdata_playground.jobs.requests import RaceParsing, TryParsing
from tfdata_playground.limits import MAX_EXPRESSION_LENGTH, MAX_FIXED_LENGTH
from tfdata_playground.pipeline.record_chains import specs_text
from tfdata_playground.reports import record_summaries
from tfdata_playground.tfrecord.protos import ValueType
from tfdata_playground.tfrecord.schema import Feature


def draw(screen: Screen, opened: Opened) -> None:
    schema, settings = opened.found.schema, screen.view.records
    features = {each.key: each for each in schema.features if each.key and not each.is_list}
    if schema.kind == "other" or not features:
        text.headline("These records have no features that parse_example could read.")
        return
    telling = max(
        features.values(), key=lambda each: (bool(each.type), bool(schema.missing(each)), not each.fixed)
    )
    feature = features.get(settings.feature, telling)
    kind = settings.type or min(feature.types, default="int64")
    length = settings.length or (max(1, feature.lengths.low) if feature.lengths.known else 1)
    _controls(screen, list(features), feature, kind, length)
    if trial := screen.answer(TryParsing(opened.found.starts, opened.files.state, feature.key, kind, length)):
        text.verdict(record_summaries.parse_headline(feature.key, trial), False)
        picture(parse_html(trial), "parsed", False)
        text.note(
            "Each cell is what TensorFlow gives. The rows are the first records, then the first of each other "
            f"length or type among the first {trial.searched:,}."
        )
    if specs := specs_text(schema):
        _race(screen, RaceParsing(opened.found.starts, opened.files.state, specs))


def _controls(screen: Screen, keys: list[str], feature: Feature, kind: str, length: int) -> None:
    look = screen.visitor.look_at_records
    with st.container(key="settings", horizontal=True, gap="xsmall"):
        chosen = bound(
            "feature",
            feature.key,
            lambda key: look(feature=key[:MAX_EXPRESSION_LENGTH], type=None, length=None),
        )
        st.selectbox("Feature", keys, **chosen)
        st.selectbox(
            "Parse it as", get_args(ValueType), width=150, **bound("type", kind, lambda new: look(type=new))
        )
        st.number_input(
            "Fixed length",
            1,
            MAX_FIXED_LENGTH,
            width=150,
            **bound("length", min(length, MAX_FIXED_LENGTH), lambda new: look(length=new)),
        )


def _race(screen: Screen, request: RaceParsing) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        rates = on_demand(screen, "Time single against batched", request)
        if rates:
            gain = words.number(rates[1].rate / rates[0].rate)
            title = (
                f"Records a second, measured on the CPU from memory: batching first is {gain} times as fast"
            )
            picture(rungs_html(title, rates), "race", False)
