"""Reading a WAV file. The exported code holds a copy of this function."""

import os
import struct

import numpy as np


class UnreadableSound(ValueError):
    """One file is at fault, and the others may be fine."""


def read_wav(path: bytes, rate: int) -> np.ndarray:
    """One channel from -1 to 1, at this rate. TensorFlow's decoder takes only 16 bits, and keeps the rate."""
    name, chunks, at = os.fsdecode(path), dict[bytes, bytes](), 12
    with open(path, "rb") as file:
        content = file.read()
    while at + 8 <= len(content):
        kind, size = struct.unpack_from("<4sI", content, at)
        if kind == b"data" and len(content) - at - 8 < size < 0x7FFF0000:  # a larger one stands for "unknown"
            raise UnreadableSound(f"{name} is cut off")
        chunks.setdefault(kind, content[at + 8 : at + 8 + size])
        at += 8 + size + size % 2
    if (
        content[:4] + content[8:12] != b"RIFFWAVE"
        or len(chunks.get(b"fmt ", b"")) < 16
        or b"data" not in chunks
    ):
        raise UnreadableSound(f"{name} is not a WAV file, or it is cut off")
    coding, channels, own_rate, _, frame, _ = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
    coding = int.from_bytes(chunks[b"fmt "][24:26], "little") if coding == 0xFFFE else coding
    width = frame // max(1, channels)
    if not own_rate or (coding, width) not in ((1, 1), (1, 2), (1, 3), (1, 4), (3, 4), (3, 8)):
        raise UnreadableSound(f"{name} is compressed, or has an unknown format. Save it as PCM")
    data = np.frombuffer(chunks[b"data"], np.uint8, len(chunks[b"data"]) // frame * frame)
    if not len(data):
        raise UnreadableSound(f"{name} holds no sound")
    if coding == 3:
        samples = data.view(f"<f{width}")
    elif width == 1:
        samples = data / 128 - 1
    else:
        samples = np.pad(data.reshape(-1, width), [(0, 0), (4 - width, 0)]).view("<i4") / 2**31
    wave = samples.reshape(-1, channels).mean(axis=1)
    if own_rate != rate:
        length = max(1, round(len(wave) * rate / own_rate))
        wave = np.fft.irfft(np.fft.rfft(wave), length) * length / len(wave)
    return np.asarray(wave, np.float32)
