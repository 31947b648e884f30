"""Evaluation data that changes from pass to pass."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Move, Remove, insert
from tfdata_playground.doctor.augmentation import doubt_generators, random_maps, repeats
from tfdata_playground.doctor.feeds import is_only_predicted
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import after, own_start
from tfdata_playground.doctor.roles import RANDOM, VALUES, Pair, StageRole
from tfdata_playground.doctor.rule import SHADED, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import identical
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, between, upstream
from tfdata_playground.splits import words_of

NOISY = {"noisy", "noise", "noised", "corrupt", "corrupted", "perturbed", "adversarial", "tta"}


class AugmentedValidation(Rule):
    """A random map lies on the way to the evaluation data, usually because it stands above the split or in a
    function that builds both sides. Two passes are compared. Noise that is fixed by a cache or a stateless op
    is left alone. It is a note for a denoiser's inputs, and for data that is only predicted or glanced at.
    """

    id = "augmented-validation"
    severity = "warning"
    symptom = "poor"
    summary = "validation data is augmented"
    ordering = (*VALUES, Pair(RANDOM, StageRole.CACHE))
    concerns = (Kind.MAP,)
    consequence = "The validation score is noisy, and measures distorted examples and not the real ones."
    advice = "Augment the training side only. For evaluation, use a fixed resize or a central crop."
    needs = "evaluation data"
    outputs = ("train", "val")
    setup = SHADED
    faulty = """
        data = data.map(shade)
        train = data.take(48).shuffle(48).batch(8)
        val = data.skip(48).batch(8)
    """
    corrected = """
        train = data.take(48).map(shade).shuffle(48).batch(8)
        val = data.skip(48).batch(8)
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.evaluation.items():
            doubt_generators(lab, above(end, Ids.RECORDS))
            for _, op in random_maps(lab, {name: end}):
                found = repeats(lab, op, end, mark_same=False)
                if changed := found.total - found.same:
                    evidence = (
                        f"{changed:,} of {found.total:,} examples on their way to {name} changed "
                        "between two passes."
                    )
                elif (
                    found.cache
                    or op.traced.draws_stateless
                    or all(d.distinct == 1 for d in lab.calls.draws(op))
                ):
                    continue  # fixed noise, as for a denoiser, is a choice
                else:
                    varied = [draw.distinct > 1 for draw in lab.calls.draws(op)]
                    evidence = (
                        f"A seed gives {name} the same draws in every pass, but they are draws: {sum(varied)} of "
                        f"{len(varied)} examples changed from one call to the next."
                    )
                yield Found(
                    name,
                    op,
                    evidence,
                    found.exhibit,
                    list(_fixes(lab, op)),
                    may_be_meant=is_only_predicted(lab, name) or _is_noise_by_design(lab, name, op),
                )


def _is_noise_by_design(lab: Lab, name: str, op: Op) -> bool:
    """The data is named for it, or the map keeps the clean input beside the changed one, as for a denoiser."""
    if not NOISY.isdisjoint(words_of(name)):
        return True
    draw = lab.calls.draws(op)[0]
    clean, results = draw.before[0], draw.after[0]
    alike = [each for each in results if each.shape == clean.shape and clean.size > 1]
    return (
        len(alike) > 1
        and not identical([results[0]], [clean])
        and any(identical([each], [clean]) for each in alike)
    )


def _fixes(lab: Lab, op: Op) -> Iterator[Fix]:
    """Only for a map that does nothing but augment, as far as its shapes and its scale show."""
    draw = lab.calls.draws(op)[0]
    given, result = draw.before[0], draw.after[0][0]
    if (
        given.dtype != result.dtype
        or given.dtype == object
        or not 0.3 < (np.ptp(result) + 1e-9) / (np.ptp(given) + 1e-9) < 3
    ):
        return
    train = next(iter(lab.training.values()))
    if given.shape != result.shape:
        if op.name == "random_crop" and op not in upstream(train):
            centre = insert("pad", after(op), height=result.shape[0], width=result.shape[1])
            yield fix("Crop the middle of each evaluation image.", centre, Remove(op.key))
    elif op not in upstream(train):
        yield fix("Leave the augmentation out of the evaluation data.", Remove(op.key))
    elif start := own_start(lab, train):
        last = [start, *between(start, train, Kind.CACHE)][-1]
        yield fix("Augment below the split, on the training side.", Move(op.key, after(last)))
