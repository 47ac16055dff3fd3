"""Reading a whole file, in bounded time and memory."""

import errno
import re
import stat
from pathlib import Path

MAX_SECRET_BYTES = 64 * 1024


def read_bounded(path: Path, limit_bytes: int) -> bytes:
    """Every refusal is an `OSError`, whose `strerror` says why."""
    try:
        status = path.stat()
    except ValueError:  # a NUL, or half a character
        raise OSError(errno.EINVAL, "no file can have this name") from None
    if not stat.S_ISREG(status.st_mode):  # a pipe may never answer, and a device never end
        raise OSError(errno.EINVAL, "it is a folder, a pipe or a device")
    if status.st_size > limit_bytes:
        size = f"{limit_bytes >> 20} MiB" if limit_bytes >> 20 else f"{limit_bytes >> 10} KiB"
        raise OSError(errno.EFBIG, f"it is larger than the limit of {size}")
    return path.read_bytes()


def read_secret(path: Path) -> str:
    """The first line that is not blank. Refusals are those of `read_bounded`."""
    try:
        text = read_bounded(path, MAX_SECRET_BYTES).decode("utf-8-sig")
    except UnicodeError:
        raise OSError(errno.EILSEQ, "it is not UTF-8") from None
    return next((line for line in re.split("[\r\n]", text) if line.strip()), "")
