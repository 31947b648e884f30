"""A framed record's bytes as HTML, each tied to its meaning. All text is escaped here."""

from collections.abc import Sequence
from html import escape

from tfdata_playground.figures.palette import CLASSES
from tfdata_playground.figures.tables import legend_html
from tfdata_playground.tfrecord.wire import Piece, Role

ROLES: dict[Role, tuple[str, str]] = {
    "length": ("length", CLASSES[0]),
    "checksum": ("checksum", CLASSES[5]),
    "tag": ("protobuf tag", CLASSES[7]),
    "size": ("size", CLASSES[8]),
    "key": ("key", CLASSES[6]),
    "value": ("value", CLASSES[2]),
}


def hex_html(pieces: Sequence[Piece], framing: int = 4) -> str:
    """The steps of `framing` add the data, its length, that length's checksum and the data's checksum."""
    steps = [2, 3, *[1] * (len(pieces) - 3), 4]
    parts = "".join(_piece(piece, step > framing) for piece, step in zip(pieces, steps, strict=True))
    hint = '<span class="meaning">Point at a byte, or go to it with Tab, for its meaning.</span>'
    return f'{legend_html(ROLES.values())}<div class="hex">{hint}<div class="bytes">{parts}</div></div>'


def _piece(piece: Piece, later: bool) -> str:
    if later:
        return "<i class=later>··<u></u></i>" * piece.size
    name, colour = ROLES[piece.role]
    readable = piece.role in ("key", "value") and piece.meaning.endswith("UTF-8.")
    cells = "".join(
        f"<i>{byte:02x}<u>{escape(chr(byte)) if readable and 32 < byte < 127 else ''}</u></i>"
        for byte in piece.start
    )
    cells += "<i>…<u></u></i>" * (piece.size > len(piece.start))
    cells = cells.replace("<i>", '<i tabindex="0">', 1)
    span = (
        f"Byte {piece.offset:,}"
        if piece.size == 1
        else f"Bytes {piece.offset:,}–{piece.offset + piece.size - 1:,}"
    )
    meaning = f'<span class="meaning"><b>{span}.</b> {escape(piece.meaning)}</span>'
    return f'<span class="part" data-role="{name}" style="--role: {colour}">{cells}{meaning}</span>'
