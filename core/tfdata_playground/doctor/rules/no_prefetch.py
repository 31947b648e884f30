"""Input that does not overlap the step."""

from collections.abc import Iterator

from tfdata_playground.doctor import proposals
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import SLOW_READ, Found, Lab, Rule, fix
from tfdata_playground.doctor.speed_notes import SHORTEST_HIDDEN, if_faster, recurring_maps
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import gets_a_prefetch, main_path


class NoPrefetch(Rule):
    """Without a `prefetch` at the end, input and step take turns. TensorFlow adds one by itself unless the
    options forbid it. The gain is measured against a simulated step as long as the input.
    """

    id = "no-prefetch"
    severity = "note"
    symptom = "slow"
    summary = "the step waits for every batch"
    consequence = "The device waits while each batch is prepared."
    advice = "End the pipeline with prefetch."
    setup = (
        SLOW_READ
        + """
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    options.experimental_optimization.apply_default_optimizations = False
    data = tf.data.Dataset.range(40).with_options(options).map(read)
    """
    )
    faulty = "ds = data.batch(2)"
    corrected = "ds = data.batch(2).prefetch(2)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        name, end = next(iter(lab.outputs.items()))
        if gets_a_prefetch(end) or on_path(end, Kind.PREFETCH) or not any(recurring_maps(lab)):
            return
        if not (rate := lab.rate(name)):
            lab.doubt("too few elements came in time to measure a speed")
        elif rate < 1 / SHORTEST_HIDDEN:
            last = next(op for op in reversed(main_path(end)) if not op.is_a(Kind.OPTIONS))
            for proposal in proposals.with_prefetch(end, 2):
                added = fix("Add a prefetch at the end.", *proposal.changes)
                yield from if_faster(lab, name, last, added, "with a prefetch", 1 / rate)
