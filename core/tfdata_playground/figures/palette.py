"""Colours that read on light and dark pages, and that colour-blind viewers can tell apart."""

from plotly.colors import sample_colorscale

from tfdata_playground.stages import STAGES

# Okabe and Ito's palette, with a violet in place of its black.
FAMILIES = {
    "source": "#8a94a3",
    "transform": "#8d7bdb",
    "order": "#2f8fd0",
    "structure": "#2f8fd0",
    "branch": "#d55e00",
    "parse": "#009e73",
    "numbers": "#8d7bdb",
    "text": "#8d7bdb",
    "image": "#009e73",
    "augment": "#cc79a7",
    "speed": "#e69f00",
}
WAIT, STARTUP, STEP = "#e0542b", "#b9a49b", "#56b4e9"
RULE = "rgba(128, 128, 128, 0.3)"
CLASSES = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#7a5fd0", "#999999", "#8c5a2b",
)  # fmt: skip


def stage_colour(name: str) -> str:
    """By the stage's kind, or the method's name in a script. Fused stages take the first one's colour."""
    stage = STAGES.get(name.split(" + ")[0])
    return FAMILIES[stage.family if stage else "source"]


def class_colours(count: int) -> list[str]:
    if count <= len(CLASSES):
        return list(CLASSES[:count])
    return list(sample_colorscale("Viridis", count))
