"""The connection to MPI: starting it, waiting for its requests, and leaving it.

Every operation is nonblocking underneath. A rank that waits can therefore sleep, time out, and
notice that the rank it waits for has left.
"""

from __future__ import annotations

import atexit
import collections
import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from oarlock.core import system
from oarlock.core.state import settings
from paddle.distributed import _faults
from paddle.distributed._environment import NEEDS_EXTRA, position

_SPIN = 0.0005  # seconds of waiting before a rank starts to sleep between polls
_PATIENCE = 0.5  # and before its naps grow long
_SHORT_NAP, _LONG_NAP = 0.00002, 0.001


class Transfer:
    """Requests under way, with the buffers that must outlive them.

    needs: pairs of a rank and a kind of operation. Each rank counts the operations of every kind
        that it has started, and tells the others its counts when it leaves.
    """

    def __init__(
        self,
        name: str,
        requests: list[Any],
        buffers: Any,
        needs: Sequence[tuple[int, Hashable]],
        timeout: float,
    ) -> None:
        self.name, self._requests, self._buffers, self._timeout = name, requests, buffers, timeout
        self._link = link = connection()
        self.statuses = [link.mpi.Status() for _ in requests]
        self._failure: Exception | None = None
        with link.lock:
            link.started.update({kind for _, kind in needs})
            self._needs = [(rank, kind, link.started[kind]) for rank, kind in needs]
            link.pending.add(self)

    def poll(self) -> bool:
        """Move it on. Whether it has ended, well or badly."""
        link = self._link
        with link.lock:
            if self not in link.pending:
                return True
            try:
                if not link.mpi.Request.Testall(self._requests, self.statuses):
                    return False
                self._buffers = None
            except link.mpi.Exception as error:
                self._failure = error
                link.broken.append(self)
            link.pending.remove(self)
            return True

    def wait(self) -> None:
        start = time.monotonic()
        while not self.poll():
            waited = time.monotonic() - start
            if waited > _SPIN:
                self._check(waited)
                time.sleep(_SHORT_NAP if waited < _PATIENCE else _LONG_NAP)
        if self._failure:
            raise RuntimeError(f"{self.name}: MPI failed; do the ranks' tensors match?") from (
                self._failure
            )

    def _check(self, waited: float) -> None:
        gone = self._link.departures()
        for rank, kind, count in self._needs if gone else ():
            if rank in gone and gone[rank][kind] < count:
                raise RuntimeError(f"{self.name}: rank {rank} has exited without taking part")
        if waited > self._timeout:
            ranks = sorted({rank for rank, *_ in self._needs})
            raise TimeoutError(f"{self.name}: no answer from ranks {ranks} in {self._timeout:g} s")


class Connection:
    def __init__(self) -> None:
        os.environ.setdefault("UCX_ERROR_SIGNALS", "")  # its handlers would stall a crashed rank
        try:
            import mpi4py

            mpi4py.rc.thread_level = "serialized"
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:
            raise ImportError(f"init_parallel_env: {NEEDS_EXTRA}") from error
        self.mpi: Any = MPI
        self.rank, self.size, _ = position()
        found = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
        if found != (self.rank, self.size):
            raise RuntimeError(
                f"init_parallel_env: the environment says rank {self.rank} of {self.size}, and MPI "
                f"says {found[0]} of {found[1]}; start the job with paddle.distributed.launch, or "
                "with the mpiexec of the MPI that mpi4py loads"
            )
        _faults.end_job_on_error()
        self.world, self._farewells = MPI.COMM_WORLD.Dup(), MPI.COMM_WORLD.Dup()
        self.lock = threading.RLock()
        self.started: collections.Counter[Hashable] = collections.Counter()
        self.pending: set[Transfer] = set()
        self.broken: list[Transfer] = []  # MPI may still write to their buffers
        self.pid, self._gone = os.getpid(), dict[int, collections.Counter[Hashable]]()
        self._wanted = threading.Event()
        self._share_cores()
        if MPI.Query_thread() >= MPI.THREAD_SERIALIZED:
            threading.Thread(target=self._drive, name="oarlock-mpi", daemon=True).start()
        atexit.register(self._leave)

    def _share_cores(self) -> None:
        """Divide the cores among the ranks that may run on them, unless the user has chosen."""
        machine = self.world.Split_type(self.mpi.COMM_TYPE_SHARED)
        cores = os.sched_getaffinity(0) if sys.platform == "linux" else {0}
        rivals = sum(not cores.isdisjoint(theirs) for theirs in machine.allgather(cores))
        machine.Free()
        if not os.environ.get("OMP_NUM_THREADS"):
            share = max(1, system.thread_count() // rivals)
            settings.threads = min(settings.threads or share, share)

    def hasten(self) -> None:
        """Have a thread move the pending transfers on, as MPI does not by itself."""
        self._wanted.set()

    def _drive(self) -> None:
        while self._wanted.wait():
            time.sleep(_LONG_NAP)
            with self.lock:
                self._wanted.clear()
                if not all(list(map(Transfer.poll, list(self.pending)))):
                    self._wanted.set()

    def departures(self) -> dict[int, collections.Counter[Hashable]]:
        """The ranks that have left, each with its counts."""
        with self.lock:
            while message := self._farewells.improbe():
                rank, counts = message.recv()
                self._gone[rank] = counts
        return self._gone

    def _leave(self) -> None:
        if os.getpid() != self.pid or self.mpi.Is_finalized():
            return
        others = set(range(self.size)) - {self.rank}
        with self.lock:
            sent = [self._farewells.isend((self.rank, self.started), rank) for rank in others]
            _until(lambda: len(self.departures()) == len(others))
            _until(lambda: self.mpi.Request.Testall(sent))
            self.broken += self.pending
            self.pending.clear()


def _until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(_LONG_NAP)


connection = functools.cache(Connection)
