"""The tab that predicts the throughput with other settings, and measures it."""

import zlib
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import controls, drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground import words
from tfdata_playground.changes import Change
from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.engine.plain.specs import INFINITE
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.subject import Editable
from tfdata_playground.views.blocks import Picture
from tfdata_playground.views.blocks.tables import rungs_html
from tfdata_playground.views.timeline import prediction
from tfdata_playground.views.timeline.method import cores_needed
from tfdata_playground.views.timeline.pace import pace
from tfdata_playground.views.timeline.request import Timeline, TimeRun
from tfdata_playground.views.timeline.verdict import Rounded
from tfdata_playground.workspace.answers import Reply
from tfdata_playground.workspace.commands import Apply

MAX_PREFETCH = 1000
FIELD_WIDTH = 145


@dataclass(frozen=True)
class _Form:
    """The controls' values. Streamlit holds them by key, so they are known before the controls are drawn."""

    timeline: Timeline
    now: prediction.Scenario
    key: str
    """It differs for each run, so the controls start from that run's settings."""

    @property
    def cache_places(self) -> list[str | None]:
        stages = self.timeline.stages
        return [
            None,
            *(stage.key for stage in stages if stage.name != "cache" and stage.cardinality != INFINITE),
        ]

    @property
    def defaults(self) -> dict[str, Any]:
        now = self.now
        return {
            **{f"calls {stage}": count for stage, count in now.calls},
            "depth": min(MAX_PREFETCH, now.prefetch),
            "cache": now.cache_after if now.cache_after in self.cache_places else None,
            "cores": now.cores,
            "step": round(now.step_seconds * 1000, 1),
        }

    def scenario(self) -> prediction.Scenario:
        defaults = self.defaults
        values = {name: st.session_state.get(f"{name} {self.key}", each) for name, each in defaults.items()}
        calls = tuple((stage, values[f"calls {stage}"]) for stage, _ in self.now.calls)
        step = self.now.step_seconds if values["step"] == defaults["step"] else values["step"] / 1000
        return prediction.Scenario(calls, values["depth"], values["cache"], values["cores"], step)

    def changes(self) -> tuple[Change, ...]:
        """The fields are read again: a click may be what ended the typing."""
        return prediction.changes_for(self.timeline, self.scenario())

    def draw(self) -> None:
        names = {stage.key: f"{number}. {stage.name}" for number, stage in enumerate(self.timeline.stages, 1)}
        defaults = self.defaults

        def number(name: str, label: str, low: float, high: float, **options: Any) -> None:
            st.number_input(
                label, low, high, defaults[name], key=f"{name} {self.key}", width=FIELD_WIDTH, **options
            )

        with st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom"):
            for stage, _ in self.now.calls:
                number(f"calls {stage}", f"Parallel calls in {names[stage]}", 1, 256)
            number("depth", "Prefetch", 0, MAX_PREFETCH)
            st.selectbox(
                "Cache after",
                self.cache_places,
                self.cache_places.index(defaults["cache"]),
                format_func=lambda stage: names.get(stage or "", "no cache"),
                placeholder="no cache",
                key=f"cache {self.key}",
                width=FIELD_WIDTH,
            )
            number("cores", "Cores", 1, 1024)
            number("step", "Step, ms", 0.0, max(10_000.0, defaults["step"]), step=1.0, format="%g")


def ask(asker: Asker, timeline: Timeline, timing: TimeRun) -> Draw:
    subject = asker.current.subject
    now = prediction.as_measured(timeline)
    form = _Form(timeline, now, key=str(zlib.crc32(repr((timing, now)).encode())))
    scenario = form.scenario()
    try:
        request = _measurement(subject, timeline, timing, scenario)
    except PlaygroundError as error:
        return partial(_draw, form, scenario, None, str(error))
    reply = None if scenario == now else asker.on_demand(request)
    return partial(_draw, form, scenario, reply, "")


def _measurement(
    subject: Editable, timeline: Timeline, timing: TimeRun, scenario: prediction.Scenario
) -> TimeRun:
    """Another step time is measured with a simulated step."""
    if scenario.step_seconds != timeline.alone.step_seconds:
        timing = replace(timing, step_ms=scenario.step_seconds * 1000)
    cores = scenario.cores if scenario.cores != timeline.cores else None
    changed = subject.changed(prediction.changes_for(timeline, scenario))
    return replace(timing, target=changed.target, cores=cores, reports_early=False)


def _draw(
    form: _Form, scenario: prediction.Scenario, reply: Reply[Timeline] | None, refusal: str, screen: Screen
) -> None:
    timeline = form.timeline
    now = form.now
    measured = reply.result if reply else None
    rungs = [
        Rung.of("as it is, measured", [_rate(timeline)]),
        Rung.of("predicted", [prediction.predict(timeline, scenario)]),
    ]
    if measured:
        rungs.append(Rung.of("measured", [_rate(measured)]))
    text.headline(_headline(rungs, scenario == now))
    left, right = st.columns(2, gap="medium")
    with left:
        form.draw()
    with right:
        drawing.draw([Picture("what if", rungs_html("Batches a second, once running", rungs))])
        with st.container(horizontal=True, gap="xsmall"):
            if refusal:
                text.note(refusal)
            elif reply is None:
                st.button("Measure it", disabled=True, help="Change a setting first.")
            else:
                too_many = (
                    f"This machine has {timeline.cores} cores." if scenario.cores > timeline.cores else ""
                )
                runs.start_button(screen, "Measure it", reply, too_many)
            changes = prediction.changes_for(timeline, scenario)
            use = controls.submitting(lambda: Apply(screen.desk.chain, form.changes()))
            st.button("Use these stages", disabled=not changes, on_click=use)
        notes = [cores_needed(timeline)]
        if (
            scenario.cache_after not in (None, now.cache_after)
            and len((measured or timeline).timed.epoch_starts) < 2
        ):
            notes.append(
                "The prediction is for a full cache, which a run that ends in epoch 1 does not have."
            )
        if scenario.cache_after != now.cache_after:
            notes.append("A cache below a shuffle or an augmentation freezes it. The Doctor will say so.")
        text.note(" ".join(notes))


def _headline(rungs: list[Rung], is_unchanged: bool) -> str:
    if is_unchanged:
        return "Change a setting, and its speed is predicted."
    now, predicted, *measured = (words.number(rung.rate) for rung in rungs)
    result = f"Measured: {measured[0]}" if measured else f"Predicted: {predicted}"
    return f"{result} batches a second, against {now} as it is."


def _rate(timeline: Timeline) -> float:
    return Rounded.of(pace(timeline.timed)).rate
