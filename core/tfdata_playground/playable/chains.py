"""One chain as a playable page: its orders on Build, Images and Shuffle, and its switches on Overlap."""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from markupsafe import Markup

from tfdata_playground.changes import Set
from tfdata_playground.doctor import roles
from tfdata_playground.doctor.roles import Pair, Pairs, StageRole
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.playable import figures, overlap
from tfdata_playground.playable.page import Page
from tfdata_playground.playable.runs import Runs
from tfdata_playground.playable.states import ControlSpec, DrawnChain, Pane, Position, Stand, State
from tfdata_playground.subject import DocumentSubject, Editable
from tfdata_playground.views.blocks import Picture
from tfdata_playground.views.blocks.html import as_html
from tfdata_playground.views.blocks.markup import NO_HTML
from tfdata_playground.views.links import View
from tfdata_playground.views.orders.figure import order_html
from tfdata_playground.views.orders.moves import keys_of, moves_between, permuted
from tfdata_playground.views.orders.request import Keys, Link, OrderSurvey, SurveyOrders
from tfdata_playground.views.shuffle.request import BUFFER_STOPS
from tfdata_playground.views.timeline.request import TimeRun
from tfdata_playground.views.timeline.windows import STEP_LENGTHS, matching_step_ms
from tfdata_playground.workspace.answers import Answer, Side
from tfdata_playground.workspace.desk import Chain

MOST_MOVED = 5
SLOWEST_SECONDS = 300
"""Fewer stages are made movable if one preview for each order would take longer."""
TIMED_SECONDS = 0.5
EPOCHS: ControlSpec = {
    "key": "epoch",
    "kind": "buttons",
    "label": "Epoch",
    "keepsChain": True,
    "options": [[1, "Epoch 1"], [2, "Epoch 2"]],
}
FIRST_BATCHES: Pairs = (
    Pair(roles.ANY & ~StageRole.CACHE, roles.ANY & ~StageRole.CACHE),
    Pair(StageRole.CACHE, roles.ANY, given=StageRole.REPEAT),
)
"""In its first pass, a cache hands on what it gets."""


def chain_page(subject: Editable, runs: Runs, named: Sequence[str] = ()) -> str:
    """`named` are the stages to move, as `orders --stages` takes them."""
    own = subject.pipeline.own_files() if isinstance(subject, DocumentSubject) else [str(subject.script.path)]
    return Page("A tf.data chain", [chain_stand(subject, runs, named)], runs.made_with, own).html()


def chain_stand(subject: Editable, runs: Runs, named: Sequence[str] = ()) -> Stand:
    if not isinstance(subject, DocumentSubject):
        subject = runs.subject(Chain(LANDING, subject.script), None)
    orders = _Orders(runs, subject, named)
    views = (orders.build, orders.images, orders.shuffle, orders.overlap)
    panes = [view() for view in runs.each(views, (6, 1, 1, 2))]
    draws = "A shuffle here has no seed, so each view shows a draw of its own." if orders.is_unseeded else ""
    return Stand(
        [replace(pane, note=f"{pane.note} {draws}".strip()) for pane in panes if pane], orders.movable
    )


