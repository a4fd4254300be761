"""This machine's part of a job. MPI's launcher starts a supervisor for each rank."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oarlock.core import system
from paddle.distributed._environment import NEEDS_EXTRA, VARIABLES

ORDERS = "OARLOCK_RANK_ORDERS"
SUPERVISOR = ("-m", "paddle.distributed.launch._supervisor")
_GRACE = 5  # seconds between asking a process to end and killing it


def log_of(folder: str, rank: int) -> Path:
    return Path(folder, f"workerlog.{rank}")


def mpi_program(name: str) -> str:
    """The one that was installed beside Python, or else that on the PATH."""
    folders = sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)
    found = shutil.which(name, path=os.pathsep.join(folders))
    if not (found and importlib.util.find_spec("mpi4py")):
        raise ImportError(NEEDS_EXTRA)
    return found


class Job:
    """`count` ranks that run `command`. Without a `log_dir`, their output is this process's.

    gpus: a list such as "0,1", from which the ranks take their GPUs in turn.
    """

    def __init__(
        self,
        command: Sequence[str],
        count: int,
        log_dir: str | None = None,
        gpus: str | None = None,
    ) -> None:
        self.count, self._processes = count, list[subprocess.Popen[Any]]()
        orders = {
            "command": command,
            "folder": os.getcwd(),
            "log_dir": log_dir and os.path.abspath(log_dir),
            "gpus": gpus.split(",") if gpus else [],
            "launcher": os.getpid(),
        }
        inherited = {name: value for name, value in os.environ.items() if name not in VARIABLES}
        self.environment = {
            "OMP_NUM_THREADS": str(max(1, system.thread_count() // count)),
            **inherited,
            ORDERS: json.dumps(orders),
            "HYDRA_RMK": "user",  # only this machine, even inside a scheduler's allocation
            "HYDRA_LAUNCHER": "fork",
        }

    def run(self, command: Sequence[str], **options: Any) -> subprocess.Popen[Any]:
        """A process that `stop` will end."""
        process = subprocess.Popen(
            command, env=self.environment, stdin=subprocess.DEVNULL, **options
        )
        self._processes.append(process)
        return process

    def start(self) -> subprocess.Popen[Any]:
        """Start a job that has no other machine. The process that is returned ends with it."""
        mpiexec = [mpi_program("mpiexec"), "-n", str(self.count)] if self.count > 1 else []
        return self.run([*mpiexec, sys.executable, *SUPERVISOR])

    def stop(self) -> None:
        for process in self._processes:
            process.terminate()
            try:
                process.wait(_GRACE)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self._processes.clear()
