"""NumPy files. Only their headers are read here, and nothing is ever unpickled."""

import math
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from tfdata_playground import words
from tfdata_playground.codegen.layout import LABEL, Layout, Part
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import comma_separated, param
from tfdata_playground.stages.sources.files import SLICES, FileSource, path_param


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    dtype: np.dtype

    def part(self, alone: bool) -> Part:
        if self.dtype.kind in "US":
            return Part("text", "text")
        if len(self.shape) == 4 and self.shape[3] in (1, 3, 4):
            return Part("image", "image", (0, 255) if self.dtype == np.uint8 else None)
        return LABEL if len(self.shape) == 1 and self.dtype.kind in "iu" and not alone else Part()


class Arrays(FileSource):
    """The rows of a NumPy .npy file, or of the arrays in an .npz. The whole file is loaded into memory."""

    kind = "arrays"
    example = "x of shape [100, 4] and y of shape [100] give 100 pairs"

    path: str = path_param("sample:fashion.npz", "An .npy or .npz file", "fashion.npz")
    keys: str = param(
        "", "From an .npz, the arrays for a tuple, as in x_train, y_train. Empty: all, as a dict."
    )

    def read(self, out: StageWriter) -> None:
        path = self.one_file(out)
        headers = _headers(path)
        keys = comma_separated(self.keys) if "" not in headers else []
        if unknown := set(keys) - headers.keys():
            raise PlaygroundError(f"there is no array {min(unknown)!r}, only {words.listing(list(headers))}.")
        chosen = {key: headers[key] for key in keys or headers}
        _check(path, chosen, out.module.access.limits.upload_bytes)
        out.module.imports.add("import numpy as np")
        out.line(f"arrays = np.load({out.module.path('DATA', path)})")
        values = {key: _native(key, header) for key, header in chosen.items()}
        parts = {key: header.part(len(chosen) == 1) for key, header in chosen.items()}
        layout: Layout = tuple(parts.values()) if keys else dict(parts)
        element: object = tuple(values.values()) if keys else values
        if len(chosen) == 1 and (keys or "" in chosen):
            layout, element = next(iter(parts.values())), next(iter(values.values()))
        out.assign(call(SLICES, element), layout=layout)


def _native(key: str, header: Header) -> Raw:
    """TensorFlow reads only this machine's byte order."""
    array = f"arrays[{literal(key)}]" if key else "arrays"
    return Raw(array if header.dtype.isnative else call(f"{array}.astype", header.dtype.str[1:]))


def _headers(path: Path) -> dict[str, Header]:
    """By name. The one array of an .npy has the empty name."""
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                file.seek(0)
                return {"": _header(file)}
            with zipfile.ZipFile(file) as archive:
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                return {name.removesuffix(".npy"): _header(archive.open(name)) for name in names}
    except (OSError, EOFError, ValueError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error):
        raise PlaygroundError(f"{path.name} is not a NumPy file, or it is damaged.") from None


def _header(file: IO[bytes]) -> Header:
    formats = np.lib.format
    read = (
        formats.read_array_header_1_0 if formats.read_magic(file) == (1, 0) else formats.read_array_header_2_0
    )
    shape, _, dtype = read(file)
    return Header(shape, dtype)


def _check(path: Path, headers: dict[str, Header], limit: int) -> None:
    for key, header in headers.items():
        name = key or path.name
        if header.dtype.kind not in "biufcUS":
            what = (
                "Python objects, which would have to be unpickled" if header.dtype.hasobject else header.dtype
            )
            raise PlaygroundError(f"{name} holds {what}. Save plain numbers or text.")
        if not header.shape:
            raise PlaygroundError(f"{name} is a single value, and has no rows. Choose arrays with keys.")
    if not headers:
        raise PlaygroundError(f"{path.name} holds no arrays.")
    if len({header.shape[0] for header in headers.values()}) > 1:
        lengths = words.listing([f"{key} has {header.shape[0]:,}" for key, header in headers.items()])
        raise PlaygroundError(
            f"the arrays differ in rows: {lengths}. Choose those that belong together with keys."
        )
    size = sum(math.prod(header.shape) * header.dtype.itemsize for header in headers.values())
    if size > limit:
        raise PlaygroundError(f"the arrays take {words.size(size)}; the limit is {words.size(limit)}.")
