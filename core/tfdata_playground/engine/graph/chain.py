"""Built Datasets seen as stages: what every probe starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tfdata_playground.engine.graph.forms import mark_forms
from tfdata_playground.engine.graph.kinds import Ids, Kind, Selector
from tfdata_playground.engine.graph.ops import Op, carries_data, upstream
from tfdata_playground.engine.graph.values import spec_of
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.source.source_text import spot_of
from tfdata_playground.stages import STAGES


@dataclass(eq=False)
class BuiltStage:
    """One card, or one call in a script. It can be several ops; the last gives its output."""

    info: StageInfo
    ops: list[Op]

    @property
    def key(self) -> str:
        return self.info.key

    @property
    def op(self) -> Op:
        return self.ops[-1]

    @property
    def working(self) -> Op:
        """Its last op that does something. The options of a whole chain are set after its last stage's."""
        return _working(self.ops)

    def has(self, *selectors: Selector) -> bool:
        """Whether it does this to the data. The `batch` that pairs up random seeds does not count."""
        return any(op.is_a(*selectors) and carries_data(op) for op in self.ops)


class Chain:
    def __init__(
        self, ends: Mapping[str, Op], key_of_tag: Mapping[str, str] = {}, unread: Sequence[Op] = ()
    ) -> None:
        """`key_of_tag` covers the Datasets inside functions too. `unread` were made and thrown away."""
        self.ends, self.key_of_tag, self.unread = dict(ends), key_of_tag, unread
        self.closed = self
        """The same without the stages inside readers' functions."""
        self.ops = upstream(*ends.values())
        mark_forms(self.ops)
        groups: dict[str, list[Op]] = {}
        for op in self.ops:
            groups[op.key] = [*groups.pop(op.key, []), op]  # a stage is placed by its last op
        self.stages = list(map(_stage, groups.values()))
        self.by_key = {stage.key: stage for stage in self.stages}
        self._resets = [op.function.state_keeper() for op in self.ops if op.function]

    @property
    def end(self) -> Op:
        """The first output. Only the Doctor loads several."""
        return next(iter(self.ends.values()))

    @property
    def dataset(self) -> Dataset:
        return self.end.dataset

    @property
    def infos(self) -> list[StageInfo]:
        return [stage.info for stage in self.stages]

    @cached_property
    def runs_generator(self) -> bool:
        return any(op.is_a(Ids.RECORDS) and op.traced.runs_generator for op in self.ops)

    def reset(self) -> None:
        """Put back the variables that its functions change, such as a Keras layer's seed."""
        for reset in self._resets:
            reset()

    def paths_to(self, last: BuiltStage) -> dict[str, int]:
        """For `last` and each stage above it, the number of ways by which its elements reach `last`."""
        paths = {last.key: 1}
        for stage in reversed(self.stages):
            for source in stage.info.inputs if stage.key in paths else ():
                paths[source] = paths.get(source, 0) + paths[stage.key]
        return paths


def _working(ops: list[Op]) -> Op:
    return next((op for op in reversed(ops) if not op.is_a(Kind.OPTIONS)), ops[-1])


def _takes_calls(name: str) -> bool:
    """A source or a split may end in a map of its own, which has no such setting."""
    return name in STAGES and "num_parallel_calls" in STAGES[name].model_fields


def _stage(ops: list[Op]) -> BuiltStage:
    last, functions = ops[-1], [op.traced for op in ops if op.is_a(Kind.MAP)]
    editable = [argument.name for argument in last.type.arguments if argument.editable]
    site = next((op.site for op in ops if op.site and not op.site.file.startswith("<")), None)
    spot = spot_of(site.file, site.line) if site else None
    info = StageInfo(
        key=last.key,
        name=last.name,
        line=spot.line if spot else next((op.origin.line for op in ops if op.origin), None),
        spot=spot,
        inside=last.inside,
        form=last.form,
        methods=tuple(
            op.origin.method for op in ops if op.origin and carries_data(op) and not op.is_a(Kind.OPTIONS)
        ),
        spec=spec_of(last.dataset.element_spec),
        cardinality=last.cardinality,
        batch_dims=last.batch_dims,
        inputs=tuple(source.key for op in ops for source in op.inputs if source.key != last.key),
        vocabulary=functions[0].vocabulary if functions else (),
        function=last.function.name
        if last.function and len(ops) == 1 and not (last.inside and last.is_a(Ids.RECORDS))
        else "",
        settings=tuple((name, last.args[name]) for name in editable if len(ops) == 1 and not last.inside),
        parallelizable="num_parallel_calls" in _working(ops).args
        and _takes_calls(last.name)
        and not last.inside,
        augments=any(function.augments for function in functions),
    )
    return BuiltStage(info, ops)
