"""Calls of `decode_raw` that read bytes as another type than was written."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import exhibits, rewrites
from tfdata_playground.doctor.clues import raw_bytes
from tfdata_playground.doctor.findings import Cell, Fix
from tfdata_playground.doctor.rule import Found, Lab, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.source.source_text import argument_node, call_at

SAMPLED = 24


def misread(lab: Lab, op: Op, output: str = "") -> Iterator[Found]:
    if not (op.is_a(Kind.MAP) and op.traced.uses("DecodeRaw")):
        return
    calls = [
        call for call in lab.calls.watched(op, "io.decode_raw", examples=SAMPLED) if call.name == "decode_raw"
    ]
    if not calls:
        lab.doubt(f"the call of decode_raw in {op.name} could not be watched")
    for site in dict.fromkeys(call.site for call in calls):
        own = [call for call in calls if call.site == site and call.given is not None]
        at = call_at(site)
        if not own or (at and (len(at[1].args) > 2 or argument_node(at[1], "little_endian"))):
            continue
        chunks = [bytes(chunk) for call in own for chunk in np.ravel(np.asarray(call.given, object))]
        read = own[0].dtype
        if not read or not (written := _written(chunks, read)):
            continue
        size = len(chunks[0])
        values = {dtype: np.frombuffer(chunks[0][: size // 8 * 8], dtype)[:6] for dtype in (read, written)}
        counts = [
            words.count(size // np.dtype(dtype).itemsize, f"{dtype} value") for dtype in (read, written)
        ]
        yield Found(
            output,
            op,
            f"decode_raw reads {size:,} bytes as {counts[0]}, but they look like {counts[1]}.",
            exhibits.strips(
                "The first values",
                *(
                    (f"as {dtype}", [Cell(f"{v:.3g}", dtype == read) for v in some.tolist()])
                    for dtype, some in values.items()
                ),
            ),
            _fixes(lab, op, site, read, written),
            f"Decode them as tf.{written}, and cast afterwards.",
            site,
        )


def _written(chunks: list[bytes], read: str) -> str | None:
    """The type that they were written as, if that is plainly not the one that they are read as."""
    guess = raw_bytes.written_as(chunks)
    whole = not any(len(chunk) % np.dtype(read).itemsize for chunk in chunks)
    senseless = "float" in read and not raw_bytes.are_floats(chunks, read)
    if guess is None or (
        read in ("float16", "int16", "uint16") and not senseless and guess in ("float32", "int32")
    ):
        return raw_bytes.narrow_type(chunks) if senseless or not whole else None
    return None if guess == read.removeprefix("u") else guess


def _fixes(lab: Lab, op: Op, site: Site | None, read: str, written: str) -> list[Fix]:
    at = call_at(site)
    if (
        not (site and at and (given := argument_node(at[1], "input_bytes", 0)))
        or "tensorflow as tf" not in at[0].text
    ):
        return []
    source, call = at
    text = f"tf.cast({source.of(call.func)}({source.of(given)}, tf.{written}), tf.{read})"
    text = text if "float" in read or "float" not in written else text.replace(f"tf.{read})", "tf.float32)")
    return [
        fix(f"Decode them as {written}.", *rewrites.replaced_in_all(lab, op, site.file, source, call, text))
    ]