class _Orders:
    def __init__(self, runs: Runs, subject: Editable, named: Sequence[str]) -> None:
        self._runs, self._subject = runs, subject
        (self._own,) = figures.ask(runs, "Build", [Side("", subject)], View())
        if self._own.failure:
            raise PlaygroundError(subject.locate(self._own.failure, self._own.stages))
        self._survey = self._surveyed(named)
        self._keys = keys_of(self._survey.chain)
        self._roles = {link.key: link.role for link in self._survey.chain[1:]}
        self.movable = self._affordable()
        self._orders = list(permuted(self._keys, self.movable))
        self._previews: dict[Keys, Answer[Any]] = {}
        self._failing: dict[Keys, Answer[Any]] = {}
        self._shared: dict[Hashable, Markup] = {}

    @property
    def is_unseeded(self) -> bool:
        if isinstance(self._subject, DocumentSubject):
            return any(node.kind == "shuffle" and node.params["seed"] is None for node in self._subject.nodes)
        return any(
            stage.name == "shuffle" and dict(stage.settings).get("seed") is None for stage in self._own.stages
        )

    def _surveyed(self, named: Sequence[str]) -> OrderSurvey:
        """A chain with one order has no survey. One that meets its limit has some of the verdicts."""
        job = self._runs.job(SurveyOrders.about(self._subject, self._runs.limits, named=tuple(named)))
        if named and job.failure and job.result is None:
            raise PlaygroundError(self._subject.locate(job.failure, job.stages))
        stages = (Link(stage.key, stage.name, stage.name, "", False) for stage in self._own.stages)
        survey = job.result or OrderSurvey(tuple(stages), ())
        if len(survey.chosen) > MOST_MOVED:
            raise PlaygroundError(f"A playable page can have {MOST_MOVED} stages that move.")
        return survey

    def _affordable(self) -> Keys:
        """Plain maps are the first to be fixed in place."""
        started, chosen = time.monotonic(), self._survey.chosen
        figures.ask(self._runs, "Build", [self._own.side], View.model_validate({"epoch": 2}))
        seconds = time.monotonic() - started
        count = len(chosen)
        while count > 2 and math.factorial(count) * seconds > SLOWEST_SECONDS:
            count -= 1
        kept = sorted(chosen, key=lambda key: self._roles[key] in StageRole.PLAIN | StageRole.PREFETCH)[
            :count
        ]
        return tuple(key for key in chosen if key in kept)

    def _side(self, order: Keys, *changes: Set) -> Side:
        moves = moves_between(self._keys, order, self._survey.chain)
        return Side("", self._subject.changed((*moves, *changes)) if moves or changes else self._subject)

    def _preview(self, order: Keys) -> Answer[Any]:
        """A stage that fails does so whatever follows it, unless that may be an `ignore_errors` or a `take`."""
        if order not in self._previews:
            known = (answer for start, answer in self._failing.items() if order[: len(start)] == start)
            if alike := next(known, None):
                answer = replace(alike, side=self._side(order))
            else:
                (answer,) = figures.ask(self._runs, "Build", [self._side(order)], View())
            stage = answer.failure.stage if answer.failure and answer.failure.kind == "error" else None
            is_plain = StageRole.OTHER not in self._roles.values() and isinstance(
                self._subject, DocumentSubject
            )
            if stage is not None and stage in order and is_plain:
                self._failing.setdefault(order[: order.index(stage) + 1], answer)
            self._previews[order] = answer
        return self._previews[order]

    def _state(
        self, order: Keys, at: Position, page: str, view: View, figure: Callable[[], Markup], *changes: Set
    ) -> State:
        """An order that fails shows its error on every view."""
        preview, judged = self._preview(order), self._survey.find(order)
        stages = (
            [_with_changes(stage, changes) for stage in preview.stages]
            if not preview.failure
            else preview.stages
        )
        shown = replace(
            preview, side=self._side(order, *changes), built=replace(preview.built, stages=stages)
        )
        verdict = NO_HTML
        if judged and not (changes or preview.failure):
            verdict = as_html([Picture("order", order_html(self._survey, judged, is_current=True))])
        return State(
            {"order": ",".join(order), **at},
            DrawnChain.of(shown, page, view),
            as_html(figures.failure(preview)) if preview.failure else figure(),
            verdict,
            judged.outcome if judged else "",
        )

    def _figure(self, order: Keys, page: str, view: View, pairs: Pairs, *changes: Set) -> Markup:
        """Orders that agree on `pairs` give the same result, so one of them is run."""
        agreed = tuple(order.index(a) < order.index(b) for a, b in roles.deciding(self._roles, pairs))
        if (key := (page, view, changes, agreed)) in self._shared:
            return self._shared[key]
        answers = figures.ask(self._runs, page, [self._side(order, *changes)], view)
        html = figures.drawn(self._runs, page, answers, view)
        if not answers[0].failure:  # its message names a stage by its place
            self._shared[key] = html
        return html

    def build(self) -> Pane:
        every = (Pair(~StageRole(0), ~StageRole(0)),)
        states = []
        for order, epoch in self._runs.each([(order, epoch) for order in self._orders for epoch in (1, 2)]):
            view = View.model_validate({"epoch": epoch})
            figure = partial(self._figure, order, "Build", view, every)
            states.append(self._state(order, {"epoch": epoch}, "Build", view, figure))
        return Pane("Build", states, [EPOCHS])

    def images(self) -> Pane | None:
        view = View(tab="Batch")
        (own,) = figures.ask(self._runs, "Images", [self._side(self._keys)], view)
        if not (own.shown and own.shown.result.batches):
            return None
        states = [
            self._state(
                order, {}, "Images", view, partial(self._figure, order, "Images", view, FIRST_BATCHES)
            )
            for order in self._runs.each(self._orders)
        ]
        return Pane("Images", states)

    def shuffle(self) -> Pane:
        shuffles = (link for link in reversed(self._survey.chain) if link.name == "shuffle")
        stage = next(shuffles, None)
        sizes = self._buffer_sizes() if stage else [0]
        states = []
        for order, size in self._runs.each([(order, size) for order in self._orders for size in sizes]):
            changes = (Set(stage.key, "buffer_size", size),) if stage and size != sizes[0] else ()
            figure = partial(self._figure, order, "Shuffle", View(), roles.SEQUENCE, *changes)
            states.append(
                self._state(order, {"buffer": size} if size else {}, "Shuffle", View(), figure, *changes)
            )
        slider = {
            "key": "buffer",
            "kind": "slider",
            "label": "buffer_size",
            "labelled": True,
            "stops": sorted(sizes),
        }
        return Pane("Shuffle", states, [slider] if len(sizes) > 1 else [])

    def _buffer_sizes(self) -> list[int]:
        """Its own, and the app's stops as far as the first that holds all of the data."""
        (own,) = figures.ask(self._runs, "Shuffle", [self._side(self._keys)], View())
        if own.shown is None or not own.shown.result.buffer_size:
            return [0]
        size, most = int(own.shown.result.buffer_size), max(each.cardinality for each in self._own.stages)
        most = most if most > 0 else size
        stops = [
            stop for before, stop in zip((0, *BUFFER_STOPS), BUFFER_STOPS, strict=False) if before < most
        ]
        return list(dict.fromkeys([size, *stops]))

    def overlap(self) -> Pane | None:
        runs = self._runs
        alone = runs.answer(self._own.side, TimeRun.of_input(self._subject, runs.device))
        if alone.shown is None:
            return None
        suited = matching_step_ms(alone.shown.result)
        others = (
            min(STEP_LENGTHS, key=lambda length: abs(length - wanted)) for wanted in (suited / 3, suited * 2)
        )
        lengths, states = list(dict.fromkeys([suited, *others])), []
        chains = overlap.switched(runs, alone, most_turned=3)
        for length in runs.each(lengths):
            view = View.model_validate({"step": "simulated", "step_ms": length})
            answers = [
                runs.answer(side, _short_run(side, view, runs.device)) for _, side in runs.each(chains)
            ]
            axis = figures.shared_axis(answers)
            for (at, _), answer in zip(chains, answers, strict=True):
                chain, figure = (
                    DrawnChain.of(answer, "Timeline", view),
                    figures.drawn(runs, "Timeline", [answer], view, axis),
                )
                states.append(State({**at, "step_ms": length}, chain, figure))
        slider = {
            "key": "step_ms",
            "kind": "slider",
            "label": "Simulated step, ms",
            "keepsChain": True,
            "labelled": True,
            "stops": sorted(lengths),
        }
        note = f"Each state is one run of about {TIMED_SECONDS:g} s."
        return Pane("Overlap", states, [*overlap.switch_controls(alone), slider], note)


def _short_run(side: Side, view: View, device: str) -> TimeRun:
    return replace(TimeRun.of(side.subject, view, device), seconds=TIMED_SECONDS, once=True)


def _with_changes(stage: StageInfo, changes: Sequence[Set]) -> StageInfo:
    """A script's cards take their captions from this."""
    changed = {change.name: change.value for change in changes if change.stage == stage.key}
    return replace(stage, settings=tuple((name, changed.get(name, value)) for name, value in stage.settings))
