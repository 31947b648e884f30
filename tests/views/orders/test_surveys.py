"""Every order of a chain: the outcomes, what is inferred, the constraints and the repair."""

import itertools
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import stage
from tfdata_playground.access import ANYWHERE
from tfdata_playground.changes import Move, Place
from tfdata_playground.doctor.findings import NotChecked
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.new_cards import add_card
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.subject import DocumentSubject, ScriptSubject
from tfdata_playground.views.build.epoch import SurveyEpoch
from tfdata_playground.views.build.epoch_verdict import memory_verdict
from tfdata_playground.views.orders import verdict
from tfdata_playground.views.orders.constraints import best, constraints, unexplained
from tfdata_playground.views.orders.moves import keys_of, moved, moves_between
from tfdata_playground.views.orders.request import (
    ExamineOrder,
    Judged,
    Link,
    OrderSurvey,
    RepairOrder,
    SurveyOrders,
)

ROOMY = Limits(run_seconds=600)
TIMED = ("useless-cache", "misplaced-prefetch")
FIVE = """
    import time
    def decode(image, label):
        late = tf.numpy_function(lambda label: time.sleep(0.008) or label, [label], tf.int64, False)
        return image, tf.ensure_shape(late, label.shape)
    def augment(image, label):
        return tf.image.random_brightness(image, 0.01), label
    images = np.random.default_rng(0).random((48, 4, 4, 3), "float32")
    ds = tf.data.Dataset.from_tensor_slices((images, np.arange(48) % 4))
    ds = ds.map(decode)
    ds = ds.cache()
    ds = ds.shuffle(48)
    ds = ds.map(augment)
    ds = ds.batch(8)
"""


def answer(scheduler, subject, kind, ignore=(), **fields):
    job = scheduler.run(kind.about(subject, ROOMY, ignore, **fields))
    assert job.failure is None, job.failure
    return job.result


def pairs(survey):
    return {(survey.labels[each.first], survey.labels[each.then]) for each in constraints(survey)}


@pytest.mark.slow
def test_of_120_orders_ten_give_the_right_data_and_eight_of_those_waste_work(here, script):
    survey = answer(here.scheduler, ScriptSubject(script(FIVE)), SurveyOrders)
    assert Counter(each.outcome for each in survey.judged) == {"right": 2, "wasteful": 8, "wrong": 110}
    assert len({each.rules for each in survey.judged if each.outcome == "wrong"}) == 13
    assert pairs(survey) == {
        ("map(decode)", "cache"),
        ("cache", "shuffle"),
        ("cache", "map(augment)"),
        ("shuffle", "batch"),
        ("map(augment)", "batch"),
    }
    assert unexplained(survey, constraints(survey)) == 0


PHOTOS = [stage("sample", name="photos"), "decode", stage("resize", height=16, width=16)]
CROP = stage("random_crop", height=12, width=12)
NUMBERS = stage("range", stop=24)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chain", "named"),
    [
        (straight(*PHOTOS, "cache", "shuffle", CROP, stage("batch", batch_size=4)), ("s3", "s4", "s6", "s7")),
        (straight(NUMBERS, "cache", "shuffle", stage("repeat", count=2), "batch", "prefetch"), ()),
        (
            straight(
                NUMBERS,
                stage("map", expression="x * 2"),
                stage("filter", expression="x % 2 == 1"),
                "shuffle",
                "cache",
            ),
            (),
        ),
    ],
    ids=["photos", "repeat", "a filter that goes by a map"],
)
def test_what_is_inferred_is_what_running_every_order_gives(here, chain, named):
    inferred, run = (
        answer(here.scheduler, DocumentSubject.of(chain), SurveyOrders, TIMED, named=named, infer=infer)
        for infer in (True, False)
    )

    def verdicts(survey):
        return [(each.stages, each.outcome, each.rules, each.failing, each.differs) for each in survey.judged]

    assert verdicts(inferred) == verdicts(run)
    assert all(each.ran for each in run.judged)
    assert len({each.outcome for each in run.judged}) > 1
    assert inferred.total == len(inferred.judged)


def test_the_landing_chain_is_right_and_most_of_its_orders_need_no_run(scheduler):
    survey = answer(scheduler, DocumentSubject.of(LANDING), SurveyOrders)
    assert [survey.labels[key] for key in survey.chosen] == [
        "resize",
        "cache",
        "shuffle",
        "random_crop",
        "batch",
    ]
    assert (survey.judged[0].outcome, survey.judged[0].rules) == ("right", ())
    assert Counter(each.outcome for each in survey.judged)["fails"] == 80
    assert sum(each.ran for each in survey.judged) <= 20


