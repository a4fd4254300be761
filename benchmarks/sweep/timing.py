"""Timing one size's operators, with the libraries taking turns."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.libraries import NUMPY, OARLOCK
from benchmarks.processes import Ask, BenchmarkError, Launcher
from benchmarks.sweep.report import grows_too_fast, is_slow
from benchmarks.sweep.table import SIDES, Op

_ROUNDS = dict(zip(SIDES, (2, 1)))
_FURTHER_ROUNDS = 2  # for an operator that misses a target, or nearly does
_NEARLY = 0.8
_ONCE_SECONDS = dict(zip(SIDES, (1, 0.3)))  # a first call this long needs no round
_PATIENCE_SECONDS = 8  # after which a peer that has taken twice Oarlock's time is stopped
_SETTLE_SECONDS = 0.15  # OpenBLAS spins for long after a call; the others for less


class Failure(Exception):
    """An operator raised, or its results are not the peer's."""


def _disagreement(ours: Path, theirs: Path, tolerance: float) -> str | None:
    with np.load(ours) as results, np.load(theirs) as references:
        if len(results) != len(references):
            return f"{len(results)} results, and the peer has {len(references)}"
        for result, reference in zip(results.values(), references.values()):
            if result.shape != reference.shape:
                return f"shape {result.shape}, and the peer has {reference.shape}"
            sizes = np.abs(reference[np.isfinite(reference)])
            scale = sizes.mean() if sizes.size and reference.dtype.kind in "fc" else 0
            relative = tolerance * bool(scale)
            if not np.allclose(result, reference, relative, tolerance * scale, equal_nan=True):
                return "other values than the peer's"
    return None


class Timer(ExitStack):
    """Has a process for each library. Results are compared at the first size.

    `stopped` lists the operators whose peer was stopped, and counts with the time until then.
    """

    def __init__(self, launcher: Launcher, side: int, scratch: Path) -> None:
        super().__init__()
        self._launcher, self._side, self._scratch = launcher, side, scratch
        self._workers: dict[str, Ask] = {}
        self.stopped: list[str] = []

    def _ask(self, library: str, *request: Any) -> Any:
        if library not in self._workers:
            worker = self._launcher.worker(library, "benchmarks.sweep.worker")
            self._workers[library] = self.enter_context(worker)
        return self._workers[library](*request)

    def _path(self, library: str) -> Path:
        return self._scratch / f"{library}.npz"

    def _begin(self, op: Op, library: str, saves: bool, limit: float | None = None) -> float:
        """The first call, and the first round."""
        self._ask(library, "take_up", op.name, self._side)
        started = time.perf_counter()
        try:
            seconds = self._ask(library, "first_call", saves and str(self._path(library)), limit)
        except BenchmarkError:
            if not limit or time.perf_counter() - started < limit:
                raise
            del self._workers[library]
            self.stopped.append(op.name)
            return limit
        if isinstance(seconds, str):
            raise Failure(f"{library} raised {seconds}")
        if seconds < _ONCE_SECONDS[self._side]:
            seconds = min(seconds, self._ask(library, "round"))
        self._ask(library, "settle", _SETTLE_SECONDS)
        return seconds

    def _round(self, times: dict[str, float]) -> None:
        for library, best in times.items():
            times[library] = min(best, self._ask(library, "round"))
            self._ask(library, "settle", _SETTLE_SECONDS)

    def measure(self, op: Op, smaller: dict[str, float] | None) -> dict[str, float]:
        """Each library's best round. `smaller` has those at the size before."""
        peer, checks = op.peers[0], op.tolerance is not None and not smaller
        times = {OARLOCK: self._begin(op, OARLOCK, checks)}
        limit = max(_PATIENCE_SECONDS, 2 * times[OARLOCK]) if smaller else None
        times[peer] = self._begin(op, peer, checks, limit)
        if checks and (
            why := _disagreement(self._path(OARLOCK), self._path(peer), op.tolerance or 0)
        ):
            raise Failure(why)
        if op.name in self.stopped:
            return times
        for _ in range(1, _ROUNDS[self._side]):
            self._round(times)
        if op.numpy and is_slow(op, times, _NEARLY):
            times[NUMPY] = self._begin(op, NUMPY, False)
        for _ in range(_FURTHER_ROUNDS):
            if is_slow(op, times, 1 if op.numpy else _NEARLY) or (
                smaller and grows_too_fast(op, smaller, times)
            ):
                self._round(times)
        return times
