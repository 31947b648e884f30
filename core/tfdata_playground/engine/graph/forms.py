"""Whether an op's elements are sounds, spectrograms or windows of a series, by what is done to them."""

from collections.abc import Sequence

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, main_input
from tfdata_playground.engine.plain.specs import Form

TRANSFORMS = ("RFFT", "AudioSpectrogram")


def mark_forms(ops: Sequence[Op]) -> None:
    """`ops` come each after its inputs. Whatever goes into a Fourier transform is taken for a sound."""
    for op in ops:
        source = main_input(op)
        op.form = _made(op) or (source.form if source else "")
        while op.form == "spectrogram" and source and not source.form:
            source.form, source = "sound", main_input(source)


def cuts_windows(op: Op) -> bool:
    return op.is_a(Kind.WINDOW) or bool(op.utility and "sequence_length" in op.utility.arguments)


def _made(op: Op) -> Form:
    if op.function and any(map(op.function.uses, TRANSFORMS)):
        return "spectrogram"
    if op.name == "decode_wav" or (op.function and op.function.uses("DecodeWav")):
        return "sound"
    return "line" if cuts_windows(op) else ""
