"""Reading files that may lie about their lengths, and writing files all at once or not at all."""

from __future__ import annotations

import errno
import io
import math
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np

from oarlock.core import memory


class FormatError(ValueError):
    """A file is not what it should be."""


class TruncatedError(FormatError, EOFError):
    """A file ends too early."""


class Reader:
    """The rest of a binary file. Asking for more than is left fails before memory is set aside."""

    def __init__(self, file: Any) -> None:
        self.file = file if file.seekable() else io.BytesIO(file.read())
        start = self.file.tell()
        self.size = self.left = max(0, self.file.seek(0, os.SEEK_END) - start)
        self.file.seek(start)

    def _take(self, count: int) -> None:
        if not 0 <= count <= self.left:
            raise TruncatedError(
                f"it is truncated: {count:,} more bytes should follow byte "
                f"{self.size - self.left:,}, and {self.left:,} do"
            )
        self.left -= count

    def peek(self, count: int) -> bytes:
        """Up to `count` bytes, which stay unread."""
        head = self.file.read(count)
        self.file.seek(-len(head), os.SEEK_CUR)
        return head

    def read(self, count: int) -> bytes:
        self._take(count)
        return self.file.read(count)

    def readline(self) -> bytes:
        line = self.file.readline()
        self._take(len(line) + (not line.endswith(b"\n")))
        return line

    def number(self, size: int) -> int:
        """An unsigned little-endian integer."""
        return int.from_bytes(self.read(size), "little")

    def array(self, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
        """Elements in row-major order."""
        if not all(type(size) is int and 0 <= size < 2**63 for size in shape) or len(shape) > 64:
            raise FormatError(f"it holds a tensor of shape {shape!s:.80}")
        self._take(math.prod(shape) * dtype.itemsize)
        array = memory.empty(tuple(shape), dtype)
        if self.file.readinto(bytes_of(array)) != array.nbytes:
            raise TruncatedError("it was truncated while it was read")
        return array


def bytes_of(array: np.ndarray) -> memoryview:
    """The elements in row-major order; the array's own memory if it lies so."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _sync_folder(folder: str) -> None:
    with suppress(OSError):  # not every system can
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once the block ends well and its bytes are on disk.

    It follows links, keeps the old file's permissions and owner, and makes missing folders.
    A device or a pipe is written to directly.
    """
    old = os.stat(path) if os.path.exists(path) else None
    if old and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as file:
            yield file
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}.part")
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                with suppress(OSError, AttributeError):
                    os.chown(temporary, old.st_uid, old.st_gid)
                with suppress(OSError):  # a file system without permissions
                    os.chmod(temporary, mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno and error.filename in (None, temporary):
            error.filename = path
        raise
    _sync_folder(folder)
