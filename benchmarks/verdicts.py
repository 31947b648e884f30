"""The Timeline's claims on real runs: `python -m benchmarks.verdicts [CHAINS] [VISITS]`.

Chains with simulated costs are held against an event simulation. Then the first chain's page gets fresh visits.
"""

import contextlib
import importlib
import random
import re
import sys
from collections import Counter
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driver import chromium, serving
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.timeline.request import TimeRun

SLACK = 0.15
"""A real sleep and a real handover take a little longer than the simulation's."""


def against_simulation(chains: int) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    simulation, kinds = importlib.import_module("views.timeline.simulation"), Counter[str]()
    with contextlib.closing(Scheduler(warm=False)) as scheduler:
        for seed in range(chains):
            model = simulation.Model.drawn(random.Random(seed))
            job = scheduler.run(TimeRun(DocumentSubject.of(model.pipeline).target, step_ms=1000 * model.step))
            try:
                kinds[type(simulation.hold(model, job.result, SLACK)).__name__] += 1
            except AssertionError as error:
                kinds["false"] += 1
                print(model, error, flush=True)
    print(f"{chains} chains: {dict(kinds)}")


def visits(count: int) -> None:
    said = Counter[str]()
    with serving("tfdata_playground", "serve") as app, chromium() as browser:
        for _ in range(count):
            with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
                page = context.new_page()
                # Another length of run makes another request, so no visit gets an earlier one's result.
                page.goto(app.link(LANDING, "timeline", step="auto", seconds=1.5 + said.total() / 1000))
                expect(page.locator("p.cause")).not_to_contain_text("Finding", timeout=120_000)
                said[re.sub(r"[\d.]+ (m?s|of)", r"N \1", page.locator("p.cause").inner_text())] += 1
    for sentence, times in said.most_common():
        print(f"{times} visits: {sentence}")


if __name__ == "__main__":
    chain_count, visit_count = [*map(int, sys.argv[1:]), *(40, 20)[len(sys.argv) - 1 :]]
    against_simulation(chain_count)
    visits(visit_count)
