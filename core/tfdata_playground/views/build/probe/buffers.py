"""Measuring what each cache in memory, shuffle and prefetch is given to hold."""

import math

import psutil

from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import (
    Op,
    above,
    cache_behind,
    endless,
    main_path,
    room,
    splits_elements,
)
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.orders import Orders
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.views.build.epoch import MOST_COUNTED, Buffer, Memory


def measure_buffers(runs: Runs) -> Memory | None:
    end, orders, elements = runs.chain.end, Orders(runs), Elements(runs)
    holding = [
        op for op in above(end, Kind.CACHE, Kind.SHUFFLE, Kind.PREFETCH) if not op.args.get("filename")
    ]
    if not holding:
        return None
    source = next(op for op in reversed(main_path(end)) if op.is_a(Ids.START) or splits_elements(op))
    examples, counted = (0, False) if endless(source) else orders.count(source, MOST_COUNTED)
    buffers, paths = [], runs.chain.paths_to(runs.chain.by_key[end.key])
    for op in holding:
        given = op.inputs[0]
        count, whole = (math.inf, True) if endless(given) else orders.count(given, MOST_COUNTED)
        if count == math.inf:
            share = count
        elif whole and counted and examples:
            share = count / examples
        else:
            share = 1 / _examples_in_each(given)
        size = elements.bytes_each(given) if count else 0
        readers = 1 if op.is_a(Kind.CACHE) else paths.get(op.key, 1)  # each has a buffer of its own
        buffers.append(
            Buffer(
                op.name, max(1, room(op)) * readers, share * readers, size, 0 if cache_behind(given) else size
            )
        )
    return Memory(buffers, examples, counted, psutil.virtual_memory().total)


def _examples_in_each(op: Op) -> int:
    batches = [each for each in main_path(op) if each.is_a(Ids.BATCH)] if op.batch_dims else []
    return math.prod(int(each.args.get("batch_size", 1)) for each in batches)
