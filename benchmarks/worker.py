"""One library's process: `python -m benchmarks.worker LIBRARY THREADS`.

It answers each line of JSON on stdin, [method, arguments...], with one on stdout.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

from benchmarks.import_cost import peak_memory
from benchmarks.libraries import Library, load
from benchmarks.workloads import WORKLOADS, Step

_BATCH_SECONDS = 1e-3
_LONG_SECONDS = 0.2  # a call this long needs no warming up


class Worker:
    idle_seconds = 0.02  # for which a process must be quiet to have settled

    def __init__(self, library: Library) -> None:
        self.library = library
        self.step: Step
        self.fastest: float

    def describe(self) -> dict[str, object]:
        return {"version": self.library.version, "threads": self.library.threads}

    def prepare(self, name: str) -> None:
        self.step = WORKLOADS[name].prepare(self.library)

    def start(self, name: str, result_path: str) -> float:
        """Take up a workload, save its results, and return the seconds that its first call took."""
        self.prepare(name)
        arrays, times = [], []
        for _ in range(WORKLOADS[name].group.checked_calls):
            started = time.perf_counter()
            result = self.step()
            times.append(time.perf_counter() - started)
            arrays += map(self.library.array, result if isinstance(result, tuple) else (result,))
        np.savez(result_path, *arrays)
        self.fastest = min(times)
        return times[0]

    def once(self) -> float:
        return self._time_batch(1)

    def time(self, budget: float) -> float:
        """The median seconds of a call. Short calls are timed in batches, to hide the clock."""
        seconds = self.once()  # this also wakes the threads
        self.fastest = min(self.fastest, seconds)
        if self.fastest > _LONG_SECONDS:
            return seconds
        deadline = time.perf_counter() + budget
        samples: list[float] = []
        while not samples or time.perf_counter() < deadline:
            seconds = self._time_batch(max(1, int(_BATCH_SECONDS / seconds)))
            samples.append(seconds)
        return statistics.median(samples)

    def settle(self, limit: float) -> None:
        """Wait until this process is idle: its threads spin for a while before they sleep."""
        deadline = time.perf_counter() + limit
        while time.perf_counter() < deadline:
            used = time.process_time()
            time.sleep(self.idle_seconds)
            if time.process_time() - used < self.idle_seconds / 10:
                return

    def peak_memory(self) -> int:
        return peak_memory()

    def _time_batch(self, calls: int) -> float:
        step = self.step
        started = time.perf_counter()
        for _ in range(calls):
            step()
        return (time.perf_counter() - started) / calls


def serve(kind: type[Worker], load: Callable[[str, int], Library] = load) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies
    worker = kind(load(sys.argv[1], int(sys.argv[2])))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), file=replies, flush=True)


if __name__ == "__main__":
    serve(Worker)
