"""How strong a script's augmentations are, and the edits that change that."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from tfdata_playground.changes import Change, Rewrite
from tfdata_playground.engine.plain.failures import Spot

Numbers = float | tuple[float, ...]


@dataclass(frozen=True)
class Knob:
    """What is known of a function or a layer."""

    parameters: tuple[str, ...]
    """In the order of its signature, as far as they set its strength."""
    strong: float
    neutral: float = 0
    """The value with which it changes nothing."""
    least: float = 0
    """The lowest strength that it accepts."""


TF_IMAGE = {
    "random_brightness": Knob(("image", "max_delta"), 0.8),
    "random_hue": Knob(("image", "max_delta"), 0.5),
    "random_contrast": Knob(("image", "lower", "upper"), 1, neutral=1, least=0.001),
    "random_saturation": Knob(("image", "lower", "upper"), 1, neutral=1, least=0.001),
}
KERAS_LAYERS = {
    "RandomRotation": Knob(("factor",), 0.4),
    "RandomZoom": Knob(("height_factor", "width_factor"), 0.8),
    "RandomTranslation": Knob(("height_factor", "width_factor"), 0.8),
    "RandomShear": Knob(("x_factor", "y_factor"), 0.8),
    "RandomContrast": Knob(("factor",), 1),
    "RandomBrightness": Knob(("factor",), 0.8),
    "RandomHue": Knob(("factor",), 1),
    "RandomGrayscale": Knob(("factor",), 1),
    "RandomColorDegeneration": Knob(("factor",), 1),
    "MixUp": Knob(("alpha",), 2, least=0.001),
}


@dataclass(frozen=True)
class WrittenNumber:
    """An argument, by its offsets in the file."""

    start: int
    end: int
    value: Numbers


@dataclass(frozen=True)
class WrittenDial:
    """One call. Its strength is how far its furthest number is from the neutral one."""

    name: str
    knob: Knob
    stage: str
    """Whose function holds the call. Empty if it makes a layer."""
    file: str
    spot: Spot
    numbers: tuple[WrittenNumber, ...]

    @property
    def as_written(self) -> float:
        return self.strength(())

    def strength(self, changes: Sequence[Change]) -> float:
        texts = {(c.start, c.end): c.text for c in changes if isinstance(c, Rewrite) and c.file == self.file}
        values = [
            ast.literal_eval(texts[n.start, n.end]) if (n.start, n.end) in texts else n.value
            for n in self.numbers
        ]
        flat = [each for value in values for each in (value if isinstance(value, tuple) else [value])]
        return round(max((abs(each - self.knob.neutral) for each in flat), default=0), 6)

    def rewrites(self, strength: float) -> tuple[Rewrite, ...]:
        """All of its numbers keep their proportions."""
        neutral, ratio = self.knob.neutral, max(strength, self.knob.least) / self.as_written

        def scaled(value: float) -> float:
            moved = round(neutral + (value - neutral) * ratio, 4)
            return max(0.0, moved) if neutral else moved

        def text(value: Numbers) -> str:
            return repr(tuple(map(scaled, value)) if isinstance(value, tuple) else scaled(value))

        return tuple(Rewrite(self.stage, self.file, n.start, n.end, text(n.value)) for n in self.numbers)
