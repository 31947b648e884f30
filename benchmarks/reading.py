"""Reading pasted code, and writing a chain as code: `python -m benchmarks.reading`."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tfdata_playground.chain_code.reading import read
from tfdata_playground.chain_code.writing import write

SNIPPETS = Path(__file__).resolve().parents[1] / "tests/chain_code/snippets.txt"


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


if __name__ == "__main__":
    codes = [part.partition("\n")[2] for part in SNIPPETS.read_text().split("#### ")[1:]]
    first = [milliseconds(partial(read, code)) for code in codes]
    again = [milliseconds(partial(read, code)) for code in codes]
    written = [milliseconds(partial(write, read(code).pipeline)) for code in codes]
    for name, times in {"first reading": first, "reading again": again, "writing": written}.items():
        print(
            f"{name}, {len(times)} snippets: median {statistics.median(times):.1f} ms, slowest {max(times):.0f} ms"
        )
