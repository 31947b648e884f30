"""Each view's claims about a random chain, held against plain TensorFlow. A false one fails an assert."""

import itertools
import random
import statistics

import numpy as np
import pytest
import tensorflow as tf

from tfdata_playground.engine.plain.specs import INFINITE, UNKNOWN
from tfdata_playground.limits import Limits
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.build import verdict as build
from tfdata_playground.views.build.request import PreviewStages
from tfdata_playground.views.claims import CouldNotTell
from tfdata_playground.views.images import verdict as images
from tfdata_playground.views.images.meaning import augmentation
from tfdata_playground.views.images.request import WatchBatches, WatchPictures, WatchVariations
from tfdata_playground.views.orders import verdict as orders
from tfdata_playground.views.orders.request import SurveyOrders
from tfdata_playground.views.shuffle import verdict as shuffle
from tfdata_playground.views.shuffle.request import ReadOrder
from views import epoch_oracle, random_chains
from views.random_chains import MOST_READ, first_part, values


def hold(view, seed, run, folder):
    """The claims that were made. `run` answers a request with its job."""
    rng = random.Random(f"{view} {seed}")
    draw, check = VIEWS[view]
    chain = draw(rng)

    def ask(request):
        job = run(request)
        assert job.failure is None, job.failure
        return job.result

    try:
        return check(chain, chain.subject(folder), ask)
    except AssertionError as error:
        error.add_note(
            f"{view}, seed {seed}, as a {'document' if chain.as_document else 'script'}:\n{chain.text}"
        )
        raise


def of_build(chain, subject, ask):
    preview, (epoch,) = ask(PreviewStages(subject.target)), chain.epochs(1)
    claim, sizes = build.outcome(preview), [first_part(each).size for each in epoch]
    if isinstance(claim, build.NothingComes):
        assert not epoch, claim
        return [claim]
    assert epoch, claim
    assert claim.sources in (None, chain.count), claim
    assert claim.batched == (first_part(epoch[0]).ndim > 0), claim
    if claim.count == UNKNOWN:
        assert chain.dataset().cardinality() == tf.data.UNKNOWN_CARDINALITY, claim
    else:
        assert len(epoch) == (MOST_READ if claim.count == INFINITE else claim.count), claim
    if claim.sizes:
        short = [size for size in sizes if size != claim.sizes.most]
        assert max(sizes) <= claim.sizes.most, claim
        assert claim.sizes.short is None or short == [claim.sizes.short] * bool(claim.sizes.short), claim
    return [claim]


def of_shuffle(chain, subject, ask):
    order, epochs = ask(ReadOrder(subject.target)), chain.epochs()
    if not epochs[0]:
        assert not order.epochs or not len(order.epochs[0].positions)
        return []
    claims = shuffle.verdict(order)
    for claim in claims:
        assert SHUFFLE[type(claim)](claim, epochs, chain), claim
    return claims


def ranks(epoch):
    stored = {value: rank for rank, value in enumerate(sorted(set(values(epoch))))}
    return [stored[value] for value in values(epoch)]


def class_mix(claim, epochs, _):
    labels = [np.ravel(label).tolist() for _, label in epochs[0]]
    flat = [label for batch in labels for label in batch]
    groups = labels if claim.batched else [flat[start : start + 8] for start in range(0, len(flat), 8)]
    counts, found = [len(set(group)) for group in groups], claim.found
    true = (len(set(flat)), pytest.approx(statistics.mean(counts)), counts.count(1), len(groups))
    return (found.classes, found.classes_per_batch, found.one_class_batches, found.batches) == true


def stored_order(claim, epochs, _):
    order = ranks(epochs[0])
    restarts = [later for earlier, later in itertools.pairwise(order) if later < earlier]
    return restarts == [0] * (claim.passes - 1)


def whole_batches(_, epochs, chain):
    """The batches are those that the chain gives with no shuffle, whatever their order."""
    if not any(stage.name == "shuffle" for stage in chain.stages):
        return False
    for epoch in epochs:
        stored = sorted(set(values(epoch)))
        following = dict(itertools.pairwise([*stored, stored[0]]))
        pairs = [pair for batch in epoch for pair in itertools.pairwise(first_part(batch).tolist())]
        if any(following[earlier] != later for earlier, later in pairs):
            return False
    return True


def spread(claim, epochs, chain):
    order = ranks(epochs[0])
    gap = statistics.mean(abs(a - b) for a, b in itertools.pairwise(order))
    if claim.gap != pytest.approx(gap):
        return False
    places = [sum(other < rank for other in order) + order.count(rank) / 2 for rank in order]
    if claim.correlation != pytest.approx(statistics.correlation(places, range(len(order))), abs=1e-6):
        return False
    neighbours = sum(b - a == 1 for a, b in itertools.pairwise(order))
    shuffles = any(stage.name == "shuffle" for stage in chain.stages)
    return not claim.well_mixed or (shuffles and neighbours <= 4 + len(order) / 4)


