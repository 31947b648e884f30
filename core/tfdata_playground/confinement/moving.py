"""Renaming in the private view, where a folder, or a file that goes to another layer, has to be copied."""

import errno
import functools
import os
import shutil
from collections.abc import Callable
from typing import Any

from tfdata_playground.confinement.libraries import TENSORFLOW_FILES, wrap
from tfdata_playground.confinement.overlay import copy


def install() -> None:
    for module, name in (("os", "rename"), ("os", "replace"), (TENSORFLOW_FILES, "RenameFile")):
        wrap(module, name, _copying)


def _copying(rename: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(rename)
    def move(src: Any, dst: Any, *args: Any, **folders: Any) -> None:
        try:
            rename(src, dst, *args, **folders)
        except Exception as error:
            if os.strerror(errno.EXDEV) not in str(error) or any(folders.values()):
                raise
            source, target = os.fsdecode(src), os.fsdecode(dst)
            is_folder = os.path.isdir(source) and not os.path.islink(source)
            if os.path.lexists(target):
                (os.rmdir if is_folder else os.unlink)(target)
            copy(source, target)
            (shutil.rmtree if is_folder else os.unlink)(source)

    return move
