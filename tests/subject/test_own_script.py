"""Reading a script that is given in the app."""

import pytest

from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.subject.opening import open_step, own_script

TEXT = "name = 'café'\nds = 1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    (tmp_path / "a b.py").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    script = own_script(ANYWHERE, f'"{tmp_path / "a b.py"}"', "", "train, val", "--data 'my photos'")
    assert (script.source, script.names, script.args) == (TEXT, ("train", "val"), ("--data", "my photos"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(TEXT.encode("cp1252"), "not UTF-8"), (b"#" * 1_000_001, "limit of 1.0 MB")],
    ids=["encoding", "size"],
)
def test_a_script_that_cannot_be_read_is_refused(tmp_path, content, cause):
    (tmp_path / "train.py").write_bytes(content)
    with pytest.raises(PlaygroundError, match=cause):
        own_script(ANYWHERE, str(tmp_path / "train.py"), "", "", "")


def test_no_script_is_opened_without_the_token_or_outside_the_roots(tmp_path):
    with pytest.raises(PlaygroundError, match="token"):
        own_script(Access(roots=()), "", "ds = 1", "", "")
    with pytest.raises(PlaygroundError, match="outside the data roots"):
        open_step(f"{tmp_path}/train.py:model", Access(roots=(tmp_path / "data",), runs_scripts=True))
