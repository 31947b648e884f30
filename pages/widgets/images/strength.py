"""The Strength tab: one picture under one augmentation, from none to strong."""

from collections.abc import Callable
from dataclasses import dataclass

from pages.widgets import text
from pages.widgets.asking.answers import Shown
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.images import dials as dial_controls
from pages.widgets.images.meaning import augmentation, legend, meaning_of
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.subject import ScriptSubject
from tfdata_playground.views.images.dials import Dial, dials_of
from tfdata_playground.views.images.request import Pictures
from tfdata_playground.views.images.sheets import SheetStep, sweep_html
from tfdata_playground.workspace.commands import Command

DRAWS = 10


@dataclass(frozen=True)
class Sweep:
    dials: list[Dial]
    dial: Dial
    steps: list[SheetStep]


def ask(asker: Asker, shown: Shown[Pictures]) -> Sweep | None:
    """`shown` has the row for the chain as it is. Each other row is a run of the chain with that one change."""
    subject, view = asker.current.subject, asker.view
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
        reply = asker.reply(changed.variations(view.follow, view.redraws, DRAWS))
        steps.append(
            SheetStep(
                value, reply.result, problem=words.capitalized(reply.failure.message) if reply.failure else ""
            )
        )
    return Sweep(
        dials, dial, sorted(steps, key=lambda step: step.value, reverse=dial.scale.none > dial.scale.strong)
    )


def draw(
    screen: Screen,
    shown: Shown[Pictures],
    sweep: Sweep | None,
    key: str,
    choose: Callable[[str], Command | None],
) -> None:
    if sweep is None:
        text.headline(_why_no_sweep(shown), stale=shown.stale)
        return
    dial = sweep.dial
    if augmentation(shown)[1]:
        text.headline(f"Each row repeats one draw of {dial.name}, because cache comes after it.", "concern")
    else:
        text.headline(f"From none to strong: {dial.name}. The chain has {dial.scale.name} {dial.value:g}.")
    if len(sweep.dials) > 1:
        dial_controls.choose_swept(sweep.dials, dial)

    def on_choose(chosen: str) -> Command | None:
        for step in sweep.steps:
            if chosen == f"strength {step.value}":
                return dial_controls.strength(dial, step.value)
        return choose(chosen)

    picture(
        sweep_html(sweep.steps, dial.scale.name, meaning_of(shown, screen.view)),
        f"{key} {dial.key}",
        False,
        on_choose,
    )


def method(screen: Screen, shown: Shown[Pictures]) -> str:
    return (
        f"Measured on the CPU: a row is one picture in {DRAWS} epochs, with the other augmentations as they are. "
        f"Click a row's value to use it. {legend(shown, screen.view)}"
    )


def _why_no_sweep(shown: Shown[Pictures]) -> str:
    if not augmentation(shown)[0]:
        return "This chain has no augmentation to sweep."
    if isinstance(shown.subject, ScriptSubject):
        return (
            "No strength was found in this script. Sliders need a number in a tf.image call or a Keras layer."
        )
    return "This chain's augmentations are on or off, and have no strength to sweep."
