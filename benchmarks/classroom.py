"""A shared server under load: `python -m benchmarks.classroom [load] [memory]`."""

import itertools
import random
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.edits import NUMBERS, total_pss
from tests.browser.driver import App, serving
from tests.browser.protocol import visiting
from tfdata_playground.engine.plain.polling import every
from tfdata_playground.pipeline import notation
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.presets import LANDING

SECONDS, INTERVAL, EDITS = 300, 10, 2_000
CLASS = [("numbers", NUMBERS, "")] * 16 + [("numbers", NUMBERS, "shuffle")] * 8
CLASS += [("photos", LANDING, "")] * 3 + [("photos", LANDING, "images")] * 2
HOSTILE = [
    "range(stop=@)\nrepeat(count=None)\nskip(count=2000000000)",
    "range(stop=1000000000000@)\nfilter(expression='x < 0')",
    "range(stop=@)\nrepeat(count=None)\nfilter(expression='x < 0')",
    "range(stop=@)\nshuffle(buffer_size=1000000000)",
    "range(stop=@)\nmap(expression='fill(900000000, x)')",
    "range(stop=@)" + "\nmap(expression='x + @')" * 199,
    "sample\ndecode\nresize(height=16000, width=@00)\nbatch(batch_size=64)",
]
"""A new number takes the place of @ each time."""


def shuffle_of(pipeline: Pipeline) -> str:
    return next(node.id for node in pipeline.nodes if node.kind == "shuffle")


def learner(app: App, number: int, start: float) -> tuple[list[float], list[str]]:
    """Each edit sets a seed that nobody has used, so no result comes from the cache."""
    _, pipeline, page = CLASS[number]
    times, errors, first = [], list[str](), start + random.Random(number).uniform(0, INTERVAL)
    with visiting(app.url, page) as visitor:
        visitor.open(pipeline)
        before = visitor.settled()
        for edit in range(SECONDS // INTERVAL):
            list(visitor.runs(first + edit * INTERVAL - time.monotonic()))
            started = time.monotonic()
            visitor.set(shuffle_of(pipeline), "shuffle", "seed", seed := 1_000 * (number + 1) + edit)
            drawn = visitor.settled()
            times.append(time.monotonic() - started)
            shown = any(card["params"].get("seed") == str(seed) for card in drawn.cards)
            errors += drawn.errors + ["nothing new was drawn"] * (
                not shown or drawn.pictures == before.pictures
            )
            before = drawn
    return times, errors


def troublemaker(app: App, start: float) -> Counter[str]:
    answers = Counter[str]()
    with visiting(app.url) as visitor:
        for edit, text in zip(range(SECONDS // INTERVAL), itertools.cycle(HOSTILE)):
            list(visitor.runs(start + edit * INTERVAL - time.monotonic()))
            visitor.open(notation.parse(text.replace("@", str(20 + edit))))
            errors = visitor.settled().errors
            answers[
                next(
                    (kind for kind in ("time limit", "memory", "endless", "crashed") if kind in str(errors)),
                    "other",
                )
            ] += 1
    return answers


def load(app: App) -> None:
    start, memory = time.monotonic() + 15, [0]
    with ThreadPoolExecutor(len(CLASS) + 1) as pool, every(2, lambda: memory.append(total_pss(app))):
        hostile = pool.submit(troublemaker, app, start)
        results = list(pool.map(lambda number: learner(app, number, start), range(len(CLASS))))
    for kind in ("numbers", "photos"):
        times = sorted(
            t for (name, *_), (each, _) in zip(CLASS, results, strict=True) if name == kind for t in each
        )
        print(
            f"{kind}: {len(times)} edits, median {statistics.median(times):.2f} s, "
            f"95% within {times[int(0.95 * len(times))]:.2f} s, slowest {times[-1]:.2f} s"
        )
    print(f"errors for the others: {Counter(error for _, errors in results for error in errors) or 0}")
    print(f"the troublemaker's answers: {dict(hostile.result())}; peak memory {max(memory) / 1e9:.2f} GB PSS")


def memory(app: App) -> None:
    """Every other edit changes a function, which TensorFlow then has to trace."""
    with visiting(app.url) as visitor:
        visitor.open(NUMBERS)
        visitor.settled()
        for edit in range(1, EDITS + 1):
            if edit % 2:
                visitor.set(shuffle_of(NUMBERS), "shuffle", "seed", edit)
            else:
                visitor.set(NUMBERS.nodes[1].id, "map", "expression", f"x * x + {edit}")
            assert not visitor.settled().errors
            if edit % 200 == 0:
                print(f"after {edit:,} edits: {total_pss(app) / 1e9:.3f} GB PSS", flush=True)


if __name__ == "__main__":
    for benchmark in (load, memory):
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            with serving("tfdata_playground", "serve", "--shared") as running:
                with visiting(running.url) as first:
                    first.open(LANDING)
                    first.settled()
                benchmark(running)
