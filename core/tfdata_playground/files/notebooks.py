"""A Jupyter notebook as one script, and the way back from a line of that script to its cell."""

import ast
import json
import re
from typing import Any

from tfdata_playground.errors import PlaygroundError

HEADING = "# In cell {} of the notebook:\n"
_HEADING = re.compile(r"^# In cell (\d+) of the notebook:\n", re.MULTILINE)
SKIPPED = "  # skipped: "
PYTHON_CELLS = ("%%time", "%%capture")
"""The cell magics whose body is Python that runs once."""
LAYOUTS: list[dict[str, Any]] = [
    {"indent": indent, "ensure_ascii": escaped} for escaped in (False, True) for indent in (1, 2, 4, None)
]
_NOT_PYTHON = re.compile(
    r"(?:[\w, ]+= *)?[%!].*|\?.+|[\w.]+\?\??|(?:pip|ls|cd|pwd|cat|mkdir) .*|from __future__ .*"
)


def is_notebook(filename: str) -> bool:
    return filename.lower().endswith(".ipynb")


def as_script(content: bytes, name: str) -> str:
    """Each code cell under a heading with its number, counted from 1 among all cells. Cells keep their lines."""
    try:
        cells = _code_cells(json.loads(content))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise PlaygroundError(f"{name} is not a Jupyter notebook of format 4, or it is damaged.") from None
    if not cells:
        raise PlaygroundError(f"{name} has no code cells.")
    return "".join(HEADING.format(number) + "".join(_as_python(lines)) for number, lines in cells.items())


def cell_and_line(script: str, line: int) -> tuple[int, int]:
    """For a line of `as_script`'s text."""
    lines = script.split("\n")
    for start in range(min(line, len(lines)), 0, -1):
        if heading := _HEADING.match(lines[start - 1] + "\n"):
            return int(heading[1]), line - start
    return 1, line


def with_script(saved: str, script: str) -> str:
    """The notebook's file with an edited `as_script` text in its cells. An unusual layout becomes Jupyter's."""
    notebook = json.loads(saved)
    layout = next((each for each in LAYOUTS if json.dumps(notebook, **each) == saved.rstrip()), LAYOUTS[0])
    _, *parts = _HEADING.split(script)
    cells = _code_cells(notebook)
    for number, text in zip(map(int, parts[::2]), parts[1::2], strict=True):
        python = _as_python(cells[number])
        if text != "".join(python):
            as_typed = dict(zip(python, cells[number], strict=True))
            edited = "".join(as_typed.get(line, line) for line in _lines(text))
            cell = notebook["cells"][number - 1]
            edited = edited if "".join(cell["source"]).endswith("\n") else edited.removesuffix("\n")
            cell["source"] = _lines(edited) if isinstance(cell["source"], list) else edited
    return json.dumps(notebook, **layout) + saved[len(saved.rstrip()) :]


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _code_cells(notebook: Any) -> dict[int, list[str]]:
    return {
        number: [line.rstrip("\r\n") + "\n" for line in _lines("".join(cell["source"]))]
        for number, cell in enumerate(notebook["cells"], 1)
        if cell["cell_type"] == "code"
    }


def _as_python(cell: list[str]) -> list[str]:
    """A line is taken for a magic only where Python refuses it: a formula may go on with `% 2` or `!= 0`."""
    first = "".join(cell).split()[:1]
    if first and first[0].startswith("%%") and first[0] not in PYTHON_CELLS:
        return [f"#{SKIPPED}{line}" for line in cell]
    lines = [_skipped(line) if line.startswith("from __future__") else line for line in cell]
    while (number := _refused_line(lines)) is not None and _NOT_PYTHON.fullmatch(lines[number].strip()):
        last = number
        while lines[last].rstrip().endswith("\\") and last + 1 < len(lines):
            last += 1
        lines[number + 1 : last + 1] = [f"#{SKIPPED}{line}" for line in lines[number + 1 : last + 1]]
        lines[number] = _skipped(lines[number])
    return lines


def _refused_line(lines: list[str]) -> int | None:
    try:
        ast.parse("".join(lines))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines)) - 1
    except ValueError:
        return None
    return None


def _skipped(line: str) -> str:
    text = line.lstrip()
    indent = line[: len(line) - len(text)]
    if text.startswith("%time "):
        return indent + text.removeprefix("%time ").lstrip()
    assigned = re.match(r"(\w+) *= *[%!]", text)
    return f"{indent}{f'{assigned[1]} = []' if assigned else 'pass'}{SKIPPED}{text}"
