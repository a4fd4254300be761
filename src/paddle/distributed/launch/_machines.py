"""A job on several machines, each of which runs the launcher.

The first machine runs MPICH's mpiexec, and tells each of the others how to connect its proxy to
that. So no machine logs in to another. At the end it tells them the job's status.
"""

from __future__ import annotations

import contextlib
import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from typing import IO, Any

from paddle.distributed.launch._job import SUPERVISOR, Job, mpi_program

_PATIENCE = 600  # seconds in which all machines must come
_BRIEF = 10  # seconds for an answer that is due at once
_ANNOUNCEMENT = "HYDRA_LAUNCH: "

Started = tuple[int, subprocess.Popen[Any], Callable[[int], int]]
"""This machine's first rank; a process that ends with the job; and from its status, the job's."""


def is_local(host: str) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((host, 0))
        except OSError:
            return False
    return True


def _say(line: socket.socket, message: Any) -> None:
    line.sendall(json.dumps(message).encode() + b"\n")


def _hear(line: socket.socket) -> Any:
    with line.makefile("rb", buffering=0) as stream:
        return json.loads(stream.readline(1 << 16))


def _admit(server: socket.socket, machines: int, job_id: str) -> list[tuple[socket.socket, int]]:
    """The line to each other machine and its number of ranks, in the order of the machines."""
    guests: list[tuple[socket.socket, int, int]] = []
    server.settimeout(_PATIENCE)
    while len(guests) < machines - 1:
        line, _ = server.accept()
        line.settimeout(_BRIEF)
        try:
            their_job, their_machines, index, count = _hear(line)
            if (their_job, their_machines) == (job_id, machines):
                guests.append((line, int(count), int(index)))
                continue
            _say(line, f"the first machine runs job {job_id!r} on {machines} machines")
        except (OSError, ValueError, TypeError):
            pass
        line.close()
    asked = [index for *_, index in guests if index >= 0]
    if len(set(asked)) < len(asked):
        raise ValueError(f"two machines have the same --rank: {sorted(asked)}")
    free = (index for index in range(1, machines) if index not in asked)
    places = {(next(free) if index < 0 else index): (line, n) for line, n, index in guests}
    return [places[index] for index in sorted(places)]


def _proxy_arguments(output: IO[str], count: int) -> list[list[str]]:
    lines = [output.readline() for _ in range(count + 1)][:count]
    if not all(line.startswith(_ANNOUNCEMENT) for line in lines):
        raise ValueError("--nnodes needs MPICH's mpiexec; with another MPI, use its own launcher")
    return [line[line.index("--control-port") :].split() for line in lines]


def _start_proxy(job: Job, arguments: list[str]) -> subprocess.Popen[Any]:
    job.environment["OARLOCK_PYTHON"] = sys.executable
    return job.run([mpi_program("hydra_pmi_proxy"), *arguments])


def _lead(job: Job, server: socket.socket, machines: int, job_id: str) -> Started:
    with server:
        host, guests = server.getsockname()[0], _admit(server, machines, job_id)
    counts = [job.count, *(count for _, count in guests)]
    hosts = ",".join(f"machine{index}:{count}" for index, count in enumerate(counts))
    # Each machine keeps its own environment, and with that its own Python and command.
    options = "-launcher", "manual", "-hosts", hosts, "-localhost", host, "-genvnone", "-wdir", "/"
    rank = "/bin/sh", "-c", f'exec "$OARLOCK_PYTHON" {" ".join(SUPERVISOR)}'
    command = [mpi_program("mpiexec"), *options, "-n", str(sum(counts)), *rank]
    mpiexec = job.run(command, stdout=subprocess.PIPE, text=True)
    assert mpiexec.stdout
    own, *others = _proxy_arguments(mpiexec.stdout, machines)
    for index, ((line, _), arguments) in enumerate(zip(guests, others), 1):
        _say(line, [sum(counts[:index]), arguments])
    _start_proxy(job, own)

    def conclude(status: int) -> int:
        for line, _ in guests:
            with line, contextlib.suppress(OSError):
                _say(line, status)
        return status

    return 0, mpiexec, conclude


def _connect(master: tuple[str, int]) -> socket.socket:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return socket.create_connection(master, _BRIEF)
        except OSError as error:
            if isinstance(error, socket.gaierror) or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _follow(job: Job, master: tuple[str, int], machines: int, index: int, job_id: str) -> Started:
    line = _connect(master)
    line.settimeout(_PATIENCE)
    _say(line, [job_id, machines, index, job.count])
    try:
        answer = _hear(line)
    except ValueError:
        answer = "the first machine gave up"
    if isinstance(answer, str):
        raise ValueError(answer)

    def conclude(status: int) -> int:
        line.settimeout(_BRIEF if status else None)
        with line, contextlib.suppress(OSError, ValueError):
            return int(_hear(line))
        return 1

    return answer[0], _start_proxy(job, answer[1]), conclude


def start(job: Job, master: tuple[str, int], machines: int, index: int, job_id: str) -> Started:
    """With the `index` -1, the first machine is the one that can listen at `master`."""
    mpi_program("hydra_pmi_proxy")
    if index <= 0:
        try:
            server = socket.create_server(master)
        except OSError:
            if index == 0:
                raise
        else:
            return _lead(job, server, machines, job_id)
    return _follow(job, master, machines, index, job_id)
