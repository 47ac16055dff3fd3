"""Keeps a long-running process's memory flat."""

import ctypes
import platform

_M_ARENA_MAX = -8


def share_freed_memory() -> None:
    """glibc gives each thread an arena, and each would keep several frames' worth of memory."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
