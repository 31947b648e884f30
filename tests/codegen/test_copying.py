"""A helper that is copied into generated code brings all that it uses, and nothing else."""

import inspect
import subprocess
import sys

from tfdata_playground.codegen.copying import copy_of
from tfdata_playground.files import image_files, image_lists, readers, sound_files, text_readers


def test_no_copy_has_an_undefined_name_or_an_unused_import(tmp_path):
    for module in (image_files, image_lists, readers, sound_files, text_readers):
        for name, helper in inspect.getmembers(module, inspect.isfunction):
            if helper.__module__ == module.__name__:
                sources, imports = copy_of(helper)
                (tmp_path / f"{name}.py").write_text("\n".join([*imports, *dict.fromkeys(sources)]))
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F401,F821", tmp_path]
    checked = subprocess.run(lint, capture_output=True, text=True)
    assert (checked.returncode, (tmp_path / "read_table.py").exists()) == (0, True), checked.stdout
