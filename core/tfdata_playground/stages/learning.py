"""What stages that learn from the data above them have in common."""

from typing import ClassVar

from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.literals import Raw
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.stages.base import Count, PartStage, param
from tfdata_playground.stages.branches import COUNT

EVEN_SAMPLE = '''\
def even_sample(examples, most):
    """All of them, or `most` that are drawn at random from the first to the last."""
    count = count_elements(examples)
    if count <= most:
        return examples
    chosen = tf.constant(np.random.default_rng(0).permutation(count) < most)
    return examples.enumerate().filter(lambda position, _: chosen[position % count]).map(lambda _, example: example)
'''


class Learning(PartStage):
    """It reads the data once while the pipeline is built, then maps with what it learned."""

    flattens: ClassVar[bool] = False
    """It learns from single values, so examples of different lengths will do."""

    adapt_on: Count = param(10_000, "Learn from at most this many examples, drawn evenly from all.")
    reuse_from_train: bool = param(
        True,
        "On another output, use what this kind of stage learned on the first, and not these settings.",
        rare=True,
    )

    def emit(self, out: StageWriter) -> None:
        function = out.function(self.kind)
        slot = self.slot(function)
        earlier: list[tuple[StageWriter, Raw]] = out.module.learned.setdefault((self.kind, slot.path), [])
        # Its twin on the first output is the one with as many stages of this kind above it.
        depth = sum(writer.node in out.upstream for writer, _ in earlier)
        twins = [learned for writer, learned in earlier if writer.on_first_output][depth:]
        if self.reuse_from_train and twins and not out.on_first_output:
            learned = twins[0]
        else:
            learned = self.learn(out, slot, self._data(out) if self.adapts(slot) else Raw(""))
        earlier.append((out, learned))
        function.local = True
        self.use(function, slot, learned)
        self.apply(out, function)

    def _data(self, out: StageWriter) -> Raw:
        """Batches of the part to learn from."""
        picker = out.function(f"pick_for_{self.kind}")
        slot = self.slot(picker)
        picker.returns(slot.name, slot.part)
        single = f"{out.first_pass()}.map({out.define(picker)})" + ".unbatch()" * out.flow.batch_dims
        if out.flow.endless:
            out.setup(f"examples = {single}.take({self.adapt_on})")
            advice = "Move it above repeat, to learn from all."
            out.module.note(
                out.node,
                f"The chain has no end, so it learns from the first {self.adapt_on:,} examples. {advice}",
            )
        elif self.needs_all(slot):
            out.setup(f"examples = {single}")
        else:
            out.module.helper(COUNT)
            out.module.helper(EVEN_SAMPLE, "import numpy as np")
            # With a cache, counting them costs no second reading.
            kept = "" if slot.part.role == "image" else ".cache()"
            out.setup(f"examples = even_sample({single}{kept}, {self.adapt_on})")
        if self.flattens:
            out.setup("examples = examples.map(lambda strings: tf.reshape(strings, [-1])).unbatch()")
        return Raw("examples.batch(256)")

    def adapts(self, slot: Slot) -> bool:
        return True

    def needs_all(self, slot: Slot) -> bool:
        return False

    def learn(self, out: StageWriter, slot: Slot, data: Raw) -> Raw:
        """Write the set-up lines, and return the name that holds what was learned."""
        raise NotImplementedError

    def use(self, function: Function, slot: Slot, learned: Raw) -> None:
        raise NotImplementedError
