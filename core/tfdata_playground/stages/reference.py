"""The reference page, from the stages: `python -m tfdata_playground.stages.reference > docs/stages.md`."""

import textwrap
from typing import get_args

from tfdata_playground.codegen.literals import literal
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.base import Family, MapStage, PartStage, Source, Stage
from tfdata_playground.stages.forms import FormField, form

HEAD = """\
# Stages

Generated from `core/tfdata_playground/stages`. The names are those on the cards, in [pipeline files](formats.md)
and in lessons.
"""
COMMON = {field.name: field for field in form(PartStage)}
COLUMNS = ["| Parameter | Default | Meaning |", "|---|---|---|"]


def page() -> str:
    families = {family: [s for s in STAGES.values() if s.family == family] for family in get_args(Family)}
    index = [
        f"| {name} | {', '.join(f'[`{s.kind}`](#{s.kind})' for s in stages)} |"
        for name, stages in families.items()
    ]
    common = [_row(PartStage, field) for field in COMMON.values()]
    entries = [_entry(stage) for stages in families.values() for stage in stages]
    return "\n".join(
        [
            HEAD,
            "| Family | Stages |",
            "|---|---|",
            *index,
            "",
            "Many stages share these:",
            "",
            *COLUMNS,
            *common,
            "",
            *entries,
        ]
    )


def _entry(stage: type[Stage]) -> str:
    shared = [
        field.name for field in form(stage) if field.name in COMMON and issubclass(stage, MapStage | Source)
    ]
    rows = [_row(stage, field) for field in form(stage) if field.name not in shared]
    sentences = [stage.help(), (f"Example: {stage.example}." if stage.example else "")]
    sentences += [f"It also takes {', '.join(f'`{name}`' for name in shared)}."] if shared else []
    text = textwrap.fill(_plain(" ".join(filter(None, sentences))), 115, break_on_hyphens=False)
    return "\n".join([f"## {stage.kind}", "", text, *(["", *COLUMNS, *rows] if rows else []), ""])


def _row(stage: type[Stage], field: FormField) -> str:
    choices = f" One of: {', '.join(field.choices)}." if field.choices else ""
    return f"| `{field.name}` | `{literal(stage.defaults()[field.name])}` | {_plain(field.help + choices)} |"


def _plain(text: str) -> str:
    return text.replace("*", "\\*").replace("|", "\\|").replace("<", "\\<")


if __name__ == "__main__":
    print(page(), end="")
