"""Time Oarlock, PyTorch and torch.compile on the first GPU, and print Markdown tables."""

import argparse
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.gpu.report import render
from benchmarks.gpu.workloads import COPY, FUNCTIONS, PASSES
from benchmarks.libraries import COMPILED, OARLOCK, TORCH
from benchmarks.measure import Results, start, take_turns
from benchmarks.processes import BenchmarkError, Launcher, core_count
from benchmarks.workloads import WORKLOADS
from oarlock.cuda.gpu import survey


def _run(launcher: Launcher, names: list[str], rounds: int | None, scratch: Path) -> str:
    results, cards = Results(), set()
    with ExitStack() as stack:
        workers = {
            library: stack.enter_context(launcher.worker(library, "benchmarks.gpu.worker"))
            for library in (OARLOCK, TORCH, COMPILED)
        }
        for library, ask in workers.items():
            facts = ask("describe")
            results.versions[library] = facts["version"]
            cards.add(facts["card"])
        if len(cards) > 1:
            raise BenchmarkError(f"the libraries run on different cards: {sorted(cards)}")
        for name in names:
            start(workers, WORKLOADS[name], scratch)
            results.steady[name] = take_turns(workers, WORKLOADS[name].group, rounds)
    return render(results, cards.pop())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="run only names that hold this")
    parser.add_argument("--peer-python", required=True, help="a Python with PyTorch for CUDA")
    parser.add_argument("--rounds", type=int, help="for each workload; default: its group's")
    options = parser.parse_args()
    names = [name for name in FUNCTIONS if any(part in name for part in options.names or [""])]
    if not names or (options.rounds is not None and options.rounds < 1):
        parser.error(f"needs at least one round, and parts of these names: {', '.join(FUNCTIONS)}")
    if COPY not in names and PASSES.keys() & names:
        names.append(COPY)
    count, reason = survey()
    if not count:
        return print(f"Skipped: {reason}.")
    if not (peer_python := shutil.which(options.peer_python)):
        parser.error(f"cannot run {options.peer_python}; name a Python with PEER_PYTHON=...")
    with tempfile.TemporaryDirectory() as scratch:
        launcher = Launcher(os.path.abspath(peer_python), core_count(), Path(scratch, "compiled"))
        try:
            print(_run(launcher, names, options.rounds, Path(scratch)))
        except BenchmarkError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
