"""What the rules about random maps share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Exhibit
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.arrays import digest
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, between


@dataclass(frozen=True)
class Repeats:
    """Of the examples in epoch 2, how many were byte for byte as in epoch 1."""

    same: int
    total: int
    cache: Op | None
    exhibit: Exhibit


def random_maps(lab: Lab, outputs: dict[str, Op]) -> Iterator[tuple[str, Op]]:
    return ((name, op) for name, op in lab.each(Kind.MAP, among=outputs) if lab.calls.is_random(op))


def repeats(lab: Lab, op: Op, end: Op, mark_same: bool) -> Repeats:
    """Measured just after the map, or after the cache below it, so that a later random map cannot hide it."""
    cache = next(iter(between(op, end, Kind.CACHE)), None)
    first, second = lab.elements.two_epochs(
        cache or op, repeated=bool(between(cache or op, end, Kind.REPEAT))
    )
    earlier = set(first.digests)
    both = [example for example in first.shown if example in second.shown] or list(first.shown)
    rows = [exhibits.cells(first.shown[example] for example in both)]
    rows.append(
        [
            exhibits.cell(second.shown[example], (digest(second.shown[example]) in earlier) == mark_same)
            for example in both[: len(rows[0])]
            if example in second.shown
        ]
    )
    exhibit = exhibits.strips("The same examples in two epochs", ("epoch 1", rows[0]), ("epoch 2", rows[1]))
    return Repeats(sum(found in earlier for found in second.digests), len(second.digests), cache, exhibit)


def doubt_generators(lab: Lab, readers: Iterable[Op]) -> None:
    """What a generator does to its examples cannot be told from its choice of them."""
    for op in readers:
        if op.traced.runs_generator and not op.inside:
            first, second = lab.elements.two_epochs(op, repeated=False)
            if set(first.digests) != set(second.digests):
                lab.doubt(
                    "its generator gives other values in each pass, and what it does to them cannot be seen"
                )
