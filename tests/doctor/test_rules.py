"""Each rule against its own two examples, and against pipelines in other styles."""

import re
import subprocess
from pathlib import Path

import pytest

from support import ROOT, loud, only
from tfdata_playground.doctor import reference
from tfdata_playground.doctor.findings import FULL_PASS
from tfdata_playground.doctor.rules import RULES

PREAMBLE, *STYLES = (Path(__file__).parent / "styles.txt").read_text().split("\n\n", 1)[1].split("\n=== ")

ONLY_ADVISED = {
    "exhausted-generator",
    "swallowed-errors",
    "adapt-leak",
    "lists-misaligned",
    "boxes-not-moved",
    "constant-label",
    "id-range",
    "class-runs-out",
    "unsavable-iterator",
    "restarted-iterator",
}


def needed_by(rule):
    return {"shards": {"shards": True}, "several replicas": {"workers": 2}}.get(rule.needs, {})


def saved(folder, text):
    (folder / "train.py").write_text(text)
    return folder / "train.py"


def test_the_public_ids_keep_their_severity():
    by_severity = {
        "error": "split-leak shard-overlap pairs-misaligned frozen-augmentation trace-time-random value-range "
        "exhausted-generator empty-dataset endless-cache stale-cache discarded-result mask-interpolation",
        "warning": "frozen-order weak-shuffle batch-before-shuffle batch-shared-random partial-cache double-batch "
        "dropped-examples swallowed-errors shuffle-memory cache-memory inert-augmentation augmented-validation "
        "skewed-split",
        "note": "repeat-before-shuffle no-prefetch serial-map unvectorized-map python-in-map padding-waste "
        "nondeterministic-order shuffle-after-decode",
    }
    released = {name: severity for severity, names in by_severity.items() for name in names.split()}
    assert {rule.id: rule.severity for rule in RULES.values()}.items() >= released.items()


def test_the_reference_page_is_that_of_the_rules():
    assert (ROOT / "docs/rules.md").read_text() == reference.page()


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_rule_fires_on_its_faulty_example_and_not_after_its_diff(here, tmp_path, rule):
    path = saved(tmp_path, rule.example(corrected=False))
    (finding,) = here.diagnose(path, *rule.outputs, **needed_by(rule), ignore=only(rule.id)).findings
    assert re.search(r"\d", finding.evidence)
    assert finding.exhibit.rows
    assert finding.stage_name in path.read_text().splitlines()[finding.line - 1]
    assert finding.fix.verified == (rule.id not in ONLY_ADVISED)
    if finding.fix.diff:
        subprocess.run(["git", "apply", "-"], input=finding.fix.diff, text=True, cwd=tmp_path, check=True)
        again = here.diagnose(path, *rule.outputs, **needed_by(rule), ignore=only(rule.id))
        assert (again.findings, again.checked) == ([], [rule.id])


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_corrected_example_is_clean(here, tmp_path, rule):
    notes = {other.id for other in RULES.values() if other.severity == "note"} - {rule.id}
    path = saved(tmp_path, rule.example(corrected=True))
    diagnosis = here.diagnose(path, *rule.outputs, **needed_by(rule), ignore=frozenset([*notes, FULL_PASS]))
    assert (diagnosis.findings, diagnosis.not_checked) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES, ids=lambda style: style.partition("\n")[0])
def test_other_styles(here, tmp_path, style):
    header, body = style.split("\n", 1)
    rule, *outputs = header.partition(":")[0].split()
    rules = {"notes": False} if rule == "clean" else {"ignore": only(rule)}
    # Its filter never passes anything, so it takes as long as it is given.
    rules |= {"time_budget": 2} if "endless input" in header else {}
    diagnosis = here.diagnose(saved(tmp_path, PREAMBLE + body), *outputs, shards="worker" in header, **rules)
    notes = {each.rule for each in diagnosis.findings if RULES[each.rule].severity == "note"} & {rule}
    assert loud(diagnosis) | notes == {rule} - {"clean"}
    assert not [item for item in diagnosis.not_checked if "experiment failed" in item.reason]
