"""Build's rows in epoch 2."""

from support import stage
from tfdata_playground.pipeline.document import straight
from tfdata_playground.views.build import verdict

PHOTOS = [stage("sample", name="photos"), "decode", stage("resize", height=16, width=16)]
CROP = stage("random_crop", height=4, width=4)


def rows(engine, *stages):
    preview = engine.preview(straight(*stages), epoch=2)
    assert (preview.epoch, preview.no_second_epoch) == (2, "")
    return {each.name: preview.samples[each.key] for each in preview.stages}


def stamps(sample):
    return [example.repeated for element in sample.elements for example in element.examples]


def test_a_cache_below_chance_skips_it_and_repeats_the_pictures_and_the_order(engine):
    found = rows(engine, *PHOTOS, "shuffle", CROP, "cache", "batch")
    assert [name for name, sample in found.items() if not sample.skipped] == ["cache", "batch"]
    assert (set(stamps(found["batch"])), found["batch"].same_order) == ({True}, True)
    assert found["decode"].elements


def test_a_cache_above_chance_skips_only_the_loading_and_nothing_is_stamped(engine):
    found = rows(engine, *PHOTOS, "cache", "shuffle", CROP, "batch")
    assert [name for name, sample in found.items() if sample.skipped] == ["sample", "decode", "resize"]
    assert not any(stamps(found["cache"]) + stamps(found["batch"]))
    assert not any(sample.same_order for sample in found.values())


def test_an_endless_chain_says_that_it_shows_epoch_1(engine):
    preview = engine.preview(straight("range", stage("repeat", count=None)), epoch=2)
    assert (preview.epoch, "endless" in preview.no_second_epoch) == (1, True)


def test_the_numbers_on_pictures_are_explained_only_where_there_are_pictures(engine):
    photos, numbers = straight("sample", "decode"), straight(stage("range", stop=3))
    said = [" ".join(verdict.method(engine.preview(chain))) for chain in (photos, numbers)]
    assert ["on a picture" in each for each in said] == [True, False]
