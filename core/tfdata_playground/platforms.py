"""What Linux, macOS and Windows each offer. `confinement` holds the system calls that only one of them has."""

import contextlib
import ctypes
import os
import platform
import sys
import time
from pathlib import Path

import psutil

FORKS = sys.platform == "linux" and hasattr(os, "fork")
"""Whether a process that has imported TensorFlow can be copied. Private files and networks need that too."""
HAS_SOCKET_FILES = sys.platform != "win32"
HAS_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"
M_ARENA_MAX = -8


def socket_in(folder: Path) -> str:
    """A socket's path holds only about 100 bytes, which a temporary folder's may use up."""
    if sys.platform == "linux":
        return f"/proc/self/fd/{os.open(folder, os.O_PATH)}/socket"
    return str(folder / "socket")


def allowed_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def usable_cores() -> int:
    return len(allowed_cores())


def memory_of(process: psutil.Process) -> int:
    """Its private memory. macOS tells only the resident memory of another process."""
    try:
        return process.memory_full_info().uss
    except psutil.AccessDenied:
        return process.memory_info().rss


def uses_more_than(process: psutil.Process, nbytes: int) -> bool:
    """Private memory is slow to read, and never more than resident memory."""
    with contextlib.suppress(psutil.Error):
        return process.memory_info().rss > nbytes and memory_of(process) > nbytes
    return False


def share_heaps() -> None:
    """glibc gives threads heaps of their own, and what one of them frees is of no use to the others."""
    if HAS_GLIBC:
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def give_memory_back() -> None:
    """glibc keeps what has been freed between blocks that are in use, until it is asked."""
    if HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def wall_clock_offset() -> float:
    """`perf_counter` less `time`. It is read as `time` ticks, which on Windows it does every 15.6 ms."""
    before = time.time()
    while (now := time.time()) == before:
        pass
    return time.perf_counter() - now


def is_private(folder: Path) -> bool:
    """Whether only this user can get into it. On Windows the folders of a user's profile are."""
    status = folder.stat()
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)


def has_screen() -> bool:
    """Whether a browser that is opened here would be seen."""
    has_desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_desktop) and not os.environ.get("SSH_CONNECTION")
