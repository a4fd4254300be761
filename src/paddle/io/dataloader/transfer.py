"""Batches on their way from a worker.

A batch is pickled and sent through a pipe, but the elements of its large tensors go through a
`Slot`: a file in memory that both sides hold open. It has no name, so nothing outlives a kill.
"""

from __future__ import annotations

import io
import os
import pickle
import tempfile
from multiprocessing import reduction
from typing import Any

import numpy as np

from oarlock.core import dtypes, memory
from oarlock.core.tensor import Tensor, wrap
from oarlock.formats.files import bytes_of

HAS_SLOTS = os.name == "posix"
_LARGE = 4096  # bytes


class Slot:
    """Room for one batch, which is used again for a later one."""

    def __init__(self, passed: Any = None) -> None:
        if passed is not None:
            handle = passed.detach()
        elif hasattr(os, "memfd_create"):
            handle = os.memfd_create("batch")
        else:
            handle, name = tempfile.mkstemp()
            os.unlink(name)
        self._file = io.FileIO(handle, "r+")

    def __reduce__(self) -> tuple[Any, ...]:
        return Slot, (reduction.DupFd(self._file.fileno()),)

    def rewind(self) -> None:
        self._file.seek(0)

    def write(self, array: np.ndarray) -> None:
        rest = bytes_of(array)
        while rest:
            rest = rest[self._file.write(rest) :]

    def read(self, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        rest = bytes_of(array := memory.empty(shape, dtype))
        while rest:
            if not (count := self._file.readinto(rest)):
                raise EOFError("a batch is shorter than its worker said")
            rest = rest[count:]
        return array

    def close(self, release: bool) -> None:
        """With `release`, the memory is freed even if other children have inherited the file."""
        if release:
            self._file.truncate(0)
        self._file.close()


class _Packer(pickle.Pickler):
    slot: Slot | None

    def persistent_id(self, value: Any) -> Any:
        if type(value) is not Tensor or type(array := value._data) is not np.ndarray:
            return None
        if self.slot is None or array.nbytes < _LARGE:
            return array.shape, value.dtype.value, array.tobytes()
        self.slot.write(array)
        return array.shape, value.dtype.value, None


class _Unpacker(pickle.Unpickler):
    slot: Any

    def persistent_load(self, pid: Any) -> Tensor:
        shape, number, content = pid
        dtype = dtypes.DType(number).numpy
        if content is None:
            return wrap(self.slot.read(shape, dtype))
        return wrap(memory.copy(np.frombuffer(content, dtype).reshape(shape)))


def pack(value: Any, slot: Slot | None) -> memoryview:
    packer = _Packer(message := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    packer.slot = slot
    try:
        if slot:
            slot.rewind()
        packer.dump(value)
    except OSError:  # no room in the slot
        if slot is None:
            raise
        return pack(value, None)
    return message.getbuffer()


def unpack(message: bytes, slot: Slot | None) -> Any:
    unpacker = _Unpacker(io.BytesIO(message))
    unpacker.slot = slot
    if slot:
        slot.rewind()
    return unpacker.load()
