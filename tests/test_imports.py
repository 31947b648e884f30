"""The rules of docs/architecture.md that import-linter cannot hold. The layers are in pyproject.toml."""

import ast
import subprocess
import sys
from collections import Counter
from functools import cache

from support import ROOT

PACKAGE = ROOT / "core" / "tfdata_playground"


@cache
def imports_in(path):
    return [
        node
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]


def imported(path):
    for node in imports_in(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def importers(prefixes, files):
    return {
        file.relative_to(ROOT).as_posix()
        for file in files
        for name in imported(file)
        if name.startswith(prefixes)
    }


def test_only_the_engine_and_the_worker_import_tensorflow():
    files = [ROOT / "app.py", *(ROOT / "pages").rglob("*.py"), *PACKAGE.rglob("*.py")]
    found = importers(("tensorflow", "keras"), files)
    assert found
    run_by_workers = tuple(
        f"core/tfdata_playground/{name}/" for name in ("engine", "jobs/worker", "lessons/scripts")
    )
    assert all(name.startswith(run_by_workers) or "/probe/" in name for name in found)


def test_one_package_uses_tensorflows_private_modules():
    found = importers("tensorflow.python", PACKAGE.rglob("*.py"))
    assert {name.rpartition("/")[0] for name in found} == {"core/tfdata_playground/engine/internals"}


def test_no_folder_but_the_rules_has_over_25_modules():
    files = [file for top in ("core", "pages", "tests", "benchmarks") for file in (ROOT / top).rglob("*.py")]
    sizes = Counter(file.parent for file in files)
    assert [folder.name for folder, size in sizes.items() if size > 25] == ["rules"]


def test_the_package_never_imports_streamlit_or_the_pages():
    assert importers(("streamlit", "pages"), PACKAGE.rglob("*.py")) == set()


def test_the_app_and_the_commands_load_without_tensorflow():
    code = "import sys; sys.path.append('core'); import app, tfdata_playground.cli; print('tensorflow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "False"
