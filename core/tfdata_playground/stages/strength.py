"""The one number that says how strong an augmentation is."""

from dataclasses import dataclass

ROWS = 5


@dataclass(frozen=True)
class Scale:
    name: str
    """What the number is. Unless the stage says otherwise, it is the parameter of this name."""
    none: float
    strong: float
    step: float = 0.01

    def rounded(self, value: float) -> float:
        """A whole number, if the steps are."""
        return round(round(value / self.step) * self.step, 6 if self.step % 1 else None)

    def sweep(self) -> list[float]:
        """From none to strong."""
        values = (self.none + (self.strong - self.none) * row / (ROWS - 1) for row in range(ROWS))
        return list(dict.fromkeys(map(self.rounded, values)))
