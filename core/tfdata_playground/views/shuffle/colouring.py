"""The colours of examples in pictures of an order."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.views.blocks.palette import MAX_CLASSES, class_colours, class_name, label_colours
from tfdata_playground.views.blocks.tables import legend_html
from tfdata_playground.views.shuffle.request import Epoch


class Colouring:
    """Examples are coloured by class or, without usable labels, by their part of the source."""

    def __init__(self, epochs: Sequence[Epoch], classes: Sequence[str]) -> None:
        labels = [epoch.labels for epoch in epochs if epoch.labels is not None]
        self._labels = np.unique(np.concatenate(labels)) if labels else np.zeros(0, np.int64)
        self.by_class = 0 < len(self._labels) <= MAX_CLASSES
        end = max(int(epoch.positions.max(initial=0)) for epoch in epochs) + 1
        self._edges = np.unique(np.linspace(0, end, 5).round().astype(np.int64))
        if self.by_class:
            texts = epochs[0].class_names
            self.names = [class_name(classes, texts.get(label, label)) for label in self._labels.tolist()]
            self.colours = label_colours(self._labels.tolist(), len(classes))
        else:
            self.names = [
                f"stored {a:,}–{b - 1:,}" for a, b in zip(self._edges, self._edges[1:], strict=False)
            ]
            self.colours = class_colours(len(self.names))

    def of(self, epoch: Epoch) -> Ints:
        if self.by_class and epoch.labels is not None:
            found = np.searchsorted(self._labels, epoch.labels)
        else:
            found = np.searchsorted(self._edges, epoch.positions, side="right") - 1
        return found.clip(0, len(self.names) - 1).astype(np.int64)

    def legend(self) -> Markup:
        return legend_html(zip(self.names, self.colours, strict=True))
