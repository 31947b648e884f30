"""A verdict is a list of claims. Each holds what was measured and makes its sentence from that, so a test can
hold it against plain TensorFlow."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from tfdata_playground.views.blocks import Headline


class Claim(ABC):
    @abstractmethod
    def sentence(self) -> str: ...

    def is_concern(self) -> bool:
        return False


class Concern(Claim):
    def is_concern(self) -> bool:
        return True


@dataclass(frozen=True)
class CouldNotTell(Claim):
    question: str
    """As in "whether the step waits"."""
    reason: str

    def sentence(self) -> str:
        return f"Could not tell {self.question}: {self.reason}."


@dataclass(frozen=True)
class Pending(Claim):
    """What is being done to settle it."""

    doing: str

    def sentence(self) -> str:
        return f"{self.doing}…"


def headline(claims: Sequence[Claim], kind: type[Headline] = Headline) -> Headline:
    text = " ".join(claim.sentence() for claim in claims)
    return kind.of((text, any(claim.is_concern() for claim in claims)))
