"""What each page's probe finds."""

import numpy as np
import pytest

from support import first_values, photo_folder, stage
from tfdata_playground.engine.plain.ids import RECORD_BITS
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.pipeline.program import generate
from tfdata_playground.views.build.epoch import SurveyEpoch
from tfdata_playground.views.build.epoch_verdict import held
from tfdata_playground.views.build.request import PreviewStages
from tfdata_playground.views.claims import headline
from tfdata_playground.views.images import comparing
from tfdata_playground.views.images.request import WatchPictures
from tfdata_playground.views.images.verdict import stages_verdict
from tfdata_playground.views.shuffle.film import film
from tfdata_playground.views.shuffle.request import WatchBuffer
from tfdata_playground.views.shuffle.verdict import mix, order_repeats

FROZEN = edits.move(LANDING, "s4", after="s6")
FOR_EVER = stage("repeat", count=None)


def repeated(pictures):
    return [comparing.repeats(pictures, i, epoch) for i in pictures.ids for epoch in (1, 2)]


def test_one_element_is_followed_through_a_shuffle_without_a_seed(engine):
    chain = straight("range", stage("shuffle", seed=None), stage("map", expression="x * 10"), "batch")
    samples = engine.preview(chain, follow=7 << RECORD_BITS).samples
    place = first_values(samples["s2"]).index(7)
    followed = [(sample.followed[0], sample.followed[1].values[0].data[0]) for sample in samples.values()]
    assert followed == [(7, 7), (place, 7), (place, 70), (place // 4, 70)]


def test_following_passes_between_an_element_and_its_records(engine):
    chain = PRESETS["Numbers: interleave"]
    for follow, values in [(1 << RECORD_BITS, [1, 10]), ((2 << RECORD_BITS) + 3, [2, 22])]:
        samples = engine.preview(chain, follow=follow).samples.values()
        assert [sample.followed[1].values[0].data[0] for sample in samples] == values


def test_the_stage_that_drops_the_followed_element_is_marked(engine):
    samples = engine.preview(
        straight(stage("range", stop=999), stage("filter", expression="x > 0"), "batch")
    ).samples
    assert [sample.dropped for sample in samples.values()] == [False, True, False]


def test_a_stage_shows_its_own_elements_whatever_comes_below(engine):
    samples = engine.preview(straight(stage("range", stop=3), FOR_EVER, stage("take", count=1))).samples
    assert [first_values(sample)[:4] for sample in samples.values()] == [[0, 1, 2], [0, 1, 2, 0], [0]]
    assert [sample.count for sample in samples.values()] == [3, None, 1]


def test_bytes_per_element_are_measured(engine):
    assert engine.preview(LANDING).samples["s3"].elements[0].nbytes == 192 * 192 * 3 * 4 + 4


def test_a_small_buffer_gives_batches_of_one_class(engine):
    full = engine.order(LANDING)
    weak = engine.order(edits.update(LANDING, "s5", buffer_size=2))
    assert all(sorted(epoch.positions) == list(range(144)) for epoch in full.epochs + weak.epochs)
    assert np.array_equal(full.epochs[0].labels, full.epochs[0].positions // 24)
    assert mix(full.epochs[0], True).classes_per_batch > 4
    assert mix(weak.epochs[0], True).one_class_batches >= 4
    assert mix(weak.epochs[0], True).classes_per_batch < 2
    by_size = [mix(epoch, True).classes_per_batch for epoch in full.by_buffer_size.values()]
    assert by_size == sorted(by_size)


def test_the_order_is_that_of_the_real_batches(engine):
    labels = engine.elements(edits.add(LANDING, "map", "s9", {"expression": "label"}))
    assert engine.order(LANDING).epochs[0].labels.tolist() == np.ravel(labels).tolist()


def test_a_cache_after_the_shuffle_or_no_reshuffle_repeats_the_order(engine):
    once = edits.update(LANDING, "s5", reshuffle_each_iteration=False)
    assert [order_repeats(engine.order(chain)) for chain in (LANDING, FROZEN, once)] == [False, True, True]


def test_a_label_made_by_a_map_is_found_and_a_filter_is_obeyed(engine):
    chain = straight(
        "range", stage("map", expression="(x, x // 4)"), stage("filter", expression="a % 2 == 1"), "batch"
    )
    epoch = engine.order(chain).epochs[0]
    assert (epoch.positions.tolist(), epoch.labels.tolist()) == ([1, 3, 5, 7, 9, 11], [0, 0, 1, 1, 2, 2])


def test_an_endless_order_is_cut_into_passes_and_a_long_one_is_named_a_sample(engine):
    endless = engine.order(straight("range", "shuffle", FOR_EVER, "batch"))
    assert [sorted(epoch.positions) for epoch in endless.epochs] == [list(range(12))] * 3
    long = engine.order(straight(stage("range", stop=10**12), "shuffle"))
    assert (long.truncated, len(long.epochs)) == (True, 1)


@pytest.mark.parametrize("tail", [[], ["repeat"]])
def test_a_cache_after_the_augmentation_freezes_it(engine, tail):
    def with_tail(chain):
        return edits.add(chain, "repeat", "s7", {"count": None}) if tail else chain

    assert repeated(engine.pictures(with_tail(LANDING))) == [None] * 8
    assert repeated(engine.pictures(with_tail(FROZEN))) == [0] * 8


def test_a_seeded_augmentation_is_repeatable(engine):
    first, second = (
        {key: shot.value.data.tobytes() for key, shot in engine.pictures(LANDING).seen.items()}
        for _ in range(2)
    )
    assert first == second


def test_values_out_of_range_are_reported_until_they_are_clipped(engine):
    def verdict(chain):
        ranges = {key: flow.image_range for key, flow in generate(chain).flows.items()}
        return headline(stages_verdict(engine.pictures(chain), ranges, True, False))

    bright = PRESETS["Photos: brightness leaves the range"]
    assert "outside 0 to 1" in verdict(bright).text
    assert verdict(edits.add(bright, "clip", "s5")).tone == "plain"


def test_a_large_set_is_sampled_from_what_reaches_the_end(engine):
    chain = straight(
        stage("sample", name="fashion"),
        stage("skip", count=1500),
        stage("random_crop", height=20, width=20),
        "cache",
        stage("batch", batch_size=50, drop_remainder=True),
    )
    pictures = engine.pictures(chain)
    assert (pictures.sampled, pictures.total) == (True, 1500)
    assert [pictures.seen["s5", 2, i].label for i in pictures.ids] == [5, 6, 8, 9]
    assert repeated(pictures) == [0] * 8


def test_a_slow_chain_falls_back_to_a_sample_and_says_what_it_left_out(engine):
    pictures = engine.job(WatchPictures, FROZEN, time_budget=0).result
    assert (pictures.sampled, repeated(pictures)) == (True, [0] * 8)
    preview = engine.job(PreviewStages, LANDING, time_budget=0).result
    assert (preview.check, preview.check_note) == ("not checked", "a second run would be slow")


def test_the_order_of_a_folder_needs_no_decoding(engine, tmp_path):
    (photo_folder(tmp_path) / "ant" / "0.png").write_bytes(b"broken")
    order = engine.order(straight(stage("folder", path=str(tmp_path)), "decode", "shuffle"))
    assert sorted(order.epochs[0].labels) == [0] * 4 + [1] * 4


@pytest.mark.parametrize(("count", "truncated"), [(49_999, False), (50_000, False), (50_001, True)])
def test_an_order_is_a_sample_only_beyond_its_limit(engine, count, truncated):
    assert engine.order(straight(stage("range", stop=count)), epochs=1).truncated == truncated


def test_a_shuffle_of_an_unknown_cardinality_holds_everything(here, script):
    source = script("""
        kept = tf.data.Dataset.range(100).filter(lambda n: n % 2 == 0)
        ds = kept.shuffle(kept.cardinality(), seed=1).batch(5)
    """)
    assert here.order(source).buffered_share == 1
    (buffer,) = here.job(SurveyEpoch, source).result.memory.buffers
    assert held(buffer, 100)[0] == 50
    assert len(film(here.job(WatchBuffer, source).result).draws) == 50


def test_a_row_keeps_its_chosen_form_in_epoch_2(engine):
    chain = straight("range", stage("map", expression="float(range(40))"))
    preview = engine.preview(chain, epoch=2, forms=(("s2", "sound"),))
    assert (preview.epoch, preview.samples["s2"].elements[0].examples[0].values[0].form) == (2, "sound")


@pytest.mark.parametrize(("count", "counted"), [(100, True), (101, False)])
def test_a_source_is_counted_whole_up_to_the_limit(here, script, tmp_path, monkeypatch, count, counted):
    monkeypatch.setattr("tfdata_playground.views.build.probe.buffers.MOST_COUNTED", 100)
    (lines := tmp_path / "lines.txt").write_text("line\n" * count)
    source = script(f"ds = tf.data.TextLineDataset({str(lines)!r}).cache()")
    memory = here.job(SurveyEpoch, source).result.memory
    assert (memory.examples, memory.counted) == (100, counted)