def test_the_landing_chain_has_no_finding_at_all(engine):
    assert engine.diagnose(LANDING).findings == []


def test_a_shuffle_that_crosses_the_split_leaks(scheduler):
    chain = edits.add(straight(stage("range", stop=60), "shuffle", "batch"), "split", "s1")
    crossed = DocumentSubject.of(chain).changed((Move("s2", Place("s1")),))
    repair = answer(scheduler, crossed, RepairOrder)
    assert (repair.cleared, repair.left) == (("split-leak",), ())
    assert (
        crossed.changed(moves_between(keys_of(repair.chain), repair.stages, repair.chain)).pipeline == chain
    )


@pytest.mark.parametrize(
    ("order", "moves", "cleared"),
    [
        (["shuffle", CROP, "cache", "batch"], 1, {"frozen-augmentation", "frozen-order"}),
        (["batch", CROP, "shuffle", "cache"], 2, None),
        (["cache", "shuffle", CROP, "batch"], 0, set()),
    ],
)
def test_a_repair_takes_the_fewest_moves_and_leaves_no_finding(scheduler, engine, order, moves, cleared):
    subject = DocumentSubject.of(straight(*PHOTOS, *order))
    repair = answer(scheduler, subject, RepairOrder, TIMED)
    made = moves_between(keys_of(repair.chain), repair.stages, repair.chain)
    assert (len(made), repair.left) == (moves, ())
    assert cleared is None or set(repair.cleared) == cleared
    assert engine.diagnose(subject.changed(made).pipeline, notes=False).findings == []


def test_a_finding_that_no_move_clears_is_left_and_said_to_be(scheduler):
    once = stage("shuffle", buffer_size=12, reshuffle_each_iteration=False)
    repair = answer(scheduler, DocumentSubject.of(straight(*PHOTOS, once, CROP, "cache")), RepairOrder, TIMED)
    assert (repair.cleared, repair.left) == (("frozen-augmentation",), ("frozen-order",))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("ds.take(8)", "otherwise it gives another amount of data"),
        ("ds.map(lambda row: row / tf.reduce_sum(row))", "otherwise it gives other values"),
    ],
)
def test_an_order_that_no_rule_faults_but_that_changes_the_data_is_said_to(scheduler, script, line, reason):
    source = script(f"ds = tf.data.Dataset.from_tensor_slices(np.random.rand(40, 3))\nds = {line}.batch(4)")
    survey = answer(scheduler, ScriptSubject(source), SurveyOrders)
    assert (
        verdict.tally(survey).sentence()
        == "2 of 2 orders are right, but 1 of those gives other data than the order given."
    )
    assert [verdict.reason(survey, each) for each in constraints(survey)] == [reason]


def test_a_picked_order_has_its_evidence_its_time_and_its_memory(scheduler):
    subject = DocumentSubject.of(
        straight(stage("range", stop=40), "cache", stage("shuffle", buffer_size=10), "batch")
    )
    examined = answer(scheduler, subject, ExamineOrder, stages=("s1", "s3", "s2", "s4"))
    assert [finding.evidence[:18] for finding in examined.findings] == ["40 of 40 positions"]
    assert examined.second_epoch > 0
    picked = subject.changed((Move("s2", Place("s3")),))
    on_build = memory_verdict(scheduler.run(SurveyEpoch(picked.target)).result.memory, None).total
    assert examined.buffer_bytes == on_build > (40 + 10) * 8


def test_the_command_names_a_scripts_stages_by_line_and_refuses_others(command, script):
    path = script("ds = tf.data.Dataset.range(40)\nds = ds.cache()\nds = ds.shuffle(40).batch(4)").path
    code, out, _ = command("orders", f"{path}:ds", "--stages", "4,5:shuffle", "--json")
    assert code == 0
    assert [(each["stages"], each["outcome"], each["rules"]) for each in json.loads(out)["orders"]] == [
        (["4", "5:shuffle"], "right", []),
        (["5:shuffle", "4"], "wrong", ["frozen-order"]),
    ]
    assert "1 of 6 orders is right." in command("orders", f"{path}:ds", "--stages", "4,5")[1]
    for stages, cause in [
        ("3,4", "'3' is no stage that can move. These are: 4 (cache)"),
        ("4", "two stages or more"),
    ]:
        code, out, error = command("orders", f"{path}:ds", "--stages", stages)
        assert (code, out, cause in error) == (2, "", True), error


def test_more_than_six_stages_are_refused(command, tmp_path):
    (path := tmp_path / "chain.json").write_text(straight("range", *["map"] * 7).to_json())
    code, _, error = command("orders", path, "--stages", "map")
    assert (code, "most 6 stages" in error) == (2, True)


