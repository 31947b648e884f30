"""Colours that read on light and dark pages, and that colour-blind viewers can tell apart."""

from collections.abc import Sequence

from PIL import ImageColor
from plotly.colors import sample_colorscale

from tfdata_playground.stages import STAGES

# After Okabe and Ito. tests/views/blocks/test_palette.py holds their distances under three kinds of colour blindness.
FAMILIES = {
    "source": "#bcbfc2",
    "transform": "#8c76f3",
    "order": "#3074b9",
    "structure": "#3074b9",
    "branch": "#d55e00",
    "parse": "#009e73",
    "numbers": "#8c76f3",
    "text": "#8c76f3",
    "image": "#009e73",
    "sound": "#009e73",
    "augment": "#cc79a7",
    "speed": "#e69f00",
}
WAIT, STARTUP, STEP = "#e0542b", "#b9a49b", "#56b4e9"
SIDES = ("#2f8fd0", "#d55e00")
"""A's and B's."""
RULE = "rgba(128, 128, 128, 0.3)"
CLASSES = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#7b60dd", "#c4c4c4", "#8c5a2b",
)  # fmt: skip


def stage_colour(name: str) -> str:
    """By the stage's kind, or the method's name in a script. Fused stages take the first one's colour."""
    stage = STAGES.get(name.split(" + ")[0])
    return FAMILIES[stage.family if stage else "source"]


def ink_on(colour: str) -> str:
    """Black or white, whichever reads on it."""
    red, green, blue = ImageColor.getrgb(colour.replace(" ", ""))[:3]
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 120 else "white"


def class_colours(count: int) -> list[str]:
    if count <= len(CLASSES):
        return list(CLASSES[:count])
    return list(sample_colorscale("Viridis", count))


MAX_CLASSES = 20


def class_name(classes: Sequence[str], label: int | str) -> str:
    return classes[label] if isinstance(label, int) and 0 <= label < len(classes) else str(label)


def label_colours(labels: Sequence[int | str], classes: int) -> list[str]:
    """Each label's own class's, where the source names that many `classes`. Otherwise they go by their order."""
    if all(isinstance(label, int) and 0 <= label < classes <= MAX_CLASSES for label in labels):
        colours = class_colours(classes)
        return [colours[int(label)] for label in labels]
    return list(class_colours(len(labels)))
