"""A timed run's verdict in words. Figures are rounded once, so that those shown add up as they stand."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground import words
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.runs import Lane, Recording
from tfdata_playground.views.timeline.causes import Verdict, recorded_verdict, shares_cores, verdict
from tfdata_playground.views.timeline.pace import Pace, compile_seconds, pace, paces
from tfdata_playground.views.timeline.request import Timeline
from tfdata_playground.views.timeline.totals import op_shares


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


def arithmetic(timeline: Timeline) -> str:
    shown = Rounded.of(pace(timeline.timed))
    wait, step, total = map(shown.text, (shown.wait, shown.step, shown.total))
    who = {"GPU (simulated)": "The simulated GPU is busy", "GPU": "The GPU is busy"}.get(
        stepper(timeline), "The step runs"
    )
    busy = f"{who} {shown.step / shown.total:.0%} of the time."
    each = "batch" if timeline.batched else "element"
    if timeline.prefetched:
        return f"Input and step overlap. Waiting and step take {wait} + {step} = {total} ms for each {each}. {busy}"
    return (
        f"Input and step take turns, so their times add: {wait} + {step} = {total} ms for each {each}. {busy}"
    )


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
    """What the figures leave out."""
    run, now = timeline.timed, pace(timeline.timed)
    starts = [f"{words.duration(each.startup)} in epoch {each.epoch + 1}" for each in paces(run)[:3]]
    sentence = f"Apart from this, the first batch took {words.listing(starts)}"
    if timeline.epoch_steps:
        whole = now.startup + now.step + now.seconds * (timeline.epoch_steps - 1)
        sentence += f", which is {now.startup / whole:.0%} of {'that' if len(starts) > 1 else 'the'} epoch"
    sentences = [f"{sentence}."]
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


def cause(timeline: Timeline) -> tuple[str, bool]:
    """The cause with the next step, and whether it is one for concern."""
    found, now = verdict(timeline), pace(timeline.timed)
    if not timeline.detailed and found.cause not in (None, "no-overlap"):
        return "Finding the cause…", False
    stage, cost = _named(timeline, found.lane), words.duration(found.seconds)
    match found.cause:
        case "recompiling":
            steps = f"{len(timeline.timed.compiled):,} of {words.count(len(timeline.timed.steps), 'step')}"
            advice = "Pad to a few fixed lengths, or compile with jit_compile=False."
            return (
                f"The model was compiled again in {steps}, for batches of a new shape. That took {cost}. {advice}",
                True,
            )
        case "no-overlap":
            return (
                "No stage is too slow, but nothing is prepared during the step. End the chain with prefetch.",
                True,
            )
        case "first-epoch" if now.epoch:
            return (
                f"Only epoch 1 is slow: it waits {cost} more, for {stage}. After that the cache spares it.",
                False,
            )
        case "first-epoch":
            advice = "The cache below should spare it in later epochs. A longer run would show them."
            return f"Epoch 1 waits for {stage}. {advice}", False
        case "epoch-start":
            if found.lane and found.lane.name.startswith("shuffle"):
                advice = "Shuffle before the slow stages, or cache above the shuffle."
                return (
                    f"Every epoch starts with a stall of {cost}, while {stage} fills its buffer. {advice}",
                    True,
                )
            return f"Every epoch starts with a stall of {cost}, in {stage}. Cache below it, or repeat.", True
        case "slow-stage":
            return (
                f"The step waits for {stage}{_costliest(found.lane)}. {_next_step(timeline, found.lane)}",
                True,
            )
    if shares_cores(timeline) and now.wait_share >= 0.05:
        return "The input keeps up. It waits only for the cores that it shares with the step.", False
    return "The input keeps up, so only a quicker step would speed up training.", False


def _named(timeline: Timeline, lane: Lane | None) -> str:
    stage = next((stage for stage in timeline.stages if lane and stage.key in lane.stages), None)
    if lane is None or stage is None:
        return "the input"
    if stage.spot is None:
        return lane.name
    function = f"({stage.function})" if stage.function not in ("", "lambda") else ""
    return f"{stage.name}{function}{lane.name.removeprefix(stage.name)} at {stage.spot}"


def _costliest(lane: Lane | None) -> str:
    shares = op_shares(lane, 1) if lane else []
    return "".join(f", which spends {share:.0%} of its time in {op}" for op, share in shares if share >= 0.5)


def _next_step(timeline: Timeline, lane: Lane | None) -> str:
    stage = next((stage for stage in timeline.stages if lane and stage.key in lane.stages), None)
    cache = (
        ""
        if any(each.name == "cache" for each in timeline.stages) or (stage and stage.augments)
        else ", or cache below it"
    )
    if stage and lane and stage.parallelizable and lane.parallelism < 2:
        return f"Give it parallel calls{cache}."
    return f"Make it cheaper{cache}." + (
        "" if timeline.prefetched else " A prefetch would hide only the step's time."
    )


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
