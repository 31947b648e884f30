"""The sizes of all of a chain's batches, from its ops."""

from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, carries_data, endless, main_input
from tfdata_playground.views.build.request import BatchSizes


def batch_sizes(op: Op) -> BatchSizes | None:
    """`None` where the ops do not say."""
    source = main_input(op)
    if source is None or op.batch_dims != 1:
        return None
    if op.is_a(Kind.BATCH, Kind.PADDED_BATCH):
        size = op.args["batch_size"]
        if op.args["drop_remainder"] or endless(source):
            return BatchSizes(size, 0)
        return BatchSizes(size, source.cardinality % size if source.cardinality >= 0 else None)
    above = batch_sizes(source)
    with_seeds = op.is_a(Kind.ZIP) and sum(map(carries_data, op.inputs)) == 1
    if above is None or with_seeds or op.is_a(Kind.MAP, Kind.SHUFFLE, Kind.CACHE, Trait.NO_EFFECT):
        return above
    if op.is_a(Ids.DROP, Kind.REPEAT, Kind.TAKE, Kind.SKIP, Kind.SHARD, Kind.ZIP):
        return BatchSizes(above.most, 0 if above.short == 0 else None)
    return None
