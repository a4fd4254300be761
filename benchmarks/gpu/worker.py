"""One library's process on the GPU."""

import time

from benchmarks import worker
from benchmarks.gpu import workloads  # noqa: F401, which registers them
from benchmarks.gpu.libraries import GpuLibrary, load

_FEWEST_CALLS = 10  # so that launching overlaps with running, as it does in a program


class Worker(worker.Worker):
    library: GpuLibrary

    def describe(self) -> dict[str, object]:
        return super().describe() | {"card": self.library.cuda.get_device_name()}

    def _time_batch(self, calls: int) -> float:
        calls, wait = max(calls, _FEWEST_CALLS), self.library.cuda.synchronize
        wait()
        started = time.perf_counter()
        super()._time_batch(calls)
        wait()
        return (time.perf_counter() - started) / calls


if __name__ == "__main__":
    worker.serve(Worker, load)
