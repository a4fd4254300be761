"""The parent of one rank. It keeps the rank's log, reports its failure, and then ends the job."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from paddle.distributed import _faults
from paddle.distributed._environment import PADDLE_VARIABLES, SELECTED_GPU, position
from paddle.distributed.launch._job import ORDERS, log_of

_LINES_SHOWN, _BYTES_SHOWN = 40, 1 << 14
_POLL = 0.5


def _last_words(log: Path, start: int) -> str:
    with log.open("rb") as file:
        file.seek(max(start, log.stat().st_size - _BYTES_SHOWN))
        lines = file.read().decode(errors="replace").splitlines()[-_LINES_SHOWN:]
    return "\n".join([f". The end of {log}:", *lines]) if lines else ""


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        status = Path(f"/proc/{pid}/status").read_bytes()
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return b"\nState:\tZ" not in status  # dead, though its parent has not asked yet


def _wait(rank: subprocess.Popen[bytes], launcher: int) -> int:
    """The rank's status. It is killed if the launcher has been."""
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return rank.wait(_POLL)
        if not _is_running(launcher):
            rank.kill()


def main() -> None:
    orders, place = json.loads(os.environ.pop(ORDERS)), position()
    environment = os.environ | dict(zip(PADDLE_VARIABLES, map(str, place)))
    environment |= {"PADDLE_RANK_IN_NODE": str(place.local_rank)}
    if gpus := orders["gpus"]:
        environment[SELECTED_GPU] = gpus[place.local_rank % len(gpus)]
    environment[_faults.SUPERVISOR] = str(os.getpid())
    log = orders["log_dir"] and log_of(orders["log_dir"], place.rank)
    with log.open("ab") if log else contextlib.nullcontext() as output:
        start = output.tell() if output else 0
        rank = subprocess.Popen(
            orders["command"],
            cwd=orders["folder"],
            env=environment,
            stdout=output,
            stderr=output,
            close_fds=False,  # MPI inherits its line to the launcher
        )
    if status := _wait(rank, orders["launcher"]):
        how = f"exited with status {status}"
        if status < 0:
            how = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        with contextlib.suppress(OSError):
            ending = _last_words(log, start) if log else ""
            print(f"Rank {place.rank} {how}{ending}", file=sys.stderr)
        _faults.end_job(status if status > 0 else 128 - status)


if __name__ == "__main__":
    main()
