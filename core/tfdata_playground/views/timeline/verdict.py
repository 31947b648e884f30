"""A timed run's verdict in words. Figures are rounded once, so that those shown add up as they stand."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tfdata_playground import words
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.runs import Recording
from tfdata_playground.engine.plain.specs import INFINITE
from tfdata_playground.views.claims import Claim
from tfdata_playground.views.timeline.causes import Verdict, ahead, epoch_length, recorded_verdict
from tfdata_playground.views.timeline.pace import Pace, compile_seconds, pace, paces
from tfdata_playground.views.timeline.request import Timeline

NOTABLE = 0.02
"""A first batch that changes the step's share by this much is named beside it."""


@dataclass(frozen=True)
class Rounded:
    """In milliseconds."""

    wait: float
    step: float
    decimals: int

    @classmethod
    def of(cls, now: Pace) -> "Rounded":
        decimals = 0 if now.seconds >= 0.02 else 1 if now.seconds >= 0.002 else 2
        return cls(round(now.wait * 1000, decimals), max(0.01, round(now.step * 1000, decimals)), decimals)

    @property
    def total(self) -> float:
        return self.wait + self.step

    @property
    def wait_share(self) -> float:
        return self.wait / self.total

    @property
    def rate(self) -> float:
        return 1000 / self.total

    def text(self, milliseconds: float) -> str:
        return f"{milliseconds:,.{self.decimals}f}"


def stepper(timeline: Timeline) -> str:
    """What runs the step, as a lane is called."""
    if timeline.step_simulated:
        return "GPU (simulated)"
    return "GPU" if timeline.device.startswith("GPU") else "Step on the CPU"


@dataclass(frozen=True)
class Arithmetic(Claim):
    """What a batch takes in one epoch of one run, and how busy that leaves the step."""

    shown: Rounded
    now: Pace
    batches: float | None
    """In the epoch. It is infinite if that has no end, and `None` if it is not known."""
    stepper: str
    unit: str
    prefetch: Literal["own", "added", "none"]
    ahead: tuple[str, ...]
    """The stages that work during the steps."""

    @property
    def busy(self) -> float:
        if self.batches == math.inf:
            return 1 - self.shown.wait_share
        count, shown = self.batches or self.now.count, self.shown
        return count * shown.step / (1000 * self.now.startup + shown.step + (count - 1) * shown.total)

    @property
    def take_turns(self) -> bool:
        return self.prefetch == "none" and not self.ahead

    def sentence(self) -> str:
        shown = self.shown
        wait, step, total = map(shown.text, (shown.wait, shown.step, shown.total))
        return f"{self._relation()} {wait} + {step} = {total} ms for each {self.unit}. {self._share()}."

    def _relation(self) -> str:
        if self.take_turns:
            return "Input and step take turns, so their times add:"
        how = {
            "own": "",
            "added": ", since TensorFlow has added a prefetch",
            "none": f" in part, since {words.listing(self.ahead)} can work ahead",
        }
        return f"Input and step overlap{how[self.prefetch]}. Waiting and step take"

    def _share(self) -> str:
        who = {"GPU (simulated)": "the simulated GPU is busy", "GPU": "the GPU is busy"}.get(
            self.stepper, "the step runs"
        )
        share = f"{who} {self.busy:.0%} of"
        if self.batches == math.inf:
            return words.capitalized(f"{share} the time")
        if self.batches is None:
            sentence = f"{share} the part of epoch {self.now.epoch + 1} that was timed"
        else:
            sentence = f"{'' if self.now.whole else 'at this pace, '}{share} epoch {self.now.epoch + 1}"
        if abs(self.busy - (1 - self.shown.wait_share)) >= NOTABLE:
            sentence += f", with {words.duration(self.now.startup)} of waiting for its first {self.unit}"
        return words.capitalized(sentence)


def arithmetic(timeline: Timeline) -> Arithmetic:
    now = pace(timeline.timed)
    endless = bool(timeline.stages) and timeline.stages[-1].cardinality == INFINITE
    prefetch: Literal["own", "added", "none"] = "own" if timeline.prefetched else "none"
    if "added a prefetch" in timeline.rewrites:
        prefetch = "added"
    return Arithmetic(
        Rounded.of(now),
        now,
        batches=epoch_length(timeline, now) or (math.inf if endless else None),
        stepper=stepper(timeline),
        unit=unit(timeline),
        prefetch=prefetch,
        ahead=tuple(dict.fromkeys(lane.name for lane in ahead(timeline))),
    )


def unit(timeline: Timeline) -> str:
    return "batch" if timeline.batched else "element"


def figures(timeline: Timeline, simulated_input: bool) -> dict[str, str]:
    now = pace(timeline.timed)
    shown = Rounded.of(now)
    kind = "simulated" if timeline.step_simulated or simulated_input else "measured"
    return {
        "waiting": f"{shown.text(shown.wait)} ms",
        "step": f"{shown.text(shown.step)} ms",
        f"each, in epoch {now.epoch + 1}": f"{shown.text(shown.total)} ms",
        f"{'batches' if timeline.batched else 'elements'} a second, {kind}": words.number(shown.rate),
    }


def apart(timeline: Timeline) -> str:
    """What the figures for one batch leave out."""
    run, now = timeline.timed, pace(timeline.timed)
    starts = [f"{words.duration(each.startup)} in epoch {each.epoch + 1}" for each in paces(run)[:3]]
    sentences = [f"The first batch took {words.listing(starts)}."]
    if not timeline.step_simulated:
        took = words.duration(timeline.step_build_seconds)
        sentences.append(f"Before the clock started, tracing and warming up the step took {took}.")
    if run.compiled and not np.isin(run.compiled, now.steps).any():
        took = words.duration(compile_seconds(run, timeline.alone.step_seconds))
        sentences.append(
            f"Compiling it again, for {words.count(len(run.compiled), 'new shape')}, took {took}."
        )
    epochs = words.count(len(run.epoch_starts), "epoch")
    whole_run = f"{words.count(len(run.steps), 'step')} of {epochs}" if run.truncated else epochs
    return " ".join([*sentences, f"In all, {whole_run} took {words.duration(run.seconds)}."])


def recorded(recording: Recording) -> tuple[str, bool]:
    kernels = [lane for lane in recording.device_lanes if lane.name.endswith("kernels")]
    span = f"{words.duration(recording.seconds)} recorded"
    use = f"It has no GPU kernels in the {span}."
    if kernels:
        busy = sum(lane.busy for lane in kernels) / len(kernels) / recording.seconds
        gpus = "the GPU" if len(kernels) == 1 else f"the {len(kernels)} GPUs"
        use = f"Kernels kept {gpus} busy for {busy:.1%} of the {span}."
    found: Verdict | None = recorded_verdict(recording)
    if found is None:
        return f"{use} It has no tf.data events, so the input was not judged.", False
    asked = words.count(len(recording.waits), "call")
    share = covered(recording.waits) / recording.seconds
    waited = f"{use} The program waited for input {share:.1%} of the time, in {asked}"
    if found.cause == "no-overlap":
        return f"{waited}: nothing is prepared during the step. End the pipeline with prefetch.", True
    if found.cause:
        return (
            f"{waited}, mostly for {found.lane.name if found.lane else 'a stage that it does not show'}.",
            True,
        )
    return f"{waited}, so the input is not the limit.", False
