"""The scripts in `shared/scripts/timing`. A busy machine can only lengthen their times, so only the least is held."""

import json
import shutil

import pytest

from support import SHARED, needing

pytestmark = pytest.mark.slow

FOLDER = SHARED / "scripts/timing"
CASES = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else {}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=needing(*case.get("needs", "").split())) for name, case in CASES.items()],
)
def test_a_script_gets_its_cause_and_its_line(command, tmp_path, monkeypatch, name):
    case = CASES[name]
    shutil.copy(FOLDER / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    code, out, error = command(*case["command"].replace("{}", name).split(), "--json")
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert [file for file in case.get("writes", []) if file not in error] == []
    if "fails" in case:
        assert (code, [text for text in case["fails"] if text not in error]) == (2, [])
        return
    assert code == 0, error
    result = json.loads(out)
    if "not_in_diff" in case:
        assert result["tried"]
        assert case["not_in_diff"] not in (result["diff"] or "")
        return
    assert result["cause"] == case["cause"], result
    if "line" in case:
        assert result["bottleneck"]["line"] == case["line"]
    assert result["seconds_per_batch"]["together"] * 1000 >= case.get("together_ms", [0])[0]
