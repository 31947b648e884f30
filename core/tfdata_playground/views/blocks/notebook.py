"""Blocks as the output of a notebook's cell. They need no network and no server."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from tfdata_playground.views.blocks import Block
from tfdata_playground.views.blocks.assets import PICTURE_SCRIPTS, PICTURE_STYLES, asset
from tfdata_playground.views.blocks.html import as_html
from tfdata_playground.views.blocks.terminal import as_text


@dataclass(frozen=True, repr=False)
class Drawing:
    """A notebook draws it. Anywhere else, it prints as text."""

    blocks: Sequence[Block]

    @property
    def html(self) -> str:
        """The styles are nested in one class, so that they do not reach the rest of the notebook."""
        styles, name = asset("page.css", *PICTURE_STYLES, "notebook.css"), f"tfdata-{secrets.token_hex(4)}"
        script = f'(() => {{ {asset(*PICTURE_SCRIPTS)} play(document.getElementById("{name}")); }})();'
        cell = f'<div class="tfdata-cell" id="{name}">{as_html(self.blocks)!s}</div>'
        return f"<style>.tfdata-cell {{ {styles} }}</style>{cell}<script>{script}</script>"

    @property
    def text(self) -> str:
        return as_text(self.blocks)

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text
