"""What keeping a script from the real files adds to its run: `python -m benchmarks.confinement`."""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.views.build.request import TakeElements

PAIRS = 15
SOURCE = """import numpy as np, tensorflow as tf
np.save("rows.npy", np.arange(100))
ds = tf.data.Dataset.from_tensor_slices(np.load("rows.npy")).batch(8)
"""


def seconds(scheduler: Scheduler, folder: Path, allow_writes: bool) -> float:
    """From asking for a new worker until what it wrote is gone."""
    script = Script(folder / "train.py", "ds", source=SOURCE, folder=folder, allow_writes=allow_writes)
    scheduler.forget(request := TakeElements(script))
    started = time.perf_counter()
    job = scheduler.run(request)
    elapsed = time.perf_counter() - started
    assert job.failure is None, job.failure
    assert (folder / "rows.npy").exists() == allow_writes
    (folder / "rows.npy").unlink(missing_ok=True)
    return elapsed


def main() -> None:
    print("| Files in the script's folder | With `--allow-writes` | Confined | Added |\n|---|---|---|---|")
    with contextlib.closing(Scheduler(warm=False)) as scheduler:
        for count in (0, 100_000):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                for number in range(count):
                    (folder / f"{number}.txt").write_text("data")
                seconds(scheduler, folder, False)
                pairs = [[seconds(scheduler, folder, free) for free in (True, False)] for _ in range(PAIRS)]
            free, confined = (1000 * statistics.median(column) for column in zip(*pairs, strict=True))
            print(f"| {count:,} | {free:.0f} ms | {confined:.0f} ms | {confined - free:.0f} ms |")


if __name__ == "__main__":
    main()
