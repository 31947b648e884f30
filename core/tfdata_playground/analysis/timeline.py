"""What a timed run adds up to."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground.results import Lane, Timeline

FINE, NOTABLE = 0.05, 0.10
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


def totals(timeline: Timeline) -> Totals:
    waits, steps = np.diff(timeline.timed.waits).ravel(), np.diff(timeline.timed.steps).ravel()
    running = np.ones(len(waits), bool)
    running[timeline.timed.epoch_starts] = False
    overall = float(1 - steps.sum() / timeline.timed.seconds)
    share = float(waits[running].sum() / (waits + steps)[running].sum()) if running.any() else overall
    busiest = max(timeline.lanes, key=lambda lane: lane.busy, default=None)
    return Totals(
        wait_share=share,
        wait_share_with_startup=overall,
        startup_seconds=float(waits[~running].sum()),
        batches_per_second=len(steps) / timeline.timed.seconds,
        examples_per_second=timeline.timed.examples / timeline.timed.seconds,
        bottleneck=busiest if share >= FINE or (busiest and busiest.busy > steps.sum()) else None,
    )


def tracing_slowdown(timeline: Timeline) -> float:
    """How much longer a step took with the profiler on. One pair of runs, so it holds their noise too."""
    timed, traced = (run.seconds / len(run.steps) for run in (timeline.timed, timeline.traced))
    return traced / timed - 1


def verdict(timeline: Timeline) -> tuple[str, bool]:
    """What happened, and whether it is a cause for concern."""
    found = totals(timeline)
    who = "the simulated step" if timeline.step_simulated else f"the {timeline.device.split(':')[0]}"
    sentence = f"Once running, {who} waited for input {found.wait_share:.0%} of the time"
    if found.wait_share < FINE:
        return f"{sentence}: the pipeline keeps up.", False
    busiest = f" The busiest stage is {found.bottleneck.name}." if found.bottleneck else ""
    return f"{sentence}.{busiest}", found.wait_share >= NOTABLE
