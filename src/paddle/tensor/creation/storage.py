"""Tensors from the bytes of a file."""

from __future__ import annotations

import mmap
import os

import numpy as np

from oarlock.core import memory
from oarlock.core.errors import PreconditionError
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation
from paddle._arguments import DTypeLike, as_dtype, as_ints
from paddle._operator import export


class MmapStorage:
    """The first `nbytes` of a file, mapped into memory. The file is never written to."""

    def __init__(self, filename: str | os.PathLike[str], nbytes: int) -> None:
        (nbytes,) = as_ints([nbytes])
        try:
            with open(filename, "rb") as file:
                if not 0 < nbytes <= (size := os.fstat(file.fileno()).st_size):
                    raise ValueError(f"it has {size} bytes")
                self._pages = mmap.mmap(file.fileno(), nbytes, access=mmap.ACCESS_READ)
        except (OSError, ValueError) as error:
            raise PreconditionError(
                f"MmapStorage: cannot map {nbytes} bytes of {filename}: {error}"
            ) from error

    def get_slice(
        self, dtype: DTypeLike = "uint8", start: int = 0, stop: int = -1, step: int = 1
    ) -> Tensor:
        """A copy of every `step`-th of `stop - start` elements, which begin at the byte `start`.

        It ends with the mapping at the latest, and goes that far if `stop` is -1.
        """
        (start, stop, step), wanted = as_ints([start, stop, step]), as_dtype(dtype).numpy
        size = len(self._pages)
        if not 0 <= start <= size or (stop < start and stop != -1) or step < 1:
            raise ValueError(f"get_slice: cannot take {start}:{stop}:{step} of {size} bytes")
        if self._pages.size() < size:  # reading would end the process
            raise PreconditionError(f"get_slice: the file has shrunk below {size} bytes")
        elements = np.frombuffer(self._pages, wanted, (size - start) // wanted.itemsize, start)
        return creation.from_array(
            memory.copy(elements[: None if stop == -1 else stop - start : step])
        )


export(globals())
