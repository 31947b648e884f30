"""Finding windows of one series that overlap, and targets that lie inside their own inputs, by their values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]
Flags = NDArray[np.bool_]
BASE = 0x9E3779B97F4A7C15
SAME_SHARE = 0.98


def step_hashes(windows: Values) -> NDArray[np.uint64]:
    """One number for each step of each window."""
    steps = (windows.astype(np.float32) + 0).reshape(*windows.shape[:2], -1).view(np.uint32).astype(np.uint64)
    weights = np.random.default_rng(0).integers(1, 2**63, steps.shape[2], np.uint64) | np.uint64(1)
    hashes: NDArray[np.uint64] = steps @ weights
    return hashes


def neighbours(windows: Values, others: Values) -> tuple[Flags, Flags]:
    """For each window: whether one of `others` starts earlier, and whether one starts later, and shares half."""
    steps = step_hashes(windows)
    own, theirs, telling = _halves(steps), _halves(step_hashes(others)), _telling(steps)
    earlier = (np.isin(own[:, :-1], theirs[:, -1]) & telling[:, :-1]).any(axis=1)
    later = (np.isin(own[:, 1:], theirs[:, 0]) & telling[:, 1:]).any(axis=1)
    return np.asarray(earlier), np.asarray(later)


def overlapping(windows: Values, others: Values) -> Flags:
    """Those that have both `neighbours`, equal in all that they would share. A phrase that recurs ends sooner."""
    (starts, ends), (their_starts, their_ends) = _edges(windows), _edges(others)
    return np.asarray(np.isin(starts, their_ends).any(axis=1) & np.isin(ends, their_starts).any(axis=1))


def repeated_share(windows: Values) -> float:
    """Of the windows, whose first half is that of another. In a series that repeats, overlaps prove nothing."""
    return 1 - len(np.unique(_halves(step_hashes(windows))[:, 0])) / len(windows)


def _halves(steps: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A hash of each stretch of half the window's length, wherever it starts."""
    half = steps.shape[1] // 2
    starts = np.arange(steps.shape[1] - half + 1)
    return _stretches(steps, starts, starts + half)


def _edges(windows: Values) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """A hash of each start and of each end that is at least half of the window, and not all of it."""
    steps, length = step_hashes(windows), windows.shape[1]
    sizes = np.arange(length // 2, length)
    return _stretches(steps, 0 * sizes, sizes), _stretches(steps, length - sizes, np.full_like(sizes, length))


def _stretches(steps: NDArray[np.uint64], starts: Values, ends: Values) -> NDArray[np.uint64]:
    powers = np.array([pow(BASE, n, 2**64) for n in range(steps.shape[1])], np.uint64)
    inverses = np.array([pow(BASE, -n, 2**64) for n in starts.tolist()], np.uint64)
    sums = np.pad(np.cumsum(steps * powers, axis=1), [(0, 0), (1, 0)])
    hashes: NDArray[np.uint64] = (sums[:, ends] - sums[:, starts]) * inverses
    return hashes


def _telling(steps: NDArray[np.uint64]) -> Flags:
    """For each such stretch: whether most steps differ from the one before. Padding could stand anywhere."""
    half = steps.shape[1] // 2
    changes = np.pad(np.cumsum(steps[:, 1:] != steps[:, :-1], axis=1), [(0, 0), (1, 0)])
    telling: Flags = changes[:, half - 1 :] - changes[:, : steps.shape[1] - half + 1] >= (half - 1) / 2
    return telling


@dataclass(frozen=True)
class Copy:
    column: int
    """Of the inputs, flattened."""
    examples: int
    exact: bool
    """If not, the target is that column on another scale."""


def copy_of(target: Values, inputs: Values) -> Copy | None:
    """The one column of `inputs` that `target` is. A target that hardly varies is like too many."""
    target, inputs = target.astype(np.float64), inputs.astype(np.float64)
    _, counts = np.unique(target, return_counts=True)
    if len(target) - counts.max() < max(8, len(target) / 10):
        return None
    same = np.isclose(inputs, target[:, None], rtol=1e-6, atol=0).sum(axis=0)
    if same.max() >= SAME_SHARE * len(target):
        return Copy(int(same.argmax()), int(same.max()), exact=True)
    with np.errstate(all="ignore"):
        centred, own = inputs - inputs.mean(axis=0), target - target.mean()
        correlations = own @ centred / np.linalg.norm(own) / np.linalg.norm(centred, axis=0)
    # In a straight line, every step follows from every other.
    (scaled,) = np.nonzero(correlations > 1 - 1e-10)
    return Copy(int(scaled[0]), len(target), exact=False) if len(scaled) == 1 else None
