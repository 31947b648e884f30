"""A framed record's bytes as HTML, each tied to its meaning."""

from collections.abc import Sequence

from markupsafe import Markup

from tfdata_playground.tfrecord.wire import BytesPiece, BytesRole
from tfdata_playground.views.blocks.markup import fill, fill_rows, join
from tfdata_playground.views.blocks.palette import CLASSES
from tfdata_playground.views.blocks.tables import legend_html

ROLES: dict[BytesRole, tuple[str, str]] = {
    "length": ("length", CLASSES[0]),
    "checksum": ("checksum", CLASSES[5]),
    "tag": ("protobuf tag", CLASSES[7]),
    "size": ("size", CLASSES[8]),
    "key": ("key", CLASSES[6]),
    "value": ("value", CLASSES[2]),
}


def hex_html(pieces: Sequence[BytesPiece], framing: int = 4) -> Markup:
    """The steps of `framing` add the data, its length, that length's checksum and the data's checksum."""
    steps = [2, 3, *[1] * (len(pieces) - 3), 4]
    parts = join(_piece(piece, step > framing) for piece, step in zip(pieces, steps, strict=True))
    return legend_html(ROLES.values()) + Markup(
        '<div class="hex"><span class="meaning">Point at a byte, or go to it with Tab, for its meaning.</span>'
        '<div class="bytes">{}</div></div>'
    ).format(parts)


def _piece(piece: BytesPiece, later: bool) -> Markup:
    if later:
        return Markup("<i class=later>··<u></u></i>") * piece.size
    name, colour = ROLES[piece.role]
    last = piece.offset + piece.size - 1
    place = f"Byte {last:,}" if piece.size == 1 else f"Bytes {piece.offset:,}–{last:,}"
    meaning = fill(Markup('<span class="meaning"><b>{}.</b> {}</span>'), place, piece.meaning)
    return fill(
        Markup('<span class="part" data-role="{}" style="--role: {}">{}{}</span>'),
        name,
        colour,
        _bytes(piece),
        meaning,
    )


def _bytes(piece: BytesPiece) -> Markup:
    """Each in hex, with its letter if the piece is text. Tab stops at the first."""
    readable = piece.role in ("key", "value") and piece.meaning.endswith("UTF-8.")
    cells = [(f"{byte:02x}", chr(byte) if readable and 32 < byte < 127 else "") for byte in piece.start]
    if piece.size > len(piece.start):
        cells.append(("…", ""))
    first = fill_rows(Markup('<i tabindex="0">{}<u>{}</u></i>'), cells[:1])
    return first + fill_rows(Markup("<i>{}<u>{}</u></i>"), cells[1:])
