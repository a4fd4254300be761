"""Taking the measurements. Only one library computes at a time."""

import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.libraries import MODULES, OARLOCK, TORCH
from benchmarks.processes import Ask, BenchmarkError, Launcher
from benchmarks.workloads import Workload

_ROUND_SECONDS = 0.1
# Idle threads spin before they sleep, and would take cores from the next library. Intel's
# OpenMP, which PaddlePaddle uses, spins longest: 0.2 s.
_SETTLE_SECONDS = 0.25
_IMPORT_ROUNDS = 3
_TOLERANCE = 1e-4


@dataclass
class Results:
    """Times are in seconds and memory in bytes. Tables are by workload, then by library."""

    versions: dict[str, str] = field(default_factory=dict)
    steady: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # one for each round
    first_call: dict[str, dict[str, float]] = field(default_factory=dict)
    warm_first_call: dict[str, float] = field(default_factory=dict)
    import_time: dict[str, float] = field(default_factory=dict)
    import_memory: dict[str, float] = field(default_factory=dict)


def measure(
    launcher: Launcher, workloads: Sequence[Workload], rounds: int, scratch: Path
) -> Results:
    """Oarlock's first process starts on an empty kernel cache, and a second on what it left."""
    results = Results()
    paths = {library: scratch / f"{library}.npz" for library in MODULES}
    with ExitStack() as stack:
        workers = {library: stack.enter_context(launcher.worker(library)) for library in MODULES}
        results.versions = {lib: ask("describe")["version"] for lib, ask in workers.items()}
        for workload in tqdm(workloads, desc="workloads", leave=False, disable=None):
            first = results.first_call[workload.name] = {}
            for library, ask in workers.items():
                first[library] = ask("start", workload.name, str(paths[library]))
                time.sleep(_SETTLE_SECONDS)
            for library in MODULES.keys() - {TORCH}:
                check_agreement(f"{workload.name} on {library}", paths[library], paths[TORCH])
            results.steady[workload.name] = _take_turns(workers, rounds)
    with launcher.worker(OARLOCK) as ask:
        for workload in workloads:
            warm = ask("start", workload.name, str(paths[OARLOCK]))
            results.warm_first_call[workload.name] = warm
    costs = [{lib: launcher.import_cost(lib) for lib in MODULES} for _ in range(_IMPORT_ROUNDS)]
    for library in MODULES:
        seconds, peaks = zip(*(cost[library] for cost in costs))
        results.import_time[library] = statistics.median(seconds)
        results.import_memory[library] = statistics.median(peaks)
    return results


def _take_turns(workers: dict[str, Ask], rounds: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {library: [] for library in workers}
    order = list(workers)
    for _ in range(rounds):
        for library in order:
            times[library].append(workers[library]("time", _ROUND_SECONDS))
            time.sleep(_SETTLE_SECONDS)
        order.append(order.pop(0))
    return times


def check_agreement(label: str, path: Path, reference_path: Path) -> None:
    """Saved results have the reference's shapes and dtypes, and its values to four digits."""
    with np.load(path) as results, np.load(reference_path) as references:
        try:
            np.testing.assert_equal(results.files, references.files)
            for key, reference in references.items():
                atol = _TOLERANCE * np.abs(reference).mean()
                np.testing.assert_allclose(results[key], reference, _TOLERANCE, atol, strict=True)
        except AssertionError as error:
            raise BenchmarkError(f"{label} disagrees with {TORCH}: {error}") from None