def epoch_orders(claim, epochs, _):
    true = [values(epoch) for epoch in epochs]
    return claim.alike == tuple(true.index(each) + 1 for each in true[: len(claim.alike)])


SHUFFLE = {
    CouldNotTell: lambda _, epochs, chain: (
        sum(stage.name in ("flat_map", "interleave") for stage in chain.stages) > 1
    ),
    shuffle.ClassMix: class_mix,
    shuffle.StoredOrder: stored_order,
    shuffle.WholeBatches: whole_batches,
    shuffle.Spread: spread,
    shuffle.EpochOrders: epoch_orders,
}


def of_images(chain, subject, ask):
    epochs, claims = chain.epochs(8), []
    versions = {}
    for number, epoch in enumerate(epochs):
        for picture in (each for element in epoch for each in element[0].reshape(-1, 8, 8, 3)):
            versions.setdefault(round(picture[0, 0, 0] * 100), {}).setdefault(number, picture.tobytes())
    again = [list(seen.values()) for seen in versions.values() if len(seen) > 1]
    for kind, judge in ((WatchPictures, images.stages_verdict), (WatchVariations, images.variations_verdict)):
        found = ask(kind(subject.target))
        if found.ids and found.seen:
            claims += judge(
                found, {}, *augmentation(Shown(found, subject, ask(PreviewStages(subject.target)).stages))
            )
    if (found := ask(WatchBatches(subject.target))).batches:
        claims += images.batches_verdict(found, {}, 0)
    for claim in claims:
        match claim:
            case images.SamePictures():
                assert all(len(set(each)) == 1 for each in again), claim
            case images.NewPictures(later) if later:
                assert not again or any(len(set(each)) > 1 for each in again), claim
            case images.Versions(_, count) if count > 1:
                assert not again or any(len(set(each)) > 1 for each in again), claim
            case images.Unbatched():
                assert epochs[0][0][0].ndim == 3, claim
            case images.BatchContents(sizes, _, classes):
                first = [labels for _, labels in epochs[0][:4]]
                assert sizes == tuple(map(len, first)), claim
                assert classes == tuple(len(set(labels[:16])) for labels in first), claim
            case _:
                assert not isinstance(claim, images.OffRange | images.TooFaint), claim
    return claims


def of_orders(chain, subject, ask):
    if (given := epochs_or_none(chain)) is None:
        return []
    survey = ask(SurveyOrders.about(subject, Limits(), ()))
    stages = dict(zip([link.key for link in survey.chain[1:]], chain.stages, strict=True))
    for judged in survey.judged:
        reordered = chain.with_stages(stages[key] for key in judged.stages[1:])
        epochs = epochs_or_none(reordered)
        assert (epochs is None) == (judged.outcome == "fails"), judged
        if epochs is not None:
            hold_order(judged, epochs, given, reordered)
    unsure = [item for each in survey.judged if each.outcome != "wrong" for item in each.not_checked]
    return [orders.tally(survey), *(CouldNotTell(item.rule, item.reason) for item in unsure[:1])]


def hold_order(judged, epochs, given, chain):
    first, second = epochs
    if all(item.rule != "amount" for item in judged.not_checked):
        assert judged.other_amount == (len(values(first)) != len(values(given[0]))), judged
    if "frozen-order" in judged.rules:
        assert values(first) == values(second), judged
    if "empty-dataset" in judged.rules:
        assert not first, judged
    if "batch-before-shuffle" in judged.rules:
        names = [stage.name for stage in chain.stages]
        assert "shuffle" in names[names.index("batch") :], judged
    assert not {"useless-cache", "misplaced-prefetch"} & set(judged.rules), "every stage is cheap"
    if judged.outcome == "right" and not judged.not_checked:
        assert first, judged


def epochs_or_none(chain):
    try:
        return chain.epochs(2)
    except (tf.errors.OpError, ValueError, TypeError):
        return None


VIEWS = {
    "Build": (lambda rng: random_chains.numbers(rng, labels=True, endless=True), of_build),
    "Shuffle": (lambda rng: random_chains.numbers(rng, labels=True), of_shuffle),
    "Images": (random_chains.pictures, of_images),
    "Classes": (epoch_oracle.labelled, epoch_oracle.of_classes),
    "Lengths": (epoch_oracle.uneven, epoch_oracle.of_lengths),
    "Windows": (epoch_oracle.windowed, epoch_oracle.of_windows),
    "Orders": (lambda rng: random_chains.numbers(rng, 2, 3), of_orders),
}
