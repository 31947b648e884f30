"""A chain's code as a Jupyter notebook."""

import json
import re

from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.program import Program

LOOK = """\
{name} = {source}
print({name}.element_spec)
for element in {name}.take(3):
    print(element)"""
FIND_DATA = """

for name, path in {{{paths}}}.items():
    if not tf.io.gfile.exists(path):
        raise FileNotFoundError(f"{{path}} is not on this machine. Copy the data here, and set {{name}} to it.")"""


def notebook(pipeline: Pipeline, program: Program) -> str:
    """The same code as the download, with a cell for each function and one to look at each output."""
    code = program.source.partition("\n\n")[2].rpartition('\n\n\nif __name__ == "__main__":')[0]
    several = len(pipeline.outputs) > 1
    cells = [("markdown", f"# A tf.data pipeline\n\n`{naming.summary(pipeline)}`")]
    head, *functions = re.split(r"\n\n\n(?=def )", code)
    if program.paths:
        head += FIND_DATA.format(paths=", ".join(f'"{name}": {name}' for name in program.paths))
    cells += [("code", block) for block in (head, *functions)]
    cells += [("code", "outputs = build()")] if several else []
    for name in program.ends:
        source = f'outputs["{name}"]' if several else "build()"
        cells.append(("code", LOOK.format(name=f"{name}_ds" if several else "ds", source=source)))
    content = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "cells": [
            {"id": f"cell-{number}", "cell_type": kind, "metadata": {}, "source": text}
            | ({"execution_count": None, "outputs": []} if kind == "code" else {})
            for number, (kind, text) in enumerate(cells)
        ],
    }
    return json.dumps(content, indent=1) + "\n"
