"""Finding the views. A folder here is one if it has a `request.py`."""

import importlib
from pathlib import Path

from tfdata_playground.views.settings import Page

FOLDERS = [file.parent for file in sorted(Path(__file__).parent.glob("*/request.py"))]


def pages() -> list[Page]:
    return [importlib.import_module(f"{__package__}.{folder.name}.request").PAGE for folder in FOLDERS]


def load_probes() -> None:
    """Each registers itself as the answer to its request. This imports TensorFlow."""
    for folder in FOLDERS:
        for file in sorted([*folder.glob("probe.py"), *folder.glob("probe/[a-z]*.py")]):
            importlib.import_module(
                ".".join([__package__, *file.relative_to(folder.parent).with_suffix("").parts])
            )
