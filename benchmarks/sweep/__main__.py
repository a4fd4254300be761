"""Time every operator at a million elements and at ten million, and print Markdown tables."""

import argparse
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.libraries import NUMPY, OARLOCK
from benchmarks.processes import Ask, BenchmarkError, Launcher, core_count
from benchmarks.sweep.report import Times, is_slow, render
from benchmarks.sweep.table import SIDES, Op, families

_ROUNDS = dict(zip(SIDES, (2, 1)))
_ROUND_SECONDS = 0.015
_ONCE_SECONDS = 0.5  # a call this long is timed once
_SETTLE_SECONDS = 0.15  # OpenBLAS spins for long after a call; the others for less than the switch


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


def _measure(op: Op, side: int, workers: dict[str, Ask], scratch: Path) -> dict[str, float] | str:
    """Each library's best round, or what went wrong. Results are compared at the first size."""
    checks = op.tolerance is not None and side == SIDES[0]
    paths = {library: scratch / f"{library}.npz" for library in workers}
    times: dict[str, float] = {}

    def take_turns(libraries: list[str]) -> str | None:
        for turn in range(1 + _ROUNDS[side]):
            for library in libraries:
                path = str(paths[library]) if checks and library != NUMPY else None
                if not turn:
                    times[library] = workers[library]("begin", op.name, side, path)
                    if isinstance(times[library], str):
                        return f"{library} raised {times[library]}"
                elif times[library] < _ONCE_SECONDS:
                    times[library] = min(times[library], workers[library]("time", _ROUND_SECONDS))
                if op.numpy or library != OARLOCK:
                    workers[library]("settle", _SETTLE_SECONDS)
        return None

    if failure := take_turns([OARLOCK, op.peers[0]]):
        return failure
    if checks and (why := _disagreement(paths[OARLOCK], paths[op.peers[0]], op.tolerance or 0)):
        return why
    needs_numpy = op.numpy and is_slow(op, times)
    return (needs_numpy and take_turns([NUMPY])) or times


def _sweep(ops: list[Op], sides: tuple[int, ...], launcher: Launcher, scratch: Path) -> str:
    times: Times = {op.name: {} for op in ops}
    failures = {}
    for side in sides:
        with ExitStack() as stack:
            libraries = dict.fromkeys([OARLOCK, *(peer for op in ops for peer in op.peers)])
            for library in libraries:
                libraries[library] = stack.enter_context(
                    launcher.worker(library, "benchmarks.sweep.worker")
                )
            for op in tqdm(ops, desc=f"side {side}", leave=False, disable=None):
                workers = {library: libraries[library] for library in (OARLOCK, *op.peers)}
                if op.name not in failures:
                    found = _measure(op, side, workers, scratch)
                    if isinstance(found, str):
                        failures[op.name] = found
                    else:
                        times[op.name][side] = found
    return render([op for op in ops if op.name not in failures], times, failures)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="operators or families")
    parser.add_argument("--peer-python", required=True, help="a Python with the peers installed")
    parser.add_argument("--threads", type=int, default=core_count(), help="default: %(default)s")
    parser.add_argument("--quick", action="store_true", help="only the smaller size")
    options = parser.parse_args()
    ops = [
        op
        for family, members in families().items()
        for op in members
        if not options.names or {family, op.name, op.name.partition("[")[0]} & set(options.names)
    ]
    if not ops:
        parser.error(f"no operator or family is named {' or '.join(options.names)}")
    if not (peer_python := shutil.which(options.peer_python)):
        parser.error(f"cannot run {options.peer_python}")
    with tempfile.TemporaryDirectory() as scratch:
        launcher = Launcher(os.path.abspath(peer_python), options.threads, Path(scratch, "cache"))
        try:
            print(_sweep(ops, SIDES[: 2 - options.quick], launcher, Path(scratch)))
        except BenchmarkError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
