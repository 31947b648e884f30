"""Whether an output's batches are far less mixed than random ones from the same labels."""

import math
from dataclasses import dataclass

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Cell, Strips
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.errors import Unfinished, Unsettled

GROUP, SIMULATED = 32, 400


@dataclass(frozen=True)
class Poor:
    evidence: str
    exhibit: Strips


def poorly_mixed(lab: Lab, name: str, end: Op) -> Poor | None:
    epoch = lab.orders.real.epochs[name][0]
    if epoch.labels is None:
        return None
    if on_path(end, Kind.GROUP_BY_WINDOW, Kind.REGROUP) or end.batch_dims > 1:
        lab.doubt("its examples are grouped, so their batches cannot be compared with random ones")
        return None
    epoch = epoch if len(epoch) else lab.orders.whole.two(name)[0]  # it was too long a wait
    assert epoch.labels is not None
    stored = lab.orders.whole.two(name)[0].classes
    if stored is None or len(np.unique(stored)) < 2:
        sample = lab.orders.whole.sample
        if stored is not None and sample and sample.stride == 1:
            lab.doubt(
                Unfinished("its sample holds only one class, as the start of data stored by class does")
            )
        return None
    batches = epoch.batches if end.batch_dims else np.arange(len(epoch)) // GROUP
    sizes = np.bincount(batches) if len(batches) else np.zeros(1, int)
    size, full = int(sizes.max()), sizes[batches] == sizes.max()
    if not lab.orders.real.complete and full.sum() < 4 * size:
        raise Unsettled(Unfinished("too few batches came in time"))
    if size < 4 or full.sum() < 3 * size:
        size, full = min(GROUP, len(epoch) // 6), np.ones(len(epoch), bool)
    labels = epoch.labels[full][: full.sum() // max(1, size) * size].reshape(-1, max(1, size))
    drawn = np.random.default_rng(0).choice(stored, (SIMULATED, labels.shape[1]))
    if size < 4 or (_looks_worse(labels, drawn) and not _beyond_chance(labels, drawn)):
        lab.doubt(f"{words.count(len(epoch), 'example')} are too few to tell poor mixing from chance")
        return None
    if not _looks_worse(labels, drawn):
        return None
    names = exhibits.class_names(np.concatenate([stored, labels.ravel()]))
    shown = np.linspace(0, len(labels) - 1, 3).astype(int)
    rows = [
        (
            f"batch {n + 1:,}",
            [Cell(names[c], group=list(names).index(c)) for c in labels[n, : exhibits.CHIPS].tolist()],
        )
        for n in shown
    ]
    return Poor(
        f"The commonest class fills {_commonest(labels).mean():.0%} of a batch on average. Fully mixed, it "
        f"is predicted to fill {_commonest(drawn).mean():.0%}.",
        exhibits.strips("The classes in three batches", *rows),
    )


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
