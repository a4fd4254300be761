"""Time every operator at a million elements and at ten million, and print Markdown tables."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tqdm import tqdm

from benchmarks.processes import BenchmarkError, Launcher, core_count
from benchmarks.sweep.report import Times, render
from benchmarks.sweep.table import SIDES, Op, families
from benchmarks.sweep.timing import Failure, Timer


def _sweep(ops: list[Op], sides: tuple[int, ...], launcher: Launcher, scratch: Path) -> str:
    times: Times = {op.name: {} for op in ops}
    problems = []
    for side in sides:
        with Timer(launcher, side, scratch) as timer:
            for op in tqdm(ops, desc=f"side {side}", leave=False, disable=None):
                try:
                    times[op.name][side] = timer.measure(op, times[op.name].get(SIDES[0]))
                except Failure as failure:
                    problems.append(f"- **{op.name} failed**: {failure}")
        problems += [
            f"- {name}: the peer was stopped, and takes longer than shown" for name in timer.stopped
        ]
        ops = [op for op in ops if side in times[op.name]]
    return render(ops, times, "\n".join(problems))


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
