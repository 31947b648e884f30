"""From WAV files to spectrograms, and their augmentations."""

from typing import ClassVar, Literal

from tfdata_playground.access import SAMPLES
from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.sound_files import read_wav
from tfdata_playground.stages.augment import Augment
from tfdata_playground.stages.base import Family, MapStage, param
from tfdata_playground.stages.strength import Scale

WAVE, SPECTROGRAM = Part("wave"), Part("spectrogram")
SAMPLES_RATE = 8_000
MOST_SAMPLES = 10**8


def _holds(flow: Flow, part: Part) -> bool:
    return part in flow.parts


def _slot(function: Function, part: Part) -> Slot:
    """Any numbers will do, but not those that are known to be something else."""
    flow = function.flow
    if not _holds(flow, part) and (flow.has("path") or _holds(flow, WAVE) or _holds(flow, SPECTROGRAM)):
        advice = "below decode_wav and above spectrogram" if part == WAVE else "below spectrogram"
        raise PlaygroundError(f"it needs a {part.name}. Put it {advice}.")
    return function.pick("", "value", prefer=part.name)


class DecodeWav(MapStage):
    """Read each WAV file as one channel of floats from -1 to 1. Other rates, depths and channels are converted."""

    kind = "decode_wav"
    family = "sound"
    example = "half a second at 16,000 samples a second becomes float32[8000]"

    rate: int = param(16_000, "Samples a second.", ge=1_000, le=192_000)

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return any(part.name == "clip" for part in flow.parts)

    def caption(self) -> str:
        return f"{self.rate / 1000:g} kHz"

    def write(self, function: Function) -> None:
        clip, first = function.pick("", "path"), function.flow.first_file
        if function.flow.batch_dims:
            raise PlaygroundError(
                "sounds are decoded one at a time, but these are batches. Move it before batch."
            )
        if first and first.is_relative_to(SAMPLES / "sounds") and self.rate == SAMPLES_RATE:
            function.assign(clip, f"tf.audio.decode_wav(tf.io.read_file({clip.name}), 1).audio[:, 0]", WAVE)
        else:
            function.module.helper(read_wav)
            reader = Raw(f"lambda name: read_wav(name, {self.rate})")
            function.assign(
                clip, call("tf.numpy_function", reader, [clip.name], Raw("tf.float32"), False), WAVE
            )
            function.lines.append(f"{clip.name}.set_shape([None])")
        function.facts["sample_rate"] = self.rate


class SoundStage(MapStage):
    family: ClassVar[Family] = "sound"
    takes: ClassVar[Part] = WAVE

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        return _holds(flow, cls.takes) or (None if flow.has("value") else False)


class PadOrTrim(SoundStage):
    """Give every sequence one length: cut off the end of a longer one, and fill a shorter one up with zeros."""

    kind = "pad_or_trim"
    example = "with the length 3, [1] becomes [1 0 0], and [1 2 3 4] becomes [1 2 3]"

    length: int = param(8_000, "In samples, or in tokens.", ge=1, le=MOST_SAMPLES)

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, int]:
        return {"length": flow.sample_rate or 16}

    def caption(self) -> str:
        return f"{self.length:,}"

    def write(self, function: Function) -> None:
        if function.flow.batch_dims:
            raise PlaygroundError(
                "it works on single sequences, but these are batches. Move it before batch."
            )
        slot = function.find("tokens") or _slot(function, WAVE)
        name, length = slot.name, self.length
        function.assign(
            slot, f"tf.pad({name}[:{length}], [[0, tf.maximum(0, {length} - tf.shape({name})[0])]])"
        )
        function.assign(slot, f"tf.ensure_shape({name}, [{length}])")


class Spectrogram(SoundStage):
    """How strong each frequency is in each short frame of a wave, by tf.signal.stft."""

    kind = "spectrogram"
    example = "float32[8000] becomes float32[61, 129, 1]: frames, frequencies and one channel"

    frame_length: int = param(256, "Samples in a frame.", ge=32, le=65_536)
    frame_step: int = param(128, "Samples from one frame to the next.", ge=1, le=65_536)

    def caption(self) -> str:
        return f"{self.frame_length}, step {self.frame_step}"

    def write(self, function: Function) -> None:
        wave = _slot(function, WAVE)
        spectrum = call("tf.signal.stft", wave.name, self.frame_length, self.frame_step)
        function.assign(wave, f"tf.abs({spectrum})[..., None]", SPECTROGRAM)


class Mel(SoundStage):
    """Merge a spectrogram's frequencies into bands that are spaced as the ear hears them, and take the logarithm."""

    kind = "mel"
    example = "float32[61, 129, 1] becomes float32[61, 40, 1]"
    takes = SPECTROGRAM

    bands: int = param(40, "How many there are.", ge=4, le=512)

    def caption(self) -> str:
        return f"{self.bands} bands"

    def write(self, function: Function) -> None:
        slot, rate = _slot(function, SPECTROGRAM), function.flow.sample_rate
        if rate is None:
            raise PlaygroundError("it needs the sample rate, which decode_wav gives. Put that above it.")
        bins = Raw(f"{slot.name}.shape[-2]")
        function.lines.append(
            f"weights = {call('tf.signal.linear_to_mel_weight_matrix', self.bands, bins, rate, 20, rate / 2)}"
        )
        function.assign(slot, f"tf.math.log({slot.name}[..., 0] @ weights + 1e-6)[..., None]")


class SoundAugment(Augment):
    takes: ClassVar[Part] = WAVE

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return _holds(flow, cls.takes)

    def image(self, function: Function) -> Slot:
        return _slot(function, self.takes)

    def random(self, op: str, shape: str) -> str:
        return f"tf.random.{op}({shape})" if self.seed is None else f"tf.random.stateless_{op}({shape}, seed)"


class RandomNoise(SoundAugment):
    """Add white noise to a wave."""

    kind = "random_noise"
    example = "0.02 is a faint hiss on a wave from -1 to 1"
    scale = Scale("deviation", 0, 0.3)

    deviation: float = param(0.02, "The noise's standard deviation.", ge=0, le=1e6)

    def caption(self) -> str:
        return f"{self.deviation:g}"

    def change(self, function: Function, image: Slot) -> None:
        noise = self.random("normal", f"tf.shape({image.name})")
        function.assign(image, f"{image.name} + {self.deviation} * {noise}")


class RandomMask(SoundAugment):
    """Silence a stretch of time or a band of frequencies in a spectrogram, at a random place, as SpecAugment does."""

    kind = "random_mask"
    example = "a share of 0.2 silences 12 of 61 frames"
    takes = SPECTROGRAM
    scale = Scale("share", 0, 0.6)

    along: Literal["time", "frequency"] = param("time", "What a part is taken of.")
    share: float = param(0.2, "How much of it is silenced.", ge=0, le=1)

    def caption(self) -> str:
        return f"{self.share:.0%}" if self.along == "time" else "a band"

    def change(self, function: Function, image: Slot) -> None:
        name, axis = image.name, -3 if self.along == "time" else -2
        spread = "[..., None, None]" if self.along == "time" else "[..., None, :, None]"
        function.lines += [
            f"start = {self.random('uniform', f'tf.shape({name})[:-3]')}[..., None] * {1 - self.share:g}",
            f"places = tf.cast(tf.range(tf.shape({name})[{axis}]) / tf.shape({name})[{axis}], tf.float32)",
            f"hidden = ((start <= places) & (places < start + {self.share})){spread}",
        ]
        function.assign(image, f"tf.where(hidden, tf.reduce_min({name}, [-3, -2], keepdims=True), {name})")
