"""The launcher's command line."""

from __future__ import annotations

import argparse
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paddle.distributed.launch import _machines
from paddle.distributed.launch._job import Job, log_of

_POLL = 0.1


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"needs a positive whole number, got {text!r}")
    return int(text)


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) >= 1 << 16:
        raise argparse.ArgumentTypeError(f"needs HOST:PORT, got {text!r}")
    return host, int(port)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m paddle.distributed.launch",
        description="Run a script as several ranks. For several machines, run this on each.",
    )
    add = parser.add_argument
    add("--nproc_per_node", type=_positive, help="ranks on this machine (default: 1)")
    add("--devices", "--gpus", help="a list such as 0,1: a rank for each entry, on that GPU if any")
    add("--log_dir", default="log", help="the folder for workerlog.RANK (default: log)")
    add("--log_overwrite", type=str.lower, choices=("true", "false"), help="empty the logs first")
    add("--log_level", type=str.upper, default="INFO", help="above INFO, only failures are told")
    add("--nnodes", type=_positive, help="the number of machines (default: 1)")
    add("--master", type=_address, help="HOST:PORT of the first machine")
    add("--rank", type=int, default=-1, help="this machine's place (default: as they come)")
    add("--ips", help="all machines' addresses, in place of --nnodes, --master and --rank")
    add("--start_port", type=_positive, default=6070, help="the first machine's port, for --ips")
    add("--job_id", default="default", help="a name that all machines of the job must give")
    add("--run_mode", choices=("collective",), help="the only mode")
    add("--max_restart", type=int, default=0, help="times to start a failed job again (default: 0)")
    add("training_script", help="a Python file, or any other program")
    add("training_script_args", nargs=argparse.REMAINDER)
    return parser


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.ips:
        hosts = options.ips.split(",")
        own = [index for index, host in enumerate(hosts) if _machines.is_local(host)]
        if not own or options.nnodes not in (None, len(hosts)):
            parser.error(f"--ips must list every machine, this one too; got {options.ips}")
        options.nnodes = len(hosts)
        options.master = options.master or (hosts[0], options.start_port)
        options.rank = own[0] if options.rank < 0 and len(own) == 1 else options.rank
    options.nnodes = options.nnodes or 1
    options.nproc_per_node = options.nproc_per_node or len((options.devices or "").split(","))
    if options.nnodes > 1 and not options.master:
        parser.error("several machines need --master or --ips")
    if not -1 <= options.rank < options.nnodes:
        parser.error(f"there is no --rank {options.rank} among {options.nnodes} machines")
    return options


def _show(log: Path, start: int, process: subprocess.Popen[Any]) -> int:
    """Copy to the terminal what is added to `log`, until `process` ends. Returns its status."""
    log.touch()
    with log.open("rb") as file:
        file.seek(start)
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_POLL)
            sys.stdout.buffer.write(file.read())
            sys.stdout.buffer.flush()
            if (status := process.returncode) is not None:
                return status if status >= 0 else 128 - status


def _run(options: argparse.Namespace) -> int:
    script = options.training_script
    python = [sys.executable, "-u"] if script.endswith((".py", ".pyc")) else []
    command = [*python, script, *options.training_script_args]
    job = Job(command, options.nproc_per_node, options.log_dir, options.devices)
    sizes = {log: log.stat().st_size for log in Path(options.log_dir).glob("workerlog.*")}
    started: _machines.Started
    try:
        if options.nnodes == 1:
            started = 0, job.start(), int
        else:
            started = _machines.start(
                job, options.master, options.nnodes, options.rank, options.job_id
            )
        first, process, conclude = started
        log = log_of(options.log_dir, first)
        if options.log_level in ("DEBUG", "INFO"):
            print(f"launch: showing {log}", file=sys.stderr)
        return conclude(_show(log, sizes.get(log, 0), process))
    finally:
        job.stop()


def launch(arguments: Sequence[str] | None = None) -> None:
    """Run the job that the command line describes, and exit with its status."""
    options = _parse(arguments)
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        os.makedirs(options.log_dir, exist_ok=True)
        if options.log_overwrite == "true":
            for log in Path(options.log_dir).glob("workerlog.*"):
                os.truncate(log, 0)
        for _ in range(max(options.max_restart, 0) + 1):
            if not (status := _run(options)):
                break
            print(f"launch: the job failed; see the logs in {options.log_dir}", file=sys.stderr)
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"launch: {error}")
    sys.exit(status)
