"""Running the programs of this folder as jobs, under a time limit, with nothing left behind."""

import contextlib
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from paddle.distributed.launch._job import mpi_program

HERE = Path(__file__).parent
LAUNCH = sys.executable, "-m", "paddle.distributed.launch"

try:
    MPIEXEC = mpi_program("mpiexec")
except ImportError:
    MPIEXEC = None
needs_mpi = pytest.mark.skipif(not MPIEXEC, reason="needs the distributed extra")


def _marked(mark):
    """The live processes that have `mark` in their environment."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def run_together(folder, *commands, limit=90, **variables):
    """The status and the output of each command."""
    mark = uuid.uuid4().hex
    environment = os.environ | {"JOB_MARK": mark, "OMP_NUM_THREADS": "1", "OARLOCK_AMP": "1"}
    environment |= variables
    environment = {name: value for name, value in environment.items() if value is not None}
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    processes = [
        subprocess.Popen([*map(str, command)], cwd=folder, env=environment, text=True, **options)
        for command in commands
    ]
    try:
        outputs = [process.communicate(timeout=limit)[0] for process in processes]
        deadline = time.monotonic() + 10
        while _marked(mark) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not _marked(mark), "the job left processes behind"
    finally:
        for pid in _marked(mark):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for process in processes:
            process.kill()
            process.communicate()
    return [(process.returncode, output) for process, output in zip(processes, outputs)]


def run(folder, *command, **options):
    return run_together(folder, command, **options)[0]


def run_checks(namespace):
    """In a rank: call each function whose name starts with `check_`."""
    for name, function in list(namespace.items()):
        if name.startswith("check_"):
            function()
            print("passed", name, flush=True)
    print("all passed", flush=True)
