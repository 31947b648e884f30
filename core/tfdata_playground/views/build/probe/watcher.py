"""Collecting one stage's sample during a preview's pass."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from tfdata_playground.engine.graph.arrays import PassingElement, digest, nbytes, summarize
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Trait
from tfdata_playground.engine.plain.ids import related
from tfdata_playground.engine.plain.specs import Form, has_form, leaves, looks_like_image
from tfdata_playground.views.build.request import PICTURES_SHOWN, Element, Example, Preview, StageSample

EXAMPLES_SHOWN, MOST_WANTED = 16, 20
THUMBNAIL_SIDE = 64
TOKENS_COUNTED = 2_000
FEW_NUMBERS, SHORTEST_LINE, SHORTEST_SOUND, LONGEST_SOUND = 12, 24, 4_000, 80_000
Lengths = dict[int | None, list[int | None]]
"""By id, the length of each of an example's tensors just before it was padded."""


class Watcher:
    def __init__(self, chain: Chain, key: str, preview: Preview, lengths: Lengths) -> None:
        self.stage, self._preview, self._lengths = chain.by_key[key], preview, lengths
        self.sample = StageSample()
        self.digests: list[str] = []
        self.seen = 0
        self.furthest = 0
        """The most elements that it has given in one iteration."""
        info = self.stage.info
        self._chosen = preview.forms.get(key, "")
        tensors = [(t.shape and t.shape[info.batch_dims :], t.dtype) for _, t in leaves(info.spec)]
        images = any(
            looks_like_image(*tensor) or has_form(*tensor, self._form(*tensor)) for tensor in tensors
        )
        self.wanted = (2 if images else 8) if info.batch_dims else (10 if images else MOST_WANTED)
        above = [chain.by_key[other] for other in chain.paths_to(self.stage)]
        self._padded = any(stage.has(Trait.PADS) for stage in above)
        self._zero_pads = any(stage.info.vocabulary[:1] == ("",) for stage in above)
        self._feeds_padding = any(
            stage.has(Trait.PADS) and key in stage.info.inputs for stage in chain.stages
        )
        self._ids_at = _looked_up(chain, key)

    @property
    def full(self) -> bool:
        counted = self._ids_at is None or max(self.seen, self.sample.tokens) >= TOKENS_COUNTED
        return (len(self.sample.elements) >= self.wanted and counted) or self.sample.count is not None

    def observe(self, passing: PassingElement) -> None:
        sample = self.sample
        if passing.position == 0 and self.seen and sample.count is None:
            sample.count = self.seen  # something below is reading it again
        self.seen += 1
        self.furthest = max(self.furthest, passing.position + 1)
        if self._feeds_padding and passing.ids is not None and passing.ids.ndim == 0:
            self._lengths[int(passing.ids)] = [len(array) if array.ndim else None for array in passing.arrays]
        if sample.count is not None:
            return
        if len(sample.elements) < self.wanted:
            sample.elements.append(self._element(passing))
            if self.stage.key == self._preview.stages[-1].key:
                self.digests.append(digest(passing.arrays))
        if self._ids_at is not None and sample.tokens < TOKENS_COUNTED:
            self._count_tokens(passing.arrays[self._ids_at])
        if sample.followed is None and passing.ids is not None and passing.ids.size:
            if self._preview.follow is None:
                self._preview.follow = int(passing.ids.flat[0])
            matches = related(passing.ids, self._preview.follow)
            if matches.any():
                index = tuple(map(int, np.unravel_index(matches.argmax(), passing.ids.shape)))
                sample.followed = (
                    passing.position,
                    self._example(int(passing.ids[index]), passing.example(index), playable=True),
                )

    def _element(self, passing: PassingElement) -> Element:
        examples = tuple(
            self._example(*example, side=THUMBNAIL_SIDE if number < PICTURES_SHOWN else 1)
            for number, example in enumerate(itertools.islice(passing.examples(), EXAMPLES_SHOWN))
        )
        real = total = 0
        for example_id, arrays in passing.examples() if self._padded or self._zero_pads else ():
            for array, length in zip(arrays, self._real_lengths(example_id, arrays), strict=True):
                real, total = (real, total) if length is None else (real + length, total + len(array))
        size = 1 if passing.ids is None else passing.ids.size
        rows = next((len(array) for array in passing.arrays[:1] if array.ndim), None)
        return Element(examples, size, nbytes(passing.arrays), 1 - real / total if total else None, rows)

    def _example(
        self, example_id: int | None, arrays: list[Any], side: int = THUMBNAIL_SIDE, playable: bool = False
    ) -> Example:
        values = []
        for array, length in zip(arrays, self._real_lengths(example_id, arrays), strict=True):
            form = self._form(np.shape(array), np.asarray(array).dtype.name) or _by_values(np.asarray(array))
            value = replace(summarize(array, side, form), length=length)
            if playable and value.form == "sound":
                value = replace(
                    value,
                    samples=array[:LONGEST_SOUND].reshape(min(len(array), LONGEST_SOUND), -1).mean(axis=1),
                )
            values.append(value)
        return Example(example_id, tuple(values))

    def _form(self, shape: tuple[int | None, ...] | None, dtype: str) -> Form:
        """Unless a form was chosen, a few numbers are easier to read as they are, and so are whole ones."""
        is_long = bool(shape) and shape is not None and (shape[0] is None or shape[0] > FEW_NUMBERS)
        return self._chosen or (self.stage.info.form if is_long and "float" in dtype else "")

    def _real_lengths(self, example_id: int | None, arrays: list[Any]) -> list[int | None]:
        """A zero is padding among token ids. Elsewhere it may be a value, so the earlier length decides."""
        before = self._lengths.get(example_id, []) if self._padded else []
        lengths = before if len(before) == len(arrays) else [None] * len(arrays)
        real: list[int | None] = []
        for array, length in zip(arrays, lengths, strict=True):
            tokens = self._zero_pads and np.ndim(array) == 1 and array.dtype == np.int64
            real.append(int(np.count_nonzero(array)) if tokens else length if np.ndim(array) else None)
        return real

    def _count_tokens(self, ids: np.ndarray) -> None:
        vocabulary = self.stage.info.vocabulary
        flat = np.concatenate([np.ravel(row) for row in ids]) if ids.dtype == object and ids.size else ids
        self.sample.tokens += int(np.count_nonzero(flat)) if vocabulary[0] == "" else flat.size
        self.sample.unknown_tokens += int(
            np.isin(flat, [n for n in (0, 1) if vocabulary[n : n + 1] == ("[UNK]",)]).sum()
        )


def _by_values(array: np.ndarray) -> Form:
    """A long vector that swings about 0 is a sound, and one whose neighbours are alike is a line."""
    if array.dtype.kind != "f" or array.shape[1:] not in ((), (1,)) or array.size < SHORTEST_LINE:
        return ""
    values = np.nan_to_num(array.ravel().astype(float), posinf=0, neginf=0)
    if array.size >= SHORTEST_SOUND and abs(values.mean()) < 0.1 * values.std():
        return "sound"
    return "line" if np.diff(values).var() < 0.5 * values.var() else ""


def _looked_up(chain: Chain, key: str) -> int | None:
    """For a stage with a vocabulary, the tensor that it turns from strings into ids."""
    info = chain.by_key[key].info
    if not info.vocabulary:
        return None
    pairs = zip(leaves(chain.by_key[info.inputs[0]].info.spec), leaves(info.spec), strict=False)
    return next(
        (n for n, ((_, a), (_, b)) in enumerate(pairs) if (a.dtype, b.dtype) == ("string", "int64")), None
    )
