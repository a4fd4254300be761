"""Time the same workloads on Oarlock and on its peers, and print Markdown tables."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.libraries import COMPILED, NUMPY, PADDLE
from benchmarks.measure import measure
from benchmarks.plot import plot
from benchmarks.processes import BenchmarkError, Launcher, core_count
from benchmarks.report import render
from benchmarks.studies import STUDIES
from benchmarks.workloads import WORKLOADS


def _parse() -> argparse.Namespace:
    """The options, with `names` as the whole names that were chosen."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="run only names that hold this")
    parser.add_argument("--list", action="store_true", help="print the names and stop")
    parser.add_argument("--peer-python", required=True, help="a Python with the peers installed")
    parser.add_argument("--threads", type=int, default=core_count(), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, help="for each workload; default: its group's")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=(PADDLE, COMPILED, NUMPY),
        help="leave a peer out of the workloads; targets and bars that need it go too",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the ratios as SVG")
    options = parser.parse_args()
    known = [*WORKLOADS, *STUDIES]
    for part in options.names:
        if not any(part in name for name in known):
            parser.error(f"no name holds {part!r}; --list prints them all")
    options.names = [name for name in known if any(p in name for p in options.names or [""])]
    if options.threads < 1 or (options.rounds is not None and options.rounds < 1):
        parser.error("--threads and --rounds must be at least 1")
    if options.plot and not (options.plot.parent.is_dir() and WORKLOADS.keys() & options.names):
        parser.error("--plot needs a folder that exists, and at least one workload")
    if not (peer_python := shutil.which(options.peer_python)):
        parser.error(f"cannot run {options.peer_python}")
    options.peer_python = os.path.abspath(peer_python)
    return options


def _run(options: argparse.Namespace, scratch: Path) -> None:
    launcher = Launcher(options.peer_python, options.threads, scratch / "compiled")
    studies = [STUDIES[name](launcher, scratch) for name in options.names if name in STUDIES]
    try:
        if workloads := [WORKLOADS[name] for name in options.names if name in WORKLOADS]:
            shutil.rmtree(launcher.cache / "oarlock", ignore_errors=True)  # first calls are cold
            results = measure(launcher, workloads, scratch, options.rounds, options.without)
            print(render(results, options.threads), end="\n\n")
            if options.plot:
                options.plot.write_text(plot(results))
    finally:
        print("\n\n".join(studies))


def main() -> None:
    options = _parse()
    if options.list:
        return print("\n".join(options.names))
    with tempfile.TemporaryDirectory() as scratch:
        try:
            _run(options, Path(scratch))
        except BenchmarkError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
