"""Ending the whole job when one rank fails, as the others would wait for it for ever."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
import time
from typing import Any, NoReturn

from paddle.distributed._environment import position

SUPERVISOR = "OARLOCK_SUPERVISOR_PID"
_OUTPUT_DELAY = 0.2  # seconds for the launcher to pass the last words on


def _launcher_socket() -> tuple[int, int] | None:
    """The descriptor and inode of the line to an MPICH or Slurm launcher."""
    with contextlib.suppress(KeyError, ValueError, OSError):
        found = os.fstat(descriptor := int(os.environ["PMI_FD"]))
        if stat.S_ISSOCK(found.st_mode):
            return descriptor, found.st_ino
    return None


_SOCKET, _PID = _launcher_socket(), os.getpid()


def end_job(status: int) -> NoReturn:
    """Exit, and have the launcher kill every other rank."""
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    if os.environ.get(SUPERVISOR) != str(os.getppid()):  # which would report it, and then do this
        time.sleep(_OUTPUT_DELAY)
        mpi = sys.modules.get("mpi4py.MPI")
        if mpi and mpi.Is_initialized() and not mpi.Is_finalized():
            mpi.COMM_WORLD.Abort(status)
        elif _SOCKET and _launcher_socket() == _SOCKET:
            with contextlib.suppress(OSError):
                os.write(_SOCKET[0], f"cmd=abort exitcode={status}\n".encode())
                time.sleep(_OUTPUT_DELAY)
    os._exit(status)


def end_job_on_error() -> None:
    """In a job of several ranks, let an uncaught exception end them all."""
    report = sys.excepthook
    if position().size == 1 or getattr(report, "__module__", None) == __name__:
        return

    def hook(*error: Any) -> None:
        if os.getpid() != _PID:
            report(*error)
            return
        try:
            print(f"Rank {position().rank} failed:", file=sys.stderr)
            report(*error)
        finally:
            end_job(1)

    sys.excepthook = hook
