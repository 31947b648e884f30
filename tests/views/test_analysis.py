"""Analysis and figures, on plain results made by hand."""

import itertools
import re

import numpy as np
import plotly.graph_objects as go
import pytest

from tfdata_playground import PlaygroundError
from tfdata_playground.engine.plain import devices
from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.events import Event, Events
from tfdata_playground.engine.plain.lanes import build_lanes, covered, lane_of
from tfdata_playground.engine.plain.runs import Run
from tfdata_playground.engine.plain.specs import StageInfo, TensorInfo
from tfdata_playground.engine.plain.values import Value, range_fault
from tfdata_playground.views.blocks.html import plotly_figure
from tfdata_playground.views.build.elements import float_text
from tfdata_playground.views.build.flow import flow_html, marked_spec
from tfdata_playground.views.build.request import Element, Example, Preview, StageSample
from tfdata_playground.views.claims import headline
from tfdata_playground.views.shuffle import sizing, verdict
from tfdata_playground.views.shuffle.panels import order_html
from tfdata_playground.views.shuffle.request import Epoch, Order, Stored
from tfdata_playground.views.timeline.charts import merged, timeline_figure
from tfdata_playground.views.timeline.request import Timeline
from tfdata_playground.views.timeline.totals import totals
from tfdata_playground.views.timeline.verdict import arithmetic, stepper

SCALAR = TensorInfo("int64", ())
MARKUP = "<img src=x onerror=alert(1)>"


def info(key, spec=SCALAR):
    return StageInfo(key, key, None, spec, 1, 0, ())


def epoch(positions, per_class=1000, batch=32):
    positions = np.array(positions)
    return Epoch(positions, np.arange(len(positions)) // batch, positions // per_class)


def timeline(waits, device="CPU:0", simulated=False):
    ends = np.cumsum([[wait, 1.0] for wait in waits]).reshape(-1, 2)
    asked = np.stack([ends[:, 0] - waits, ends[:, 0]], axis=1)
    run = Run(asked, ends, [0], 8 * len(waits), ends[-1, 1], False)
    return Timeline(device, "step", simulated, True, run, run, [], None, [], 0)


def test_sorted_and_fully_shuffled_orders_have_the_known_measures():
    unshuffled = verdict.mix(epoch(range(10_000)), batched=True)
    assert (unshuffled.correlation, unshuffled.classes_per_batch) == pytest.approx((1, 1.02), abs=0.01)
    full = verdict.mix(epoch(np.random.default_rng(0).permutation(10_000)), batched=True)
    assert (full.correlation, full.classes_per_batch) == pytest.approx((0, 9.65), abs=0.08)
    assert full.classes_if_fully_shuffled == pytest.approx(9.65, abs=0.02)


def test_the_predicted_class_mix_equals_the_mean_over_every_draw():
    draws = [len(set(draw)) for draw in itertools.combinations([0, 0, 0, 1, 1, 2], 3)]
    assert verdict.expected_classes(np.array([3, 2, 1]), 3) == pytest.approx(np.mean(draws))


def test_a_shuffled_order_that_repeats_is_a_concern_and_a_stored_order_is_not():
    def judged(positions):
        return headline(verdict.verdict(Order([epoch(positions)] * 2, False, False, False, None, None, {})))

    assert judged([2, 0, 1]).text.endswith("All 2 epochs have the same order.")
    assert judged([2, 0, 1]).tone == "concern"
    assert judged([0, 1, 2]).tone == "plain"


def test_a_stages_own_work_leaves_out_the_stages_that_it_calls():
    events = [
        Event("iterator", "Iterator::Root::Map", 0, 0, 10, {"name": "n1", "id": "m"}),
        Event("iterator", "Iterator::Root::Map::Range", 0, 1, 4, {"name": "n0", "parent_id": "m"}),
    ]
    lanes = build_lanes(Events(events, {"n0": "range", "n1": "map"}), [info("range"), info("map")])
    assert [(lane.name, lane.spans.tolist()) for lane in lanes] == [
        ("range", [[1, 4]]),
        ("map", [[0, 1], [4, 10]]),
    ]


def test_a_parallel_stages_work_is_its_calls_and_not_the_wait_for_them():
    events = [Event("iterator", "Iterator::Root::ParallelMapV2", 0, 0, 99, {"name": "n1", "id": "m"})]
    for n in range(2):
        events += [
            Event("produce", "ParallelMapProduce", 1, n, n + 0.5, {}),
            Event(
                "iterator",
                "Iterator::Root::ParallelMapV2::Range",
                1,
                n,
                n + 0.1,
                {"name": "n0", "parent_id": "m"},
            ),
            Event("dispatch", "RunAsync", 1, n + 0.2, n + 0.3, {"id": f"call{n}"}),
            Event("call", "Process", 2 + n, n + 1, n + 6, {"id": f"call{n}"}),
        ]
    lane = build_lanes(Events(events, {"n0": "range", "n1": "map"}), [info("range"), info("map")])[1]
    assert (lane.spans.tolist(), lane.rows.tolist(), lane.busy) == ([[1, 6], [2, 7]], [0, 1], 6)


def test_spans_inside_others_count_once_and_merging_splits_at_the_widest_gap():
    spans = np.array([[0, 5], [1, 2], [6, 7], [20, 21]], float)
    assert covered(spans) == 7
    assert merged(spans, 2).tolist() == [[0, 7], [20, 21]]


def test_start_up_is_told_apart_from_waiting():
    found = totals(timeline([4.0, 1.0, 1.0]))
    assert (found.wait_share, found.startup_seconds, found.batches_per_second) == pytest.approx(
        (0.5, 4, 1 / 3)
    )
    assert found.wait_share_with_startup == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("device", "simulated", "lane", "subject"),
    [
        ("GPU:1", False, "GPU", "The GPU is busy"),
        ("CPU:0", False, "Step on the CPU", "The step runs"),
        ("GPU:0", True, "GPU (simulated)", "The simulated GPU is busy"),
    ],
)
def test_only_a_real_step_on_a_gpu_is_called_gpu_and_no_more(device, simulated, lane, subject):
    run = timeline([1.0, 1.0], device, simulated)
    assert stepper(run) == lane
    assert arithmetic(run).sentence().endswith(f"{subject} 50% of epoch 1.")
    assert timeline_figure(run, 300).layout["yaxis"]["ticktext"][-1] == f"<b>{lane}</b>"


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (("Windows", False, False, None), "WSL2"),
        (("Darwin", False, False, None), "no CUDA support"),
        (("Linux", True, True, 1), "CUDA_VISIBLE_DEVICES"),
        (("Linux", True, False, None), "No NVIDIA driver"),
        (("Linux", True, False, 0), "reports no GPU"),
        (("Linux", True, False, 1), "libraries are missing"),
    ],
)
def test_the_lack_of_a_gpu_is_explained(facts, cause):
    assert cause in " ".join(devices.explain_no_gpu(*facts))


