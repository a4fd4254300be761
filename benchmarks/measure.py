"""Timing the workloads. Only one library computes at a time."""

import statistics
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.libraries import OARLOCK, TORCH
from benchmarks.peak import fma_peak
from benchmarks.processes import Ask, BenchmarkError, Launcher
from benchmarks.workloads import WORKLOADS, Group, Workload


@dataclass
class Results:
    """Times are in seconds. Tables are by workload, then by library."""

    versions: dict[str, str] = field(default_factory=dict)
    steady: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # one for each round
    first_call: dict[str, dict[str, float]] = field(default_factory=dict)
    warm_first_call: dict[str, float] = field(default_factory=dict)
    peak_flops: float = 0.0

    def groups(self) -> dict[Group, list[str]]:
        names: dict[Group, list[str]] = {}
        for name in self.steady:
            names.setdefault(WORKLOADS[name].group, []).append(name)
        return names

    def medians(self, name: str) -> dict[str, float]:
        return {library: statistics.median(times) for library, times in self.steady[name].items()}

    def ratio(self, name: str) -> float | None:
        """The fastest rival's time over Oarlock's, unless a rival was left out."""
        medians, rivals = self.medians(name), WORKLOADS[name].group.rivals
        if not medians.keys() >= set(rivals):
            return None
        return min(medians[rival] for rival in rivals) / medians[OARLOCK]


def measure(
    launcher: Launcher,
    workloads: Sequence[Workload],
    scratch: Path,
    rounds: int | None = None,
    without: Collection[str] = (),
) -> Results:
    """Oarlock's first process starts on an empty kernel cache, and a second on what it left."""
    needs_peak = any(workload.flops for workload in workloads)
    results = Results(peak_flops=fma_peak(launcher.threads) if needs_peak else 0.0)
    with ExitStack() as stack:
        started: dict[str, Ask] = {}
        for workload in tqdm(workloads, desc="workloads", leave=False, disable=None):
            libraries = [OARLOCK, *(peer for peer in workload.group.peers if peer not in without)]
            for library in libraries:
                if library not in started:
                    started[library] = stack.enter_context(launcher.worker(library))
                    results.versions[library] = started[library]("describe")["version"]
            workers = {library: started[library] for library in libraries}
            results.first_call[workload.name] = start(workers, workload, scratch)
            results.steady[workload.name] = take_turns(workers, workload.group, rounds)
    if needs_peak:  # again, since a noisy moment can only lower it
        results.peak_flops = max(results.peak_flops, fma_peak(launcher.threads))
    if again := [workload.name for workload in workloads if workload.group.first_calls]:
        with launcher.worker(OARLOCK) as ask:
            for name in again:
                results.warm_first_call[name] = ask("start", name, str(scratch / "warm.npz"))
    return results


def start(workers: dict[str, Ask], workload: Workload, scratch: Path) -> dict[str, float]:
    """Take up the workload, check the results against PyTorch, and time the first calls."""
    paths = {library: scratch / f"{library}.npz" for library in workers}
    first = {}
    for library, ask in workers.items():
        first[library] = ask("start", workload.name, str(paths[library]))
        ask("settle", workload.group.settle_seconds)
    for library in workers.keys() - {TORCH}:
        label = f"{workload.name} on {library}"
        check_agreement(label, paths[library], paths[TORCH], workload.group.tolerance)
    return first


def take_turns(
    workers: dict[str, Ask], group: Group, rounds: int | None = None
) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {library: [] for library in workers}
    order = list(workers)
    for _ in range(rounds or group.rounds):
        for library in order:
            times[library].append(workers[library]("time", group.round_seconds))
            workers[library]("settle", group.settle_seconds)
        order.append(order.pop(0))
    return times


def check_agreement(label: str, path: Path, reference_path: Path, tolerance: float) -> None:
    """Saved results have the reference's shapes, dtypes and values."""
    with np.load(path) as results, np.load(reference_path) as references:
        try:
            np.testing.assert_equal(results.files, references.files)
            for key, reference in references.items():
                atol = tolerance * np.abs(reference).mean() if reference.ndim else 0
                np.testing.assert_allclose(results[key], reference, tolerance, atol, strict=True)
        except AssertionError as error:
            raise BenchmarkError(f"{label} disagrees with {TORCH}: {error}") from None
