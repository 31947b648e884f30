"""The pages' figures as the output of a notebook's cell. They need no network and no server."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup

from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.plain.specs import spec_text
from tfdata_playground.views.blocks.assets import asset
from tfdata_playground.views.blocks.html import headline_html, note_html, view_html
from tfdata_playground.views.blocks.markup import join
from tfdata_playground.views.build import verdict
from tfdata_playground.views.build.figure import flow_html
from tfdata_playground.views.build.request import Preview
from tfdata_playground.views.doctor.figure import finding_html, rules_html
from tfdata_playground.views.doctor.verdict import by_symptom, headline, not_checked, place
from tfdata_playground.views.images.frames import Meaning
from tfdata_playground.views.images.request import Batches
from tfdata_playground.views.images.sheets import batches_html
from tfdata_playground.views.timeline.figure import overlap_parts
from tfdata_playground.views.timeline.request import Timeline
from tfdata_playground.views.timeline.verdict import arithmetic, cause


@dataclass(frozen=True, repr=False)
class Drawing:
    """A notebook draws it. Anywhere else, it prints as its sentences."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


class DrawnDiagnosis(Diagnosis):
    def _repr_html_(self) -> str:
        concern = not self.ok or bool(self.not_checked)
        parts = [headline_html(headline(self), "concern" if concern else "plain")]
        parts += map(note_html, not_checked(self))
        for symptom, findings in by_symptom(self).items():
            parts.append(Markup("<h4>{}</h4>").format(symptom))
            parts += [view_html(finding_html(each, place(each))) for each in findings]
        return _cell([*parts, view_html(rules_html(self)), note_html(" ".join([self.read, *self.sampling]))])


def stages_drawing(preview: Preview, batches: Batches | None) -> Drawing:
    outcome = verdict.outcome(preview)
    parts = [headline_html(outcome), view_html(flow_html(preview, {}, clickable=False))]
    parts += [view_html(batches_html(batches, Meaning({}, (), {})))] if batches and batches.batches else []
    parts.append(note_html("Measured on a copy of the Dataset, in its first epoch."))
    rows = [f"{stage.name}: {spec_text(stage.spec)}" for stage in preview.stages]
    return Drawing(_cell(parts), "\n".join([outcome, *rows]))


def timeline_drawing(timeline: Timeline, method: str) -> Drawing:
    parts = [*overlap_parts(timeline, False), note_html(method)]
    lines = [arithmetic(timeline), cause(timeline)[0], *timeline.notes, method]
    script = asset("dom.js", "overlap.js") + 'cell.querySelectorAll(".overlap").forEach(playOverlap);'
    return Drawing(_cell(parts, script), "\n".join(lines))


def _cell(parts: Iterable[Markup], script: str = "") -> str:
    """The styles are nested in one class, so that they do not reach the rest of the notebook."""
    styles = asset("page.css", "film.css", "images.css", "overlap.css", "picture.css", "notebook.css")
    name = f"tfdata-{secrets.token_hex(4)}"
    script = script and f'<script>((cell) => {{ {script} }})(document.getElementById("{name}"));</script>'
    cell = f'<div class="tfdata-cell" id="{name}">{join(parts)!s}</div>'
    return f"<style>.tfdata-cell {{ {styles} }}</style>{cell}{script}"
