"""What Replicas says about a deal, and about a restart."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground import words
from tfdata_playground.views.claims import Claim, Concern, CouldNotTell
from tfdata_playground.views.replicas.request import Dealt, Resumed

TOO_LONG = "the epoch is too long to follow to its end"


@dataclass(frozen=True)
class FirstStep(Claim):
    sizes: tuple[int, ...]
    """By replica."""
    is_usual: bool
    """Whether every step but the last is like it."""

    def sentence(self) -> str:
        takes = (
            f"{'Each' if self.is_usual else 'The first'} step takes {words.count(sum(self.sizes), 'example')}"
        )
        if len(self.sizes) == 1:
            return f"{takes}, on one GPU."
        low, high = min(self.sizes), max(self.sizes)
        each = f"{low:,}" if low == high else f"{low:,} {'or' if high == low + 1 else 'to'} {high:,}"
        return f"{takes}: {each} for each of {len(self.sizes)} GPUs."


@dataclass(frozen=True)
class EmptyBatches(Concern):
    most: int
    """The most replicas that get nothing in one step."""
    steps: tuple[int, ...]
    of_steps: int

    def sentence(self) -> str:
        gpus = f"{words.count(self.most, 'GPU')} {'gets' if self.most == 1 else 'get'} nothing"
        if self.steps == (self.of_steps - 1,):
            return f"In the {'last' if self.of_steps > 1 else 'only'} step, {gpus}."
        often = f"{len(self.steps):,} of {words.count(self.of_steps, 'step')}"
        often = "every step" if len(self.steps) == self.of_steps else often
        return f"In {often}, {'up to ' if self.most > 1 else ''}{gpus}."


@dataclass(frozen=True)
class EndsEarly(Concern):
    worker: int
    steps: int
    of_steps: int

    def sentence(self) -> str:
        steps = f"{self.steps:,} of {words.count(self.of_steps, 'step')}"
        return f"Worker {self.worker} runs out after {steps}, and then gets empty batches."


@dataclass(frozen=True)
class Coverage(Claim):
    twice: int
    never: int
    examples: int
    cut_off: int = 0

    def sentence(self) -> str:
        if not (self.twice or self.never):
            return f"No example of the {self.examples:,} is repeated or left out."
        if not self.is_concern():
            left = f"{self.never:,} {'is' if self.never == 1 else 'are'} left out"
            return f"Of {words.count(self.examples, 'example')}, {left}, as on one GPU."
        return f"Of {words.count(self.examples, 'example')}, {_missed(self.twice, self.never)}."

    def is_concern(self) -> bool:
        return self.twice > 0 or self.never > self.cut_off


@dataclass(frozen=True)
class TwiceSoFar(Concern):
    twice: int

    def sentence(self) -> str:
        return (
            f"At least {words.count(self.twice, 'example')} {'comes' if self.twice == 1 else 'come'} twice."
        )


@dataclass(frozen=True)
class PlainRestart(Claim):
    stop: int
    steps: int
    twice: int
    never: int

    def sentence(self) -> str:
        harm = (
            _missed(self.twice, self.never, "example")
            if self.is_concern()
            else "no example is repeated or left out"
        )
        return f"Stopped after {self.stop:,} of {self.steps:,} steps and started again, {harm}."

    def is_concern(self) -> bool:
        return bool(self.twice or self.never)


@dataclass(frozen=True)
class Unsavable(Concern):
    reason: str

    def sentence(self) -> str:
        return f"The iterator cannot be saved, because of {self.reason}."


def _missed(twice: int, never: int, noun: str = "") -> str:
    first = twice or never
    comes = f"{words.count(first, noun) if noun else f'{first:,}'} {'comes' if first == 1 else 'come'}"
    if not twice:
        return f"{comes} in no step"
    return f"{comes} twice and {never:,} never" if never else f"{comes} twice"


def deal_verdict(dealt: Dealt) -> list[Claim]:
    sizes, epoch = dealt.sizes, dealt.epoch
    if not sizes.size:
        return [
            CouldNotTell(
                "what each GPU gets",
                "the chain does not fill one step" if epoch.complete else "no step came in time",
            )
        ]
    claims: list[Claim] = [
        FirstStep(tuple(sizes[:, 0].tolist()), bool((sizes[:, :-1] == sizes[:, :1]).all()))
    ]
    steps, shortest, empty = sizes.shape[1], min(dealt.worker_steps), (sizes == 0).sum(axis=0)
    if shortest < steps - 1:
        claims.append(EndsEarly(dealt.worker_steps.index(shortest), shortest, steps))
    elif empty.any():
        claims.append(EmptyBatches(int(empty.max()), tuple(np.flatnonzero(empty).tolist()), steps))
    if dealt.caveat and (dealt.used == "off" or not dealt.seen_twice):
        return [*claims, CouldNotTell("whether examples are repeated or left out", dealt.caveat)]
    if epoch.complete:
        return [*claims, Coverage(dealt.seen_twice, dealt.never_seen.count, epoch.examples, dealt.cut_off)]
    if dealt.seen_twice:
        return [*claims, TwiceSoFar(dealt.seen_twice)]
    return [*claims, CouldNotTell("whether examples are repeated or left out", TOO_LONG)]


def resume_verdict(resumed: Resumed) -> list[Claim]:
    plain = resumed.restarts["plain"]
    first: Claim = PlainRestart(
        resumed.stopped_after, resumed.steps, plain.seen_twice, plain.never_seen.count
    )
    if not resumed.epoch.complete:
        first = CouldNotTell("what a restart repeats", TOO_LONG)
    return [first, *([Unsavable(resumed.obstacle)] if resumed.obstacle else [])]
