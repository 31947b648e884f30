"""A pipeline that gives nothing."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.roles import Pair, StageRole
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind, Trait
from tfdata_playground.engine.graph.ops import Op, above, endless, main_path
from tfdata_playground.errors import Unfinished, Unsettled

ENOUGH_TRIES = 5_000


class EmptyDataset(Rule):
    """No element comes out. A filter passes none, `skip` goes past the end, a list of files is empty, or
    `drop_remainder` drops the only batch. An endless input of which nothing gets through counts too.
    """

    id = "empty-dataset"
    severity = "error"
    symptom = "crashes"
    summary = "nothing comes out"
    ordering = (Pair(StageRole.BATCH, StageRole.BATCH | StageRole.REPEAT),)
    by_ids = True
    consequence = "There is nothing to train or evaluate on."
    advice = "Check this stage's condition, count or list of files against the data that reaches it."
    faulty = "ds = data.shuffle(120).batch(256, drop_remainder=True)"
    corrected = "ds = data.shuffle(120).batch(32, drop_remainder=True)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            if len(lab.ids.real.everything[name]) or (end.cardinality > 0 and not lab.ids.real.complete):
                continue
            gave_any = any(map(len, lab.ids.real.everything.values()))
            if gave_any and any(
                op.traced.runs_generator and not lab.orders.count(op, 1)[0]
                for op in above(end, Kind.FLAT_MAP)
            ):
                raise Unsettled(f"its generator was used up before {name} was read")
            rows: list[tuple[str, int]] = []
            for op in _stages_to_count(end):
                count, all_counted = lab.orders.count(op, ENOUGH_TRIES)
                rows.append((op.name, count))
                if not count:
                    break
            given = rows[-2][1] if len(rows) > 1 else 0
            if count or not (all_counted or (endless(op) and given >= ENOUGH_TRIES)):
                if lab.ids.real.complete or not len(lab.ids.whole.everything[name]):
                    raise Unsettled(Unfinished(f"no element of {name} came in time"))
                continue
            taken = (
                f" of the {'first ' if not all_counted else ''}{words.count(given, 'element')} that reach it"
                if given
                else ""
            )
            yield Found(
                name,
                op,
                f"{name} gives no elements: {op.name} {'passes on none' if given else 'has none'}{taken}.",
                exhibits.counts("Elements after each stage", *rows[-5:], marked=(len(rows[-5:]) - 1,)),
                [fix("Keep the short batch.", Set(op.key, "drop_remainder", False))]
                if op.args.get("drop_remainder")
                else [],
            )


def _stages_to_count(end: Op) -> list[Op]:
    path = main_path(end)
    last_of_each = {op.key: op for op in path}.values()
    return [op for op in last_of_each if not op.is_a(Trait.NO_EFFECT, Kind.CACHE) or op is path[0]] or [end]
