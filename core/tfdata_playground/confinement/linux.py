"""The system calls for namespaces and mounts, which Python does not have."""

import ctypes
import os
import socket
import struct
from pathlib import Path

NEW_MOUNTS, NEW_USER, NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
BIND, RECURSIVE, UNBINDABLE, PRIVATE, SLAVE = 1 << 12, 1 << 14, 1 << 17, 1 << 18, 1 << 19
MOUNT_SETATTR, AT_FDCWD, AT_RECURSIVE, READ_ONLY = 442, -100, 0x8000, 1
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1
SET_CHILD_SUBREAPER = 36


def separate(network: bool) -> None:
    """Give this process mounts of its own and, with `network`, a network that is only a loopback.

    The process must have one thread. Its user and group stay the same.
    """
    flags, user, group = NEW_MOUNTS | (NEW_NETWORK if network else 0), os.getuid(), os.getgid()
    try:
        _call("unshare", flags)  # in a user namespace, root would lose its access to other people's files
    except PermissionError:
        _call("unshare", flags | NEW_USER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    mount("none", "/", flags=RECURSIVE | SLAVE)  # so that no mount made here reaches the machine
    if network:
        with socket.socket() as handle:
            request = ctypes.create_string_buffer(struct.pack("16sH", b"lo", INTERFACE_UP), 40)
            _call("ioctl", handle.fileno(), ctypes.c_ulong(SET_INTERFACE_FLAGS), request)


def mount(source: str | Path, target: str | Path, kind: str = "", flags: int = 0, options: str = "") -> None:
    paths = os.fsencode(source), os.fsencode(target)
    _call("mount", *paths, kind.encode(), ctypes.c_ulong(flags), options.encode())


def bind_read_only(source: str | Path, target: str | Path) -> None:
    """With the mounts beneath it. One that the machine makes there later does not arrive, as it would be writable."""
    mount(source, target, flags=BIND | RECURSIVE)
    attributes = struct.pack("4Q", READ_ONLY, 0, PRIVATE, 0)
    number, size = ctypes.c_long(MOUNT_SETATTR), ctypes.c_size_t(len(attributes))
    _call("syscall", number, AT_FDCWD, os.fsencode(target), AT_RECURSIVE, attributes, size)


def adopt_orphans() -> None:
    """A process that loses its parent beneath this one becomes this one's child, and so can still be found."""
    _call("prctl", SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)


def _call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) == -1:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
