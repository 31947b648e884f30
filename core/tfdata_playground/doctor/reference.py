"""The reference page, from the rules: `python -m tfdata_playground.doctor.reference > docs/rules.md`."""

import difflib
import textwrap

from tfdata_playground.doctor.findings import SYMPTOMS
from tfdata_playground.doctor.rule import Rule, code
from tfdata_playground.doctor.rules import RULES

HEAD = """\
# Rules

Generated from `core/tfdata_playground/doctor/rules`. In each example, `-` marks the faulty lines and `+` the
corrected ones; both versions run as tests. [Doctor](doctor.md) explains how to run the rules.
"""


def page() -> str:
    rows = [
        f"| {title} | {', '.join(f'[`{r.id}`](#{r.id})' for r in RULES.values() if r.symptom == symptom)} |"
        for symptom, title in SYMPTOMS.items()
    ]
    return "\n".join([HEAD, "| Symptom | Rules |", "|---|---|", *rows, "", *map(_entry, RULES.values())])


def _entry(rule: Rule) -> str:
    setup, faulty, corrected = (code(text).splitlines() for text in (rule.setup, rule.faulty, rule.corrected))
    changes = list(difflib.unified_diff(setup + faulty, setup + corrected, n=100, lineterm=""))[3:]
    paragraphs = [rule.explanation, f"**{rule.severity.capitalize()}.** {rule.consequence} {rule.advice}"]
    text = "\n\n".join(
        textwrap.fill(p, 115, break_on_hyphens=False, break_long_words=False) for p in paragraphs
    )
    example = "\n".join(line.rstrip() for line in changes)
    return f"## {rule.id}\n\n{text}\n\n```diff\n{example}\n```\n"


if __name__ == "__main__":
    print(page(), end="")