def test_a_gpu_is_picked_by_number():
    two = Devices(["first", "second"], 8)
    assert devices.choose(two, None) == "GPU:0"
    assert devices.label(two, devices.choose(two, 1)) == "GPU 1, second"
    with pytest.raises(PlaygroundError, match="2 GPUs found"):
        devices.choose(two, 2)


@pytest.mark.parametrize(
    ("low", "high", "fault"),
    [
        (0, 1, ""),
        (-0.2, 0.8, "outside 0 to 1"),
        (0, 0.0039, "barely uses 0 to 1"),
        (np.nan, np.nan, "holds NaN"),
    ],
)
def test_values_are_judged_against_their_range(low, high, fault):
    assert range_fault(Value((8, 8, 3), "float32", np.zeros((8, 8, 3)), True, low, high), (0, 1)) == fault


def test_only_the_part_of_a_spec_that_changed_is_marked():
    assert (
        marked_spec((TensorInfo("uint8", (None, 3)), SCALAR), (SCALAR, SCALAR))
        == "(<mark>uint8[None, 3]</mark>, int64)"
    )


def test_figures_hold_only_attributes_that_plotly_knows():
    assert go.Figure(plotly_figure(timeline_figure(timeline([1.0]), 300))).data


def test_the_order_is_drawn_where_it_came():
    html = order_html(
        Order([epoch([2, 0, 1], 2)], True, False, False, "s2", 2, {2: epoch([0, 1, 2], 2)}), [], 300
    )
    assert 'd="M1000 1000h0"><title>stored at 2, comes out at 0' in html
    assert re.findall(r">(\d)</span>", html.partition('class="cells"')[2])[:3] == ["2", "0", "1"]


def test_users_text_stays_text_in_figures():
    value = Value((), "string", np.array([MARKUP], object))
    sample = StageSample([Element((Example(0, (value,)),), 1, 1)])
    assert "<img" not in flow_html(Preview([info("a", {MARKUP: SCALAR})], {"a": sample}), {})
    html = order_html(Order([epoch([0, 1], 1)], True, False, False, None, None, {}), [MARKUP, "b"], 300)
    assert ("&lt;img" in html, "<img" in html) == (True, False)


def test_a_call_that_the_profiler_closes_late_does_not_open_another_row():
    late = [(0.0, 0.10003), (0.0, 0.1), (0.1, 0.2), (0.1, 0.2)]
    assert set(lane_of("map", late).rows) == {0, 1}
    assert set(lane_of("map", [*late, (0.15, 0.25)]).rows) == {0, 1, 2}


@pytest.mark.parametrize(
    ("value", "shown"),
    [(1234.56, "1234.56"), (30000, "30000"), (0.1, "0.1"), (1 / 3, "0.3333"), (1e6 / 3, "333333")],
)
def test_a_typed_float_is_shown_whole_and_a_computed_one_short(value, shown):
    assert float_text(np.float32(value)) == shown


def test_an_order_that_is_the_stored_one_is_not_also_called_new():
    order = Order([epoch([0, 1, 2]), epoch([1, 2, 3])], False, False, False, None, None, {})
    assert headline(verdict.verdict(order)).text == "Elements come out in the order in which they are stored."


def test_data_that_is_stored_at_random_is_as_mixed_as_a_full_shuffle():
    data = Stored(classes=1000, order="at random")
    assert sizing.options(data)[0].classes_per_batch == pytest.approx(sizing.full_shuffle(data), abs=0.15)
