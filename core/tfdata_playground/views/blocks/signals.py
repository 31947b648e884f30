"""Lines, sounds and spectrograms as pictures, and a sound as a file."""

import base64
import io
import wave

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw
from plotly.colors import sequential

from tfdata_playground.engine.plain.values import Value

INK = "#2f8fd0"
HEAT = np.array([ImageColor.getrgb(colour) for colour in sequential.Inferno])
SHARPER = 2


def signal_picture(value: Value, side: int) -> str:
    """A data URL. Time runs to the right. A sound is drawn from -1 to 1 if it fits, so that loudness shows."""
    size, data = (
        (3 * side * SHARPER // 2, side * SHARPER),
        np.nan_to_num(value.data[..., 0], posinf=0, neginf=0),
    )
    low, high = float(data.min()), float(data.max())
    if value.form == "sound":
        high = max(1, -low, high)
        low = -high
    shares = (data - low) / ((high - low) or 1)
    if value.form == "spectrogram":
        colours = [np.interp(shares, np.linspace(0, 1, len(HEAT)), channel) for channel in HEAT.T]
        return _url(
            Image.fromarray(np.dstack(colours).astype(np.uint8)).resize((3 * side // 2, side)), "jpeg"
        )
    image, pen_width = Image.new("P", size), max(2, side // 32)
    image.putpalette([0, 0, 0, 0, *ImageColor.getrgb(INK), 255], "RGBA")
    across = np.linspace(0, size[0], shares.shape[1])
    lower, upper = (list(zip(across, size[1] * (0.95 - 0.9 * row), strict=True)) for row in shares)
    pen = ImageDraw.Draw(image)
    pen.polygon([*lower, *upper[::-1]], fill=1)
    pen.line(upper, fill=1, width=pen_width)
    return _url(image, "png")


def _url(image: Image.Image, kind: str) -> str:
    file = io.BytesIO()
    image.save(file, kind)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def sound_url(samples: NDArray[np.float32], rate: int) -> str:
    samples = np.nan_to_num(samples, posinf=0, neginf=0)
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes((samples / max(1, np.abs(samples).max()) * 32767).astype("<i2").tobytes())
    return f"data:audio/wav;base64,{base64.b64encode(file.getvalue()).decode()}"
