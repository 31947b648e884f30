"""A preview that takes its cache from the one before shows what a preview from the start does."""

import dataclasses
import random

import numpy as np
import pytest
from PIL import Image

from support import photo_folder, stage, target
from tfdata_playground.engine.plain.ids import RECORD_BITS
from tfdata_playground.engine.plain.task import Task
from tfdata_playground.files.surveys import forget_surveys
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.views.build.probe import full_cache, preview
from tfdata_playground.views.build.request import PreviewStages

ABOVE = [
    "range(stop=40)",
    "range(stop=41)",
    "range(stop=40); map(expression='x * 2')",
    "range(stop=40); map(expression='x * 3')",
    "range(stop=40); shuffle(buffer_size=5, seed=1)",
    "range(stop=40); shuffle(buffer_size=5, seed=2)",
    "range(stop=60); filter(expression='x % 2 == 1')",
    "range(stop=60); batch(batch_size=2); unbatch",
]
BELOW = [
    "shuffle(buffer_size=50, seed=3)",
    "shuffle(buffer_size=4, seed=4)",
    "filter(expression='x % 4 == 2')",
    "map(expression='x + 1')",
    "take(count=7)",
    "skip(count=30)",
    "repeat(count=3)",
    "batch(batch_size=6)",
    "cache",
]


@pytest.fixture
def reports(monkeypatch):
    """Each preview is one that a page waits for. These are the results that it is sent early."""
    sent, start = [], Task.__init__

    def drawn(task, assignment, *rest):
        start(task, dataclasses.replace(assignment, is_drawn=True), *rest)

    monkeypatch.setattr(Task, "__init__", drawn)
    monkeypatch.setattr(Task, "report", lambda _, result=None, *__, **___: sent.append(result))
    monkeypatch.setattr(preview, "DRAWING_SECONDS", 0)
    monkeypatch.setattr(preview, "FOLLOW_SECONDS", 30)
    monkeypatch.setattr(preview, "FOLLOW_CPU_SECONDS", 30)
    monkeypatch.setattr(full_cache, "_latest", [])
    return sent


def shown(result):
    """A count of more elements than a row has room for is left out: the spec of a kept stage gives it."""
    rows = {
        key: (sample.elements, sample.followed, sample.dropped, sample.count == len(sample.elements))
        for key, sample in result.samples.items()
    }
    return repr((sorted(rows.items()), result.follow, result.check))


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 6))])
def test_no_edit_shows_what_is_left_from_an_earlier_chain(here, reports, seed):
    draw, reused, above, follow = random.Random(seed), 0, ABOVE[2], None
    for number in range(20):
        if number % 4 == 3:
            above, follow = draw.choice(ABOVE), draw.choice([None, None, 5 << RECORD_BITS])
        below = [BELOW[0]] if number % 4 == 0 else []
        chain = parse("; ".join([above, "cache", *below, *draw.sample(BELOW[:-2], 2), draw.choice(BELOW)]))
        before = list(full_cache._latest)
        warm = here.preview(chain, follow=follow)
        after = list(full_cache._latest)
        reused += bool(before and after and before[0] is after[0])
        full_cache._latest.clear()
        assert shown(warm) == shown(here.preview(chain, follow=follow)), chain
        full_cache._latest[:] = after
    assert reused


def test_a_photo_that_has_changed_is_read_again(here, reports, tmp_path):
    photo_folder(tmp_path, each=12)

    def first_photo(seed):
        steps = stage("folder", path=str(tmp_path)), "decode", "cache", stage("shuffle", seed=seed)
        return here.preview(straight(*steps)).samples["s2"].elements[0].examples[0].values[0].data

    assert first_photo(1) is first_photo(2)
    Image.new("RGB", (9, 9), "white").save(tmp_path / "ant" / "0.png")
    forget_surveys()
    assert np.all(first_photo(3) == 255)


@pytest.mark.slow
def test_a_slow_preview_gives_its_rows_before_it_checks_them(here, reports, monkeypatch):
    monkeypatch.setattr(preview, "QUICK_SECONDS", 0)
    final = here.preview(LANDING)
    request = PreviewStages(target(LANDING))
    early = [each for each in reports if each and request.lacks_only_a_check(each)]
    assert [(each.check, each.samples.keys()) for each in early] == [("not checked", final.samples.keys())]
    assert (final.check, request.lacks_only_a_check(final)) == ("same", False)
