"""From text to ids, with Keras layers."""

from dataclasses import replace
from typing import Literal

from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import LABEL, Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import comma_separated, param
from tfdata_playground.stages.learning import Learning


def _layer(out: StageWriter, name: str, data: Raw, layer: str, **settings: object) -> Raw:
    out.module.imports.add("import keras")
    name = out.module.fresh(name)
    out.setup(f"{name} = {call(f'keras.layers.{layer}', **settings)}")
    if data:
        out.setup(f"{name}.adapt({data})")
    return Raw(name)


class TextVectorization(Learning):
    """Split text into words, and number them by a vocabulary adapted on the data above. 0 pads; 1 is unknown."""

    kind = "text_vectorization"
    family = "text"
    example = '"The cat, the hat" becomes [2 4 2 3]'
    roles = ("text", "record")

    max_tokens: int | None = param(1000, "The vocabulary's size. Empty: every word.", ge=3, le=10**7)
    output_sequence_length: int | None = param(
        None, "Cut or pad to this length. Empty: as it is.", ge=1, le=10**5
    )
    standardize: Literal["lower_and_strip_punctuation", "lower", "strip_punctuation", "none"] = param(
        "lower_and_strip_punctuation", "How text is cleaned first.", rare=True, wide=True
    )
    split: Literal["whitespace", "character"] = param("whitespace", "What a token is.", rare=True)

    def caption(self) -> str:
        return f"{self.max_tokens:,}" if self.max_tokens else ""

    def slot(self, function: Function, prefer: str = "text") -> Slot:
        return super().slot(function, prefer)

    def learn(self, out: StageWriter, slot: Slot, data: Raw) -> Raw:
        cleaning = {"lower_and_strip_punctuation": None, "none": Raw("None")}.get(
            self.standardize, self.standardize
        )
        return _layer(
            out,
            "vectorizer",
            data,
            "TextVectorization",
            max_tokens=self.max_tokens,
            output_sequence_length=self.output_sequence_length,
            standardize=cleaning,
            split=None if self.split == "whitespace" else self.split,
        )

    def use(self, function: Function, slot: Slot, learned: Raw) -> None:
        function.assign(slot, call(learned, slot.name), Part("tokens", "tokens", vocabulary=function.node))


class StringLookup(Learning):
    """Number strings by a vocabulary, typed or adapted on the data above. 0 is unknown, but labels start at 0."""

    kind = "string_lookup"
    family = "text"
    example = "over red, green, blue, the strings red, green, pink become 1 2 0"
    flattens = True
    roles = ("text", "record")

    vocabulary: str = param("", "The known strings, separated by commas. Empty: adapt on the data.")
    max_tokens: int | None = param(
        None, "When adapting, the vocabulary's size. Empty: all.", ge=2, le=10**7, rare=True
    )

    def adapts(self, slot: Slot) -> bool:
        return not self._known(slot)

    def needs_all(self, slot: Slot) -> bool:
        """A label has no number for unknown values, unless the vocabulary is cut short."""
        return _is_label(slot) and (self.max_tokens is None or bool(self.vocabulary.strip()))

    def slot(self, function: Function, prefer: str = "label") -> Slot:
        return super().slot(function, prefer)

    def learn(self, out: StageWriter, slot: Slot, data: Raw) -> Raw:
        known = self._known(slot)
        if len(set(known)) < len(known):
            raise PlaygroundError(f"{max(known, key=known.count)!r} is in the vocabulary twice.")
        if "" in known:
            raise PlaygroundError(
                "some rows have an empty label. Drop them with a filter above it, and type the vocabulary."
            )
        layer = _layer(
            out,
            "lookup",
            data,
            "StringLookup",
            vocabulary=known or None,
            max_tokens=None if known else self.max_tokens,
            num_oov_indices=0 if self.needs_all(slot) else None,
        )
        out.module.learned[layer] = tuple(known) if self.needs_all(slot) else ()
        return layer

    def use(self, function: Function, slot: Slot, learned: Raw) -> None:
        part = LABEL if _is_label(slot) else Part("ids", "tokens")
        if classes := function.module.learned[learned]:
            function.facts["classes"] = classes
        function.assign(slot, call(learned, slot.name), replace(part, vocabulary=function.node))

    def _known(self, slot: Slot) -> list[str]:
        in_table = list(map(str, slot.part.values)) if self.needs_all(slot) else []
        return comma_separated(self.vocabulary) or in_table


def _is_label(slot: Slot) -> bool:
    return slot.part.name == "label" or slot.path[-1:] == ("label",)
