"""Random actions over every page, in two tabs, on a slow line and with workers that stall.

For a longer run: WANDER_SEEDS=0:30 WANDER_ACTIONS=100 pytest -m slow tests/browser/test_wandering.py
"""

import os
import random

import pytest

from browser.delays import results_delayed
from browser.wandering import NUMBERS, PHOTOS, SCRIPT, Tab

SEEDS = range(*map(int, os.environ.get("WANDER_SEEDS", "0:1").split(":")))
ACTIONS = int(os.environ.get("WANDER_ACTIONS", "40"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_look_changes_nothing_and_an_edit_only_what_it_says(app, page, data_root, seed):
    draws, done = random.Random(seed), []
    (script := data_root / "wander.py").write_text(SCRIPT)
    starts = [(NUMBERS, str(script)), (PHOTOS, NUMBERS), (str(script), PHOTOS)][seed % 3]
    second = page.context.new_page()
    second.set_default_timeout(60_000)
    tabs = [Tab(each, app, draws, start) for each, start in zip((page, second), starts, strict=True)]
    tab = tabs[0]
    with results_delayed(app, seed):
        for _ in range(ACTIONS):
            if draws.random() < 0.1:
                tab = tabs[1 - tabs.index(tab)]
            try:
                done.append(f"{tabs.index(tab)}:{tab.act()}")
                if draws.random() < 0.5:
                    tab.check()
            except Exception as error:
                error.add_note(f"After {' '.join(done)}")
                raise
        for tab in tabs:
            tab.check()
    captions = [caption for tab in tabs for caption in tab.slides]
    page.wait_for_function(
        "captions => captions.every(each => localStorage['tfdata-playground demo'].includes(each))",
        arg=captions,
    )
