"""What stages that learn from the data above them have in common."""

from tfdata_playground.pipeline.function import Function, Slot
from tfdata_playground.pipeline.literals import Raw
from tfdata_playground.pipeline.writer import StageWriter
from tfdata_playground.stages.base import Count, PartStage, param


class Learning(PartStage):
    """It reads the data once while the pipeline is built, then maps with what it learned."""

    adapt_on: Count = param(10_000, "Learn from at most this many examples.", rare=True)
    reuse_from_train: bool = param(
        True,
        "On another output, use what this kind of stage learned on the first, and not these settings.",
        rare=True,
    )

    def emit(self, out: StageWriter) -> None:
        function = out.function(self.kind)
        slot = self.slot(function)
        key = (self.kind, slot.path)
        owner, learned = out.module.learned.get(key, (None, None))
        if not (self.reuse_from_train and owner and owner not in out.upstream):
            learned = self.learn(out, self._data(out) if self.adapts() else Raw(""))
            out.module.learned.setdefault(key, (out.node, learned))
        function.local = True
        self.use(function, slot, learned)
        self.apply(out, function)

    def _data(self, out: StageWriter) -> Raw:
        """Batches of the part to learn from."""
        picker = out.function(f"pick_for_{self.kind}")
        slot = self.slot(picker)
        picker.returns(slot.name, slot.part)
        single = f"{out.first_pass()}.map({out.define(picker)})" + ".unbatch()" * out.flow.batch_dims
        return Raw(f"{self.flattened(f'{single}.take({self.adapt_on})')}.batch(256)")

    def flattened(self, examples: str) -> str:
        """A chance to make examples of different shapes fit into batches."""
        return examples

    def adapts(self) -> bool:
        return True

    def learn(self, out: StageWriter, data: Raw) -> Raw:
        """Write the set-up lines, and return the name that holds what was learned."""
        raise NotImplementedError

    def use(self, function: Function, slot: Slot, learned: Raw) -> None:
        raise NotImplementedError
