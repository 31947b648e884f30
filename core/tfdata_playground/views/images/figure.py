"""Pictures as blocks. The last block of each list says how they were made."""

from collections.abc import Sequence
from typing import Any

from tfdata_playground import words
from tfdata_playground.subject.base import Shown
from tfdata_playground.views import claims
from tfdata_playground.views.blocks import Block, Controls, Headline, Note, Picture
from tfdata_playground.views.claims import Claim
from tfdata_playground.views.images import verdict
from tfdata_playground.views.images.dials import Dial, moving_boxes
from tfdata_playground.views.images.grid import grid_html
from tfdata_playground.views.images.meaning import augmentation, legend, meaning_of
from tfdata_playground.views.images.request import Batches, Pictures
from tfdata_playground.views.images.sheets import SheetStep, batches_html, sweep_html, variations_html
from tfdata_playground.views.settings import Settings

SAMPLED = "Only a sample went through the chain, to keep it quick."
DRAWS = 10
"""In a row of the sweep."""


def why_no_pictures(shown: Shown[Pictures] | Shown[Batches]) -> str:
    """Nothing if there are some."""
    result = shown.result
    if result.batches if isinstance(result, Batches) else result.seen:
        return ""
    if result.stages:
        return "No picture reaches the end of this chain."
    if has_images(shown):
        return "These are still file paths. Add a decode stage to see the pictures."
    return "This chain holds no images."


def has_images(shown: Shown[Pictures] | Shown[Batches]) -> bool:
    """At any stage, decoded or as paths."""
    return bool(shown.result.stages) or any(flow.has("path") for flow in shown.subject.flows.values())


def tab_blocks(
    tab: str, shown: Shown[Any], other: Shown[Any] | None, check: verdict.DrawCheck, view: Settings
) -> list[Block]:
    if tab == "Batch":
        return batches_blocks(shown, view, check)
    if tab == "Variations":
        return variations_blocks(shown, view)
    return stages_blocks(shown, view, other.result if other and other.result.seen else None, check)


def stages_blocks(
    shown: Shown[Pictures], view: Settings, other: Pictures | None, check: verdict.DrawCheck
) -> list[Block]:
    pictures, meaning = shown.result, meaning_of(shown, view)
    said = verdict.stages_verdict(pictures, meaning.ranges, *augmentation(shown))
    among = (
        f"{len(pictures.ids)} of {words.count(pictures.total, 'picture')}"
        if pictures.total
        else "a few early pictures"
    )
    how = f"{among}. {SAMPLED if pictures.sampled else 'Whole epochs were run.'}"
    return _blocks(shown, view, said, check, Picture("grid", grid_html(pictures, meaning, other)), how)


def batches_blocks(shown: Shown[Batches], view: Settings, check: verdict.DrawCheck = None) -> list[Block]:
    found, meaning = shown.result, meaning_of(shown, view)
    said = verdict.batches_verdict(found, meaning.ranges, len(meaning.classes))
    if found.epoch is None:
        how = "an endless chain has no epochs, so Redraw goes on to later batches."
    else:
        how = f"the start of epoch {found.epoch + 1}. {found.shortcut}".strip()
    return _blocks(shown, view, said, check, Picture("batches", batches_html(found, meaning)), how)


def variations_blocks(shown: Shown[Pictures], view: Settings) -> list[Block]:
    pictures, meaning = shown.result, meaning_of(shown, view)
    said = verdict.variations_verdict(pictures, meaning.ranges, *augmentation(shown))
    how = f"epochs {pictures.first_epoch + 1} to {pictures.first_epoch + pictures.epochs}. {SAMPLED}"
    return _blocks(shown, view, said, None, Picture("variations", variations_html(pictures, meaning)), how)


def sweep_blocks(
    shown: Shown[Pictures], view: Settings, dial: Dial, steps: Sequence[SheetStep]
) -> list[Block]:
    if augmentation(shown)[1]:
        headline = Headline(
            f"Each row repeats one draw of {dial.name}, because cache comes after it.", "concern"
        )
    else:
        headline = Headline(
            f"From none to strong: {dial.name}. The chain has {dial.scale.name} {dial.value:g}."
        )
    method = Note(
        f"Measured on the CPU: a row is one picture in {DRAWS} epochs, with the other augmentations as they are.",
        f"Click a row's value to use it. {legend(shown, view)}",
    )
    html = sweep_html(steps, dial.scale.name, meaning_of(shown, view))
    return [headline, Controls(), Picture(f"sweep {dial.key}", html), method]


def _blocks(
    shown: Shown[Any],
    view: Settings,
    said: list[Claim],
    check: verdict.DrawCheck,
    picture: Picture,
    how: str,
) -> list[Block]:
    left_behind = [node for node, moves in moving_boxes(shown.subject).items() if not moves]
    if stages := [stage for stage in shown.stages if stage.key in left_behind]:
        said = verdict.with_boxes_left_behind(said, stages)
    said = verdict.with_draw_check(said, None if shown.stale else check, shown.stages)
    return [claims.headline(said), picture, Note(f"Measured on the CPU: {how}", legend(shown, view))]
