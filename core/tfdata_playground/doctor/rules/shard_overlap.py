"""Workers that get the same examples."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Change, Move, Set, insert
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import after, before, on_path, shuffled_once, shuffles
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind, Trait
from tfdata_playground.engine.graph.ops import Op, above, main_path, upstream
from tfdata_playground.engine.plain.dealing import Deal
from tfdata_playground.engine.plain.identity import Examples, also_in
from tfdata_playground.engine.plain.ids import positions_among
from tfdata_playground.errors import Unfinished, Unsettled

ADVICE = {
    "data": "Give every worker one order: seed each shuffle, those in generators too.",
    "off": "With the policy OFF, each worker gets everything. Choose AUTO, or give each its own shard.",
}


class ShardOverlap(Rule):
    """Two workers get the same example in one epoch. `shard` keeps every n-th element, which divides the data
    only if every worker sees it in the same order. Automatic sharding by data is the same, so each
    shuffle needs a seed. It is checked with `check --shards` or `check --workers`.
    """

    id = "shard-overlap"
    severity = "error"
    symptom = "poor"
    summary = "workers get the same examples"
    concerns = (
        Kind.BATCH,
        Kind.PADDED_BATCH,
    )
    by_ids = True
    consequence = "Some examples are trained on twice in an epoch, and others perhaps not at all."
    advice = (
        "Give each worker shard(workers, its own index), above any shuffle. Pass shuffle=False to list_files."
    )
    outputs = ("first", "second")
    needs = "shards"
    faulty = """
        def for_worker(index):
            return data.shuffle(120).shard(2, index).batch(10)

        first, second = for_worker(0), for_worker(1)
    """
    corrected = faulty.replace(".shuffle(120).shard(2, index)", ".shard(2, index).shuffle(120)")

    def examine(self, lab: Lab) -> Iterator[Found]:
        if not lab.shards:
            yield from _when_distributed(lab)
            return
        for first, second in itertools.combinations(lab.outputs, 2):
            epochs = list(_overlaps(lab.ids.real.epochs[first], lab.ids.real.epochs[second]))
            if not any(shared.any() for _, shared in epochs):
                epochs = list(_overlaps(lab.ids.whole.two(first), lab.ids.whole.two(second)))
            if not any(shared.any() for _, shared in epochs):
                yield from _at_full_size(lab, first, second)
                continue
            tally = [
                f"{shared.sum():,} of {len(shared):,} in epoch {n}" for n, (_, shared) in enumerate(epochs, 1)
            ]
            rows = [(f"epoch {n}", exhibits.positions(*epoch)) for n, epoch in enumerate(epochs, 1)]
            cause, fixes = _cause(lab, lab.outputs[second])
            yield Found(
                second,
                cause,
                f"{second} got examples that {first} also got: {words.listing(tally)}.",
                exhibits.strips(
                    f"{second}'s examples, by place in the source. {first} got the marked ones", *rows
                ),
                fixes,
            )
            return


def _when_distributed(lab: Lab) -> Iterator[Found]:
    deal, (output, end) = lab.deal, next(iter(lab.outputs.items()))
    marks = [deal.shared(worker) for worker in range(deal.cluster.workers)]
    shared = np.unique(
        np.concatenate([share.names[marked] for share, marked in zip(deal.shares, marks, strict=True)])
    )
    if deal.caveat and (deal.used == "off" or not len(shared)):
        raise Unsettled(deal.caveat)
    if not len(shared):
        if deal.used == "file" and deal.endless and len(deal.tally.twice):
            yield _uneven_files(output, end, deal)
        elif not deal.complete:
            lab.doubt(Unfinished("the epoch was too long to follow to its end on every worker"))
        return
    cause, fixes = (
        _cause(lab, end) if deal.used == "function" and on_path(end, Kind.SHARD) else _unseeded(end, deal)
    )
    counts = f"{len(shared):,} examples or more went to several workers"
    if deal.complete:
        total, never = len(np.unique(deal.everything.names)), len(deal.tally.never)
        counts = f"{len(shared):,} of {total:,} examples went to several workers, and {never:,} to none"
    how = (
        "each with its own Dataset"
        if deal.used == "function"
        else f"sharded by the policy {deal.used.upper()}"
    )
    known = np.unique(deal.everything.ids)
    rows = [
        (f"worker {worker}", exhibits.chips(positions_among(share.ids, known), marks[worker]))
        for worker, share in enumerate(deal.shares[:4])
    ]
    yield Found(
        output,
        cause,
        f"On {deal.cluster.workers} workers, {how}, {counts}.",
        exhibits.strips(
            "Each worker's examples, by place in the source. Another got the marked ones too", *rows
        ),
        fixes,
        ADVICE.get(deal.used, ""),
        may_be_meant=deal.used == "off",  # the script may take its own share by its task's number
    )


def _uneven_files(output: str, end: Op, deal: Deal) -> Found:
    twice, never = len(deal.tally.twice), len(deal.tally.never)
    return Found(
        output,
        main_path(end)[0],
        f"The files of its {deal.cluster.workers} workers hold different amounts, so in one epoch's steps {twice:,} "
        f"examples came twice and {never:,} never.",
        exhibits.counts("Examples", ("twice", twice), ("never", never), marked=(0, 1)),
        advice="Write files of equal size, as many as a multiple of the workers.",
        may_be_meant=True,
    )


def _unseeded(end: Op, deal: Deal) -> tuple[Op, list[Fix]]:
    loose = [op for op in above(end, Kind.SHUFFLE) if op.key in deal.unseeded and deal.used != "off"]
    if not loose:
        return main_path(end)[0], []
    seeds: list[Change] = []
    for op in loose:
        seeds += shuffled_once(op, seed=True) if op.name == "list_files" else [Set(op.key, "seed", 0)]
    return loose[0], [fix("Give every shuffle a seed, so that all workers have one order.", *seeds)]


def _at_full_size(lab: Lab, first: str, second: str) -> Iterator[Found]:
    ends = lab.outputs[first], lab.outputs[second]
    if lab.ids.real.complete and not any(op.hidden or op.inside for op in upstream(*ends)):
        return
    if any(
        op.args["reshuffle_each_iteration"]
        for end in ends
        for cut in on_path(end, Trait.SPLITS)
        for op in shuffles(cut)
    ):
        return  # each epoch deals them out anew, and the sample's epochs have been compared one by one
    overlap = lab.census.overlap(*ends, lab.ids.real.complete, same_code=True)
    if overlap.shared.any():
        cause, fixes = _cause(lab, ends[1])
        shared, total = int(overlap.shared.sum()), len(overlap.shared)
        evidence = f"{second} got examples that {first} also got: {shared:,} of {total:,}."
        yield Found(
            second,
            cause,
            evidence,
            exhibits.counts("Examples", ("shared", shared), ("its own", total - shared)),
            fixes,
        )
    elif overlap.doubt:
        lab.doubt(overlap.doubt)


def _overlaps(first: Sequence[Examples], second: Sequence[Examples]) -> Iterator[tuple[Examples, np.ndarray]]:
    for theirs, own in zip(first, second, strict=False):
        if len(theirs) and len(own):
            yield own.distinct(), also_in(own.distinct(), theirs, theirs, same_code=True)


def _cause(lab: Lab, end: Op) -> tuple[Op, list[Fix]]:
    shards = [shard for other in lab.outputs.values() for shard in on_path(other, Kind.SHARD)[:1]]
    if not shards:
        added = [
            insert("shard", after(main_path(other)[0]), num_shards=len(lab.outputs), index=index)
            for index, other in enumerate(lab.outputs.values())
        ]
        return main_path(end)[0], [fix("Give each worker its own shard of the source.", *added)]
    early = {shard: shuffles(shard)[0] for shard in shards if shuffles(shard)}
    if not early:
        return shards[-1], []
    loose = list(dict.fromkeys(early.values()))
    fixes = [fix("Shard first, then shuffle.", *(Move(shard.key, before(op)) for shard, op in early.items()))]
    once = [change for op in loose for change in shuffled_once(op, seed=len(loose) > 1)]
    return loose[-1], [
        *fixes[: len(loose) == len(early)],
        fix("Give every worker one order above shard.", *once),
    ]
