"""One library's process for the sweep."""

import faulthandler
import functools
import time
import warnings
import zlib
from typing import Any

import numpy as np

from benchmarks.libraries import Library
from benchmarks.sweep.table import OPERANDS, families, operand_names, preparations
from benchmarks.worker import Worker, serve

_ROUND_SECONDS = 0.015


class SweepWorker(Worker):
    idle_seconds = 0.01

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self._ops = {op.name: op for ops in families().values() for op in ops}
        self._operand = functools.cache(self._make_operand)

    def _make_operand(self, name: str, side: int) -> Any:
        value = OPERANDS[name](np.random.default_rng(zlib.crc32(name.encode())), side)
        return self.library.tensor(value) if isinstance(value, np.ndarray) else value

    def take_up(self, name: str, side: int) -> None:
        call = self._ops[name].spelling(self.library.name)
        operands = [self._operand(operand, side) for operand in operand_names(call)]
        self.step = functools.partial(call, self.library.api, *operands)

    def first_call(self, result_path: str | None, limit: float | None) -> float | str:
        """Its seconds, or why it failed. The process ends if it takes more than `limit` seconds."""
        made = len(preparations)
        if limit:
            faulthandler.dump_traceback_later(limit, exit=True)
        try:
            started = time.perf_counter()
            result = self.step()
            self.fastest = time.perf_counter() - started
            if result_path:
                parts = result if isinstance(result, (tuple, list)) else [result]
                np.savez(result_path, *map(self.library.array, parts))
        except Exception as error:
            return f"{type(error).__name__}: {error}"[:300]
        finally:
            faulthandler.cancel_dump_traceback_later()
        return self.fastest if len(preparations) == made else self.once()

    def round(self) -> float:
        """The seconds of a call, from one or from as many as a round holds."""
        seconds = self.once()
        self.fastest = min(self.fastest, seconds)
        return seconds if seconds > _ROUND_SECONDS else self.time(_ROUND_SECONDS)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    serve(SweepWorker)
