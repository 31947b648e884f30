"""Which of a record's features are bounding boxes, by their names."""

import re
from collections.abc import Sequence

from tfdata_playground.tfrecord.contents import shared_start

MASK_KEY = re.compile(r"mask|segment|annotation", re.IGNORECASE)
CORNERS = ("ymin", "xmin", "ymax", "xmax")
MOST_SHARE = 2
"""An edge beyond this is in pixels, and not a share of the image."""


def corner_keys(keys: Sequence[str]) -> list[str]:
    """Four named ymin and so on, or one named bbox, which does not say how it holds them."""
    plain = {key: re.sub(r"[^a-z]|s$", "", key.lower()) for key in keys}
    corners = [next((key for key in keys if plain[key].endswith(corner)), "") for corner in CORNERS]
    return corners if all(corners) else [key for key in keys if plain[key].endswith("bbox")][:1]


def class_keys(keys: Sequence[str], corners: Sequence[str]) -> list[str]:
    """Those that may hold the boxes' classes, the likeliest first."""
    named = [key for key in keys if re.search(r"class|label", key) and not MASK_KEY.search(key)]
    return sorted(named, key=lambda key: (shared_start(key, corners[0]), key), reverse=True)
