"""A shuffle that leaves sorted classes apart."""

import math
from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.memory import maps_just_above, shuffle_above
from tfdata_playground.doctor.places import buffer_for, on_path, shuffle_after, shuffles
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import SORTED_ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, between, main_path, most_elements
from tfdata_playground.errors import Unsettled
from tfdata_playground.results.findings import Cell, Fix
from tfdata_playground.results.ids import Ints

GROUP, SIMULATED = 32, 400


class WeakShuffle(Rule):
    """A shuffle moves an element only about as far as its buffer is long. If the data is stored by class, a
    small buffer leaves batches of mostly one class. The batches are compared with ones drawn at random from
    the same labels. A small buffer on data that is already mixed is no fault, and without labels nothing is
    said.
    """

    id = "weak-shuffle"
    severity = "warning"
    summary = "batches hold mostly one class"
    ordering = SEQUENCE
    concerns = (
        Kind.BATCH,
        Kind.PADDED_BATCH,
    )
    follows_first_input = True
    consequence = "Each step pulls the model towards one class, and it forgets the others."
    advice = "Shuffle with a buffer as large as the data, while the elements are still paths, or store the data mixed."
    setup = SORTED_ROWS
    faulty = "ds = data.shuffle(8).batch(12)"
    corrected = "ds = data.shuffle(120).batch(12)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            mixing = [op for op in shuffles(end) if not op.batch_dims]
            if not mixing:
                if inner := next(
                    (op for op in main_path(end) if Kind.SHUFFLE in op.hidden and not op.inside), None
                ):
                    lab.doubt(f"the shuffle inside {inner.name} cannot be looked at by itself")
                continue
            readers = between(mixing[-1], end, Ids.RECORDS, Kind.CONCATENATE)
            if not readers and mixing[-1].args["buffer_size"] >= most_elements(mixing[-1].inputs[0]):
                continue
            epoch = lab.orders.real.epochs[name][0]
            if epoch.labels is None:
                continue
            if on_path(end, Kind.GROUP_BY_WINDOW, Kind.REGROUP) or end.batch_dims > 1:
                lab.doubt("its examples are grouped, so their batches cannot be compared with random ones")
                continue
            epoch = epoch if len(epoch) else lab.orders.whole.two(name)[0]  # it was too long a wait
            assert epoch.labels is not None
            stored = lab.orders.whole.two(name)[0].classes
            if stored is None or len(np.unique(stored)) < 2:
                continue
            batches = epoch.batches if end.batch_dims else np.arange(len(epoch)) // GROUP
            sizes = np.bincount(batches) if len(batches) else np.zeros(1, int)
            size, full = int(sizes.max()), sizes[batches] == sizes.max()
            if not lab.orders.real.complete and full.sum() < 4 * size:
                raise Unsettled("too few batches came in time")
            if size < 4 or full.sum() < 3 * size:
                size, full = min(GROUP, len(epoch) // 6), np.ones(len(epoch), bool)
            labels = epoch.labels[full][: full.sum() // max(1, size) * size].reshape(-1, max(1, size))
            drawn = np.random.default_rng(0).choice(stored, (SIMULATED, labels.shape[1]))
            if size < 4 or (_looks_worse(labels, drawn) and not _beyond_chance(labels, drawn)):
                lab.doubt(f"{words.count(len(epoch), 'example')} are too few to tell poor mixing from chance")
                continue
            if not _looks_worse(labels, drawn):
                continue
            names = exhibits.class_names(np.concatenate([stored, labels.ravel()]))
            shown = np.linspace(0, len(labels) - 1, 3).astype(int)
            rows = [
                (
                    f"batch {n + 1:,}",
                    [
                        Cell(names[c], group=list(names).index(c))
                        for c in labels[n, : exhibits.CHIPS].tolist()
                    ],
                )
                for n in shown
            ]
            yield Found(
                name,
                mixing[-1],
                f"The commonest class fills {_commonest(labels).mean():.0%} of a batch on average. Fully mixed, it "
                f"is predicted to fill {_commonest(drawn).mean():.0%}.",
                exhibits.strips("The classes in three batches", *rows),
                _fixes(lab, mixing[-1], readers),
            )


def _fixes(lab: Lab, shuffle: Op, readers: list[Op]) -> list[Fix]:
    if readers:
        return [fix("Shuffle the records too.", shuffle_after(lab, readers[-1]))]
    size = buffer_for(lab, shuffle.inputs[0])
    fixes = [fix(f"Use a buffer of {size:,}.", Set(shuffle.key, "buffer_size", size))]
    for op in maps_just_above(shuffle)[:1]:
        if 10 * lab.elements.bytes_each(op.inputs[0]) < lab.elements.bytes_each(shuffle.inputs[0]):
            size = buffer_for(lab, op.inputs[0])
            description = f"Shuffle above {op.name}, where the elements are small, with a buffer of {size:,}."
            larger = Set(shuffle.key, "buffer_size", size)
            fixes[:0] = [fix(description, *move.changes, larger) for move in shuffle_above(shuffle, op)]
    return fixes


def _commonest(batches: Ints) -> np.ndarray:
    return np.array([np.unique(batch, return_counts=True)[1].max() / len(batch) for batch in batches[:2000]])


def _classes(batches: Ints) -> np.ndarray:
    return np.array(1 + np.count_nonzero(np.diff(np.sort(batches, axis=1), axis=1), axis=1))


def _looks_worse(real: Ints, drawn: Ints) -> bool:
    seen, expected = _commonest(real).mean(), _commonest(drawn).mean()
    fewer_classes = _classes(real).mean() < 0.6 * _classes(drawn).mean()
    return bool(seen - expected > max(0.1, 0.3 * (1 - expected)) or fewer_classes)


def _beyond_chance(real: Ints, drawn: Ints) -> bool:
    """By far more than a few batches can differ."""
    seen, expected = _commonest(real), _commonest(drawn)
    return bool(seen.mean() - expected.mean() > 5 * expected.std() / math.sqrt(len(seen)))
