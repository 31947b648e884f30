"""The scripts in `shared/scripts`, each run in a folder of its own."""

import json
import shutil

import pytest

from support import SHARED, applies, files_in, needing
from tfdata_playground.doctor.rules import RULES

pytestmark = pytest.mark.slow

FOLDERS = (
    [SHARED / "scripts" / name for name in ("loading", "faults", "programs", "reported", "replicas")]
    if SHARED.is_dir()
    else []
)
CASES = {
    name: case | {"folder": folder}
    for folder in FOLDERS
    for name, case in json.loads((folder / "expected.json").read_text()).items()
}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=needing(*case.get("needs", "").split())) for name, case in CASES.items()],
)
def test_a_script_gets_its_verdict_and_leaves_its_folder_as_it_was(command, tmp_path, monkeypatch, name):
    case, top = CASES[name], name.partition("/")[0]
    (shutil.copytree if top != name else shutil.copy)(case["folder"] / top, tmp_path / top)
    (tmp_path / "model.keras").write_text("trained")
    monkeypatch.chdir(tmp_path)
    before = files_in(tmp_path)

    code, out, error = command(*case["command"].replace("{}", name).split(), "--json")

    assert files_in(tmp_path) == before
    if "fails" in case:
        assert (code, [text for text in case["fails"] if text not in error]) == (2, [])
        return
    if "line" in case:
        assert json.loads(out)["bottleneck"]["line"] == case["line"]
        return
    assert code == bool(case["rule"] and RULES[case["rule"]].severity != "note"), out + error
    findings = {finding["rule"]: finding for finding in json.loads(out)["findings"]}
    assert case.get("without") not in findings
    if case["rule"]:
        diff = findings[case["rule"]]["fix"]["diff"] or ""
        assert case.get("in_diff", "") in diff
        assert findings[case["rule"]]["cell"] == case.get("cell", findings[case["rule"]]["cell"])
        if case.get("patch_cures"):
            assert applies(json.loads(out)["patch"], tmp_path)
            assert command(*case["command"].replace("{}", name).split())[0] == 0
        else:
            assert not diff or applies(diff, tmp_path)
