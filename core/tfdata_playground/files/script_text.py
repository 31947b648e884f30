"""Reading the text of a user's script."""

import codecs
import importlib.util
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_SCRIPT_BYTES


def read_script(path: Path) -> str:
    """As Python reads it, and also in the UTF-16 that PowerShell writes."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SCRIPT_BYTES + 1)
        if len(content) > MAX_SCRIPT_BYTES:
            raise PlaygroundError(
                f"{path.name} is larger than the limit of {words.size(MAX_SCRIPT_BYTES)} for a script."
            )
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return importlib.util.decode_source(content.decode("utf-16").encode() if wide else content)
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None
    except (SyntaxError, UnicodeDecodeError):
        raise PlaygroundError(f"{path.name} is not UTF-8 text, and does not name its encoding.") from None
