"""Claims on random chains, against plain TensorFlow: `python -m benchmarks.claims [CHAINS] [FIRST_SEED] [VIEW]`."""

import importlib
import os
import sys
import tempfile
import time
from pathlib import Path

from tfdata_playground.engine import internals
from tfdata_playground.jobs.worker.logs import without_cache_warnings
from tfdata_playground.jobs.worker.main import answer_here
from tfdata_playground.views import folders
from tfdata_playground.views.claims import CouldNotTell

SHARES = {"Build": 0.5, "Shuffle": 0.42, "Images": 0.04, "Orders": 0.04}
"""A survey runs up to six chains, and Images has three tabs."""


def main(chains: int = 2_000, first_seed: int = 1_000, only: str = "") -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    oracle = importlib.import_module("views.oracle")
    folders.load_probes()
    internals.build_datasets_directly()
    with tempfile.TemporaryDirectory() as folder, without_cache_warnings():
        for view, share in ({only: 1.0} if only else SHARES).items():
            started, count, false, untold, claims = time.perf_counter(), round(chains * share), 0, 0, 0
            for seed in range(first_seed, first_seed + count):
                try:
                    made = oracle.hold(view, seed, answer_here, Path(folder))
                except AssertionError as error:
                    false += 1
                    print(error, *error.__notes__, flush=True)
                    continue
                claims += len(made)
                untold += any(isinstance(claim, CouldNotTell) for claim in made)
            print(
                f"{view}: {count} chains, {claims} claims, {false} false; could not tell for {untold} chains; "
                f"{time.perf_counter() - started:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    main(*(int(each) if each.isdecimal() else each for each in sys.argv[1:]))  # type: ignore[arg-type]
