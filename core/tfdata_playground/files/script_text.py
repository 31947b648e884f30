"""Reading the text of a user's script or notebook."""

import codecs
import importlib.util
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import notebooks
from tfdata_playground.limits import MAX_NOTEBOOK_BYTES, MAX_SCRIPT_BYTES


def read_script(path: Path) -> str:
    """As Python reads it, and also in the UTF-16 that PowerShell writes. A notebook gives its code cells."""
    is_notebook = notebooks.is_notebook(path.name)
    limit, kind = (MAX_NOTEBOOK_BYTES, "notebook") if is_notebook else (MAX_SCRIPT_BYTES, "script")
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise PlaygroundError(
                f"{path.name} is larger than the limit of {words.size(limit)} for a {kind}."
            )
        if is_notebook:
            return notebooks.as_script(content, path.name)
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return importlib.util.decode_source(content.decode("utf-16").encode() if wide else content)
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None
    except (SyntaxError, UnicodeDecodeError):
        raise PlaygroundError(f"{path.name} is not UTF-8 text, and does not name its encoding.") from None
