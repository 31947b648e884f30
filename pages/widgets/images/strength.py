"""The Strength tab: one picture under one augmentation, from none to strong."""

from collections.abc import Callable
from dataclasses import dataclass

from pages.widgets import drawing, text
from pages.widgets.asking.asker import Asker
from pages.widgets.images import dials as dial_controls
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.subject import ScriptSubject
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.blocks import Block, Note
from tfdata_playground.views.images.dials import Dial, dials_of
from tfdata_playground.views.images.figure import DRAWS, sweep_blocks
from tfdata_playground.views.images.meaning import augmentation
from tfdata_playground.views.images.request import ImagesSettings, Pictures, WatchVariations
from tfdata_playground.views.images.sheets import SheetStep
from tfdata_playground.workspace.commands import Command


@dataclass(frozen=True)
class Sweep:
    dials: list[Dial]
    dial: Dial
    steps: list[SheetStep]


def ask(asker: Asker, shown: Shown[Pictures]) -> Sweep | None:
    """`shown` has the row for the chain as it is. Each other row is a run of the chain with that one change."""
    subject, view = asker.current.subject, ImagesSettings.of(asker.view)
    dials = dials_of(subject, shown.result.dials)
    dial = dial_controls.swept(dials, view.swept)
    if dial is None or not shown.result.ids:
        return None
    steps = [SheetStep(dial.value, None if shown.stale else shown.result, current=True)]
    for value in (value for value in dial.scale.sweep() if value != dial.value):
        changed = subject.changed(dial.changes(value))
        if changed.problem:
            steps.append(SheetStep(value, None, problem=words.capitalized(changed.problem.message)))
            continue
        reply = asker.reply(WatchVariations.of(changed, view, DRAWS))
        steps.append(
            SheetStep(
                value, reply.result, problem=words.capitalized(reply.failure.message) if reply.failure else ""
            )
        )
    return Sweep(
        dials, dial, sorted(steps, key=lambda step: step.value, reverse=dial.scale.none > dial.scale.strong)
    )


def draw(
    screen: Screen, shown: Shown[Pictures], sweep: Sweep | None, choose: Callable[[str], Command | None]
) -> Block:
    """It returns the note on the method, which goes below the controls."""
    if sweep is None:
        text.headline(_why_no_sweep(shown), stale=shown.stale)
        return Note()

    def on_choose(chosen: str) -> Command | None:
        for step in sweep.steps:
            if chosen == f"strength {step.value}":
                return dial_controls.strength(sweep.dial, step.value)
        return choose(chosen)

    *blocks, method = sweep_blocks(shown, screen.view, sweep.dial, sweep.steps)
    drawing.draw(
        blocks, offer=on_choose, controls=lambda _: dial_controls.choose_swept(sweep.dials, sweep.dial)
    )
    return method


def _why_no_sweep(shown: Shown[Pictures]) -> str:
    if not augmentation(shown)[0]:
        return "This chain has no augmentation to sweep."
    if isinstance(shown.subject, ScriptSubject):
        return (
            "No strength was found in this script. Sliders need a number in a tf.image call or a Keras layer."
        )
    return "This chain's augmentations are on or off, and have no strength to sweep."