def test_an_order_that_was_not_fully_checked_is_not_simply_called_right():
    chain = tuple(Link(key, key, key, key, True) for key in "ab")
    unsure = Judged(("a", "b"), "right", not_checked=(NotChecked("frozen-order", "no time"),))
    survey = OrderSurvey(chain, ("a", "b"), (unsure, Judged(("b", "a"), "fails")))
    assert verdict.tally(survey).sentence() == "1 of 2 orders is right, but 1 of those was not fully checked."
    assert "(frozen-order): no time." in " ".join(verdict.method(survey))


def test_each_rule_has_a_short_summary():
    assert [rule.id for rule in RULES.values() if not 0 < len(rule.summary) <= 46] == []


@given(st.permutations("bcdef"))
def test_the_moves_between_two_orders_lead_there_and_are_the_fewest(wanted):
    now, wanted = tuple("abcdef"), ("a", *wanted)
    moves = moves_between(now, wanted, [Link(key, key, key, key, key != "a") for key in now])
    reached = now
    for move in moves:
        others = [key for key in reached if key != move.stage]
        reached = moved(reached, move.stage, others.index(move.to.stage) + 1)
    assert reached == wanted
    nearer = {now}
    for _ in moves[1:]:
        nearer |= {
            moved(each, key, place) for each, key, place in itertools.product(nearer, now[1:], range(1, 6))
        }
    assert not moves or wanted not in nearer


def test_an_amount_is_counted_where_tensorflow_does_not_know_it(scheduler):
    chain = parse("range(stop=12); filter(expression='sum(x) >= 0'); batch(batch_size=4); take(count=2)")
    survey = answer(scheduler, DocumentSubject.of(chain), SurveyOrders)
    same = [verdict.order(survey, each) for each in survey.judged if not each.other_amount]
    assert same == ["filter → batch → take", "batch → filter → take", "batch → take → filter"]


def test_of_the_right_orders_the_usual_one_is_shown_first(scheduler, script):
    source = script(
        "ds = tf.data.Dataset.range(40)\nds = ds.prefetch(2)\nds = ds.batch(4)\nds = ds.shuffle(40)"
    )
    survey = answer(scheduler, ScriptSubject(source), SurveyOrders)
    assert verdict.order(survey, best(survey)[0]) == "shuffle → batch → prefetch"
    assert verdict.groups(survey)[0][1][0] == best(survey)[0]


@pytest.mark.slow
def test_the_first_chains_shuffle_goes_back_below_its_split_and_cache_in_one_move(scheduler):
    split = add_card(LANDING, "split", "s9", ANYWHERE)
    subject = DocumentSubject.of(split).changed((Move("s5", Place("s1")),))
    repair = answer(scheduler, subject, RepairOrder)
    assert (set(repair.cleared), repair.left) == ({"split-leak", "frozen-order"}, ())
    assert len(moves_between(keys_of(repair.chain), repair.stages, repair.chain)) == 1


@pytest.mark.slow
def test_nan_counts_against_an_order_only_where_a_stage_makes_it(here, script):
    body = """
        values = np.linspace(1, 2, 600, dtype="float32")
        values[411] = {}
        ds = tf.data.Dataset.from_tensor_slices(values)
        ds = ds.map(lambda x: x + 2)
        ds = ds.map(lambda x: tf.math.log(x))
    """
    finite, stored = (
        answer(here.scheduler, ScriptSubject(script(body.format(value))), SurveyOrders)
        for value in ("0", "np.nan")
    )
    assert ["not-finite" in each.rules for each in finite.judged] == [False, True]
    assert "not-finite" not in stored.judged[0].rules


@pytest.mark.slow
def test_shuffled_windows_of_the_validation_data_do_not_count_against_an_order(command, tmp_path):
    (tmp_path / "train.py").write_text("""
import keras, numpy as np, tensorflow as tf
def windowed(series):
    ds = tf.data.Dataset.from_tensor_slices(series)
    ds = ds.shuffle(200)
    ds = ds.window(5, shift=1, drop_remainder=True)
    ds = ds.flat_map(lambda window: window.batch(5))
    return ds.map(lambda window: (window[:-1], window[-1])).batch(8)
model = keras.Sequential([keras.layers.Dense(1)])
model.compile("sgd", "mse")
model.fit(windowed(np.random.rand(200)), validation_data=windowed(np.random.rand(60)))
""")
    orders = json.loads(command("orders", tmp_path / "train.py", "--stages", "5,6,7", "--json")[1])["orders"]
    assert orders[0]["rules"] == ["shuffle-before-window"]
    assert [each["outcome"] for each in orders].count("right") == 2  # on either side of flat_map
