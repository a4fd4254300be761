"""One library's process: `python -m benchmarks.worker LIBRARY THREADS`.

It answers each line of JSON on stdin, [method, arguments...], with one on stdout.
"""

import json
import os
import statistics
import sys
import time

import numpy as np

from benchmarks.libraries import Library, load
from benchmarks.workloads import WORKLOADS, Step

_BATCH_SECONDS = 1e-3
_MIN_SAMPLES = 3


class Worker:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.step: Step

    def describe(self) -> dict[str, object]:
        return {"version": self.library.version, "threads": self.library.threads}

    def start(self, name: str, result_path: str) -> float:
        """Take up a workload, save its result, and return the seconds that its first call took."""
        self.step = WORKLOADS[name].prepare(self.library)
        started = time.perf_counter()
        result = self.step()
        seconds = time.perf_counter() - started
        tensors = result if isinstance(result, tuple) else (result,)
        np.savez(result_path, *(tensor.detach().numpy() for tensor in tensors))
        return seconds

    def time(self, budget: float) -> float:
        """The median seconds of a call. Short calls are timed in batches, to hide the clock."""
        calls = max(1, int(_BATCH_SECONDS / self._time_batch(1)))  # this also wakes the threads
        deadline = time.perf_counter() + budget
        samples: list[float] = []
        while len(samples) < _MIN_SAMPLES or time.perf_counter() < deadline:
            samples.append(self._time_batch(calls))
            calls = max(1, int(_BATCH_SECONDS / samples[-1]))
        return statistics.median(samples)

    def _time_batch(self, calls: int) -> float:
        step = self.step
        started = time.perf_counter()
        for _ in range(calls):
            step()
        return (time.perf_counter() - started) / calls


def main(name: str, threads: int) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies
    worker = Worker(load(name, threads))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
