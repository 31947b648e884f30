"""What a timed run adds up to."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground.analysis.events import PYTHON_OPS
from tfdata_playground.analysis.lanes import covered
from tfdata_playground.results.timings import Lane, Run, Timeline

FINE, SEVERE = 0.05, 0.20
"""Shares of the time spent waiting for input."""


@dataclass(frozen=True)
class Totals:
    wait_share: float
    """Once running. Each epoch's first wait is start-up, which no prefetch can hide."""
    wait_share_with_startup: float
    startup_seconds: float
    batches_per_second: float
    examples_per_second: float
    """Both rates are over the whole run, as a stopwatch would give them."""
    bottleneck: Lane | None


@dataclass(frozen=True)
class EpochTime:
    startup_seconds: float
    """The first wait: building the iterator and filling buffers."""
    seconds_per_batch: float
    wait_share: float
    """Both once running."""
    steps: int


def epochs(run: Run) -> list[EpochTime]:
    found = []
    for waits, steps in zip(
        *(np.split(np.diff(spans).ravel(), run.epoch_starts[1:]) for spans in (run.waits, run.steps)),
        strict=True,
    ):
        running = slice(1 if len(waits) > 1 else 0, None)
        period = float((waits + steps)[running].mean())
        found.append(EpochTime(float(waits[0]), period, float(waits[running].mean()) / period, len(waits)))
    return found


def limiting_lane(timeline: Timeline) -> Lane | None:
    """The stage that is at work for most of the time. Of several that nearly always are, the one with most work.

    If later epochs wait too, it is theirs that counts: a cache may have taken the first epoch's away.
    """
    run = timeline.traced
    later = len(run.epoch_starts) > 1 and epochs(timeline.timed)[-1].wait_share >= FINE
    since = float(run.waits[run.epoch_starts[-1], 0]) if later and timeline.lanes_end is None else 0
    spans = [(lane, own) for lane in timeline.lanes if len(own := lane.spans[lane.spans[:, 0] >= since])]
    loads = [(lane, covered(own), float(np.diff(own).sum())) for lane, own in spans]
    busiest = max((busy for _, busy, _ in loads), default=0)
    crowded = (
        run.cpu_seconds > 0.8 * timeline.cores * run.seconds
    )  # then the cores are the limit, for all alike
    rivals = [
        (work / (1 if crowded else max(1, min(lane.parallelism, timeline.threads))), lane)
        for lane, busy, work in loads
        if busy >= 0.8 * busiest
    ]
    return max(rivals, key=lambda rival: rival[0])[1] if rivals else None


def totals(timeline: Timeline) -> Totals:
    waits, steps = np.diff(timeline.timed.waits).ravel(), np.diff(timeline.timed.steps).ravel()
    running = np.ones(len(waits), bool)
    running[timeline.timed.epoch_starts] = False
    overall = float(1 - steps.sum() / timeline.timed.seconds)
    share = float(waits[running].sum() / (waits + steps)[running].sum()) if running.any() else overall
    busiest = limiting_lane(timeline)
    return Totals(
        wait_share=share,
        wait_share_with_startup=overall,
        startup_seconds=float(waits[~running].sum()),
        batches_per_second=len(steps) / timeline.timed.seconds,
        examples_per_second=timeline.timed.examples / timeline.timed.seconds,
        bottleneck=busiest if share >= FINE or (busiest and busiest.busy > steps.sum()) else None,
    )


def tracing_slowdown(timeline: Timeline) -> float:
    """How much longer the same steps took with the profiler on. One pair of runs, so it holds their noise too."""
    last = min(len(timeline.timed.steps), len(timeline.traced.steps)) - 1
    timed, traced = (
        run.steps[last, 1] - (run.steps[0, 1] if last else 0) for run in (timeline.timed, timeline.traced)
    )
    return float(traced / timed - 1)


def input_bound(timeline: Timeline) -> bool:
    """A step that computes on the CPU makes even a fast, prefetched input wait for a core now and then."""
    share, alone = totals(timeline).wait_share, timeline.alone
    fast = len(alone.input_gaps) > 0 and alone.input_gaps.mean() < alone.step_seconds / 2
    prefetched = any(lane.buffer for lane in timeline.lanes[-1:]) or "added a prefetch" in timeline.rewrites
    crowded = fast and prefetched and timeline.device.startswith("CPU") and not timeline.step_simulated
    return share >= (SEVERE if crowded else FINE)


def verdict(timeline: Timeline) -> tuple[str, bool]:
    """What happened, and whether it is a cause for concern."""
    found = totals(timeline)
    who = "the simulated step" if timeline.step_simulated else f"the {timeline.device.split(':')[0]}"
    waited = f"once running, {who} waited for input {found.wait_share:.0%} of the time."
    if found.wait_share < FINE:
        return f"Model-bound: {waited} The pipeline keeps up.", False
    if not input_bound(timeline):
        return (
            f"Model-bound, though {waited} The input alone is far faster than the step, but shares its cores.",
            False,
        )
    sentence = f"{'Severely input' if found.wait_share >= SEVERE else 'Input'}-bound: {waited}"
    if lane := found.bottleneck:
        ops = op_shares(lane)[:1]
        sentence += (
            f" The limit is {lane.name}{''.join(f', {share:.0%} of it in {op}' for op, share in ops)}."
        )
    later = epochs(timeline.timed)[1:]
    if later and later[-1].wait_share < FINE:
        return f"{sentence} That is epoch 1 only: later ones wait {later[-1].wait_share:.0%}.", False
    return sentence, True


def op_shares(lane: Lane, most: int = 3) -> list[tuple[str, float]]:
    """The costliest types of op in a stage, with their shares of its ops' time."""
    total = sum(seconds for _, seconds in lane.ops)
    names = dict.fromkeys(PYTHON_OPS, "Python")
    return [
        (names.get(op, op), seconds / total) for op, seconds in lane.ops[:most] if seconds >= 0.02 * total > 0
    ]


def three_timings(timeline: Timeline) -> dict[str, float]:
    """Seconds for each batch, once running, in the last epoch that was reached."""
    gaps = timeline.alone.input_gaps
    return {
        **({"input alone": float(gaps.mean())} if len(gaps) else {}),
        "step alone": timeline.alone.step_seconds,
        "together": epochs(timeline.timed)[-1].seconds_per_batch,
    }
