"""One library's process for the sweep."""

import functools
import warnings
import zlib
from typing import Any

import numpy as np

from benchmarks.libraries import OARLOCK, Library
from benchmarks.sweep.table import OPERANDS, families, operand_names
from benchmarks.worker import Worker, serve

_COMPILING_SECONDS = 3  # a first call up to this long may have gone into compiling


class SweepWorker(Worker):
    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self._ops = {op.name: op for ops in families().values() for op in ops}
        self._operand = functools.cache(self._make_operand)

    def _make_operand(self, name: str, side: int) -> Any:
        value = OPERANDS[name](np.random.default_rng(zlib.crc32(name.encode())), side)
        return self.library.tensor(value) if isinstance(value, np.ndarray) else value

    def begin(self, name: str, side: int, result_path: str | None) -> float | str:
        """Take up an operator and time its first call; or say why that failed."""
        call = self._ops[name].spelling(self.library.name)
        operands = [self._operand(operand, side) for operand in operand_names(call)]
        self.step = functools.partial(call, self.library.api, *operands)
        try:
            if result_path:
                result = self.step()
                parts = result if isinstance(result, (tuple, list)) else [result]
                np.savez(result_path, *map(self.library.array, parts))
            self.fastest = self.once()
            if self.library.name == OARLOCK and self.fastest < _COMPILING_SECONDS:
                self.fastest = self.once()
        except Exception as error:
            return f"{type(error).__name__}: {error}"[:300]
        return self.fastest


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    serve(SweepWorker)
