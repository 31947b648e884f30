"""`check` on whole training programs, unedited."""

import json
from pathlib import Path

import pytest

from support import applies, files_in, needing

pytestmark = pytest.mark.slow

PREAMBLE, *PROGRAMS = (Path(__file__).parent / "programs.txt").read_text().split("\n\n", 1)[1].split("\n=== ")


def case(program):
    header, body = program.split("\n", 1)
    verdict, _, style = header.partition(": ")
    rule, evaluation, *needs = verdict.split()
    return pytest.param(rule, int(evaluation), body, id=style, marks=needing(*needs[1:]))


@pytest.mark.parametrize(("rule", "evaluation", "body"), list(map(case, PROGRAMS)))
def test_a_program_is_checked_and_does_no_harm(command, tmp_path, monkeypatch, rule, evaluation, body):
    (tmp_path / "train.py").write_text(PREAMBLE + body)
    for name in ("model.keras", "results.json"):
        (tmp_path / name).write_text("from a real run")
    monkeypatch.chdir(tmp_path)
    before = files_in(tmp_path)

    code, out, error = command("check", "train.py", "--json")

    assert code == (rule != "clean"), out + error
    result = json.loads(out)
    findings = [finding for finding in result["findings"] if finding["severity"] != "note"]
    assert {finding["rule"] for finding in findings} == {rule} - {"clean"}
    assert sum(each["role"] == "evaluation" for each in result["taken"]) == evaluation
    assert [item for item in result["not_checked"] if "experiment failed" in item["reason"]] == []
    assert files_in(tmp_path) == before
    for diff in [finding["fix"]["diff"] for finding in findings if finding["fix"]["diff"]][:1]:
        assert applies(diff, tmp_path)
