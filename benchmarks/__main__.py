"""Time the same workloads on Oarlock, PaddlePaddle and PyTorch, and print Markdown tables."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import measure
from benchmarks.processes import BenchmarkError, Launcher
from benchmarks.report import render
from benchmarks.workloads import WORKLOADS


def main() -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="run only names that hold this")
    parser.add_argument("--peer-python", required=True, help="a Python with both peers installed")
    parser.add_argument("--threads", type=int, default=cores, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    options = parser.parse_args()
    for part in options.names:
        if not any(part in name for name in WORKLOADS):
            parser.error(f"no workload matches {part!r}; there are {', '.join(WORKLOADS)}")
    if min(options.threads, options.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    if not (peer_python := shutil.which(options.peer_python)):
        parser.error(f"cannot run {options.peer_python}")
    parts = options.names or [""]
    chosen = [workload for name, workload in WORKLOADS.items() if any(p in name for p in parts)]

    with tempfile.TemporaryDirectory() as scratch:
        launcher = Launcher(os.path.abspath(peer_python), options.threads, Path(scratch, "kernels"))
        try:
            results = measure(launcher, chosen, options.rounds, Path(scratch))
        except BenchmarkError as error:
            sys.exit(str(error))
    print(render(results, options.threads, options.rounds))


if __name__ == "__main__":
    main()
