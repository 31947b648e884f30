"""One feature under four parse specs, and parsing singly against parsing batches."""

from functools import partial
from typing import get_args

import streamlit as st

from pages.widgets import controls, drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.records.opening import Opened
from pages.widgets.screen import Draw, Screen
from tfdata_playground import words
from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.limits import MAX_EXPRESSION_LENGTH, MAX_FIXED_LENGTH
from tfdata_playground.pipeline.record_chains import specs_text
from tfdata_playground.tfrecord.protos import ValueType
from tfdata_playground.views.blocks import Picture
from tfdata_playground.views.blocks.tables import rungs_html
from tfdata_playground.views.records.figure import parse_blocks
from tfdata_playground.views.records.request import ParseTrial, RaceParsing, TFRecordSettings, TryParsing
from tfdata_playground.workspace.answers import Reply
from tfdata_playground.workspace.commands import Look


def ask(asker: Asker, opened: Opened) -> Draw:
    schema = opened.found.schema
    settings = TFRecordSettings.of(asker.view).records
    features = {each.key: each for each in schema.features if each.key and not each.is_list}
    if schema.kind == "other" or not features:
        return _draw_no_features
    telling = max(
        features.values(), key=lambda each: (bool(each.type), bool(schema.missing(each)), not each.fixed)
    )
    feature = features.get(settings.feature, telling)
    kind = settings.type or min(feature.types, default="int64")
    length = settings.length or (max(1, feature.lengths.low) if feature.lengths.known else 1)
    parsing = TryParsing(opened.found.starts, opened.files.state, feature.key, kind, length)
    reply = asker.reply(parsing)
    race = None
    if specs := specs_text(schema):
        race = asker.on_demand(RaceParsing(opened.found.starts, opened.files.state, specs))
    return partial(_draw, list(features), parsing, reply, race)


def _draw_no_features(_: Screen) -> None:
    text.headline("These records have no features that parse_example could read.")


def _draw(
    keys: list[str],
    parsing: TryParsing,
    reply: Reply[ParseTrial],
    race: Reply[list[Rung]] | None,
    screen: Screen,
) -> None:
    _controls(keys, parsing.key, parsing.type, parsing.length)
    runs.reply_failure(screen, reply)
    if trial := reply.result:
        drawing.draw(parse_blocks(parsing.key, trial))
    if race:
        _race(screen, race)


def _controls(keys: list[str], feature: str, kind: str, length: int) -> None:
    def choose(key: str) -> Look:
        return Look(
            settings={
                "records.feature": key[:MAX_EXPRESSION_LENGTH],
                "records.type": None,
                "records.length": None,
            }
        )

    with st.container(key="settings", horizontal=True, gap="xsmall"):
        controls.choice("Feature", feature, keys, choose)
        controls.choice("Parse it as", kind, get_args(ValueType), controls.setting("records.type"), width=150)
        offer = controls.setting("records.length")
        controls.number("Fixed length", min(length, MAX_FIXED_LENGTH), 1, MAX_FIXED_LENGTH, offer, width=150)


def _race(screen: Screen, race: Reply[list[Rung]]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        runs.start_button(screen, "Time single against batched", race)
        if rates := race.result:
            gain = words.number(rates[1].rate / rates[0].rate)
            title = (
                f"Records a second, measured on the CPU from memory: batching first is {gain} times as fast"
            )
            drawing.draw([Picture("race", rungs_html(title, rates))])
