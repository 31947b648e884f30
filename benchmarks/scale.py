"""An edit's cost with ten times the stages or the elements, and on the pages of long jobs.

python -m benchmarks.scale
"""

import statistics
import time

from benchmarks.classroom import shuffle_of
from benchmarks.edits import NUMBERS
from tests.browser.driver import App, serving
from tests.browser.protocol import visiting
from tfdata_playground.changes import Scalar
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.presets import LANDING

EDITS = 5


def numbers(functions: int, elements: int) -> Pipeline:
    middle: list[tuple[str, dict[str, Scalar]]] = [
        ("map", {"expression": f"x + {n}"}) if n % 2 else ("filter", {"expression": f"x >= -{n}"})
        for n in range(functions)
    ]
    return straight(
        ("range", {"stop": elements}), *middle, ("shuffle", {"buffer_size": elements // 2}), "batch"
    )


def median_edit(app: App, pipeline: Pipeline, page: str, tab: str = "") -> float:
    """To the last message of the page's run, without a browser's drawing."""
    times = []
    with visiting(app.url, page) as visitor:
        visitor.open(pipeline, tab)
        visitor.settled()
        for seed in range(1, EDITS + 1):
            started = time.perf_counter()
            visitor.set(shuffle_of(pipeline), "shuffle", "seed", seed)
            assert not visitor.settled().errors
            times.append(time.perf_counter() - started)
    return statistics.median(times)


if __name__ == "__main__":
    with serving("tfdata_playground", "serve") as running:
        for size in ((4, 200), (40, 200), (4, 2_000), (4, 20_000)):
            found = [
                f"{page or 'build'} {median_edit(running, numbers(*size), page) * 1000:.0f} ms"
                for page in ("", "shuffle", "doctor")
            ]
            print(f"{size[0]} maps and filters, {size[1]:,} elements: {', '.join(found)}", flush=True)
        for page, tab in (("doctor", ""), ("timeline", ""), ("tfrecord", "Write")):
            seconds = [median_edit(running, pipeline, page, tab) for pipeline in (NUMBERS, LANDING)]
            print(f"{page}: numbers {seconds[0]:.2f} s, photos {seconds[1]:.2f} s", flush=True)
