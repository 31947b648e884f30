"""The Doctor and chains that are built in the app."""

import pytest

from support import loud, stage
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.changes import applied
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import PRESETS

FAULTS = {
    "Photos: shuffle paths, then cache": "frozen-order",
    "Photos: augment, then cache": "frozen-augmentation",
    "Photos: a split that leaks": "split-leak",
    "Photos: brightness leaves the range": "value-range",
}
MASKS = straight("images_with_masks", "decode", stage("resize", height=40, width=40, mask_method="bilinear"))
FILES = edits.add(straight("list_files", stage("batch", batch_size=8)), "split", "s1")


@pytest.mark.parametrize(
    ("pipeline", "rule"),
    [
        *((PRESETS[name], rule) for name, rule in FAULTS.items()),
        (MASKS, "mask-interpolation"),
        (FILES, "split-leak"),
    ],
    ids=[*FAULTS, "masks", "files"],
)
def test_one_click_repairs_a_chain(engine, pipeline, rule):
    finding = next(
        finding for finding in engine.diagnose(pipeline, notes=False).findings if finding.rule == rule
    )
    assert finding.stage in [node.id for node in pipeline.nodes]
    assert finding.fix.verified
    assert rule not in loud(engine.diagnose(applied(pipeline, finding.fix.changes), notes=False))


@pytest.mark.parametrize(
    "name",
    [
        "Photos: the right order",
        "Photos: with masks",
        "Numbers: interleave",
    ],
)
def test_a_correct_chain_gets_silence(engine, name):
    diagnosis = engine.diagnose(PRESETS[name], notes=False)
    assert (loud(diagnosis), diagnosis.not_checked) == (set(), [])
