"""Running a function as the ranks of a job on this machine."""

from __future__ import annotations

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from oarlock.core import system
from paddle.device import build
from paddle.distributed._environment import backends

_RANK = "import sys; from paddle.distributed.spawn import _serve; _serve(sys.argv[1])"


class MultiprocessContext:
    """The ranks that `spawn` started. When this process exits, it waits for all but daemons."""

    def __init__(self, call: bytes, count: int, daemon: bool, gpus: str | None) -> None:
        from multiprocessing.spawn import get_preparation_data

        from paddle.distributed.launch._job import Job

        preparation = get_preparation_data("rank")
        preparation["authkey"] = bytes(preparation["authkey"])
        self._folder = tempfile.TemporaryDirectory(prefix="oarlock-spawn-")
        Path(self._folder.name, "call").write_bytes(pickle.dumps((preparation, call)))
        self._job = Job([sys.executable, "-u", "-c", _RANK, self._folder.name], count, gpus=gpus)
        self._at_exit = self._stop if daemon else self.join
        try:
            self._process = self._job.start()
        except BaseException:
            self._stop()
            raise
        atexit.register(self._at_exit)

    def _stop(self) -> None:
        atexit.unregister(self._at_exit)
        self._job.stop()
        self._folder.cleanup()

    def join(self, timeout: float | None = None) -> bool:
        """Whether the ranks have ended within `timeout` seconds. Raises if one has failed."""
        try:
            status = self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            return False
        except BaseException:
            self._stop()
            raise
        error = Path(self._folder.name, "error")
        reason = f":\n\n{error.read_text()}" if error.exists() else ""
        self._stop()
        if status:
            raise RuntimeError(f"spawn: the job failed with status {status}{reason}")
        return True


def _serve(folder: str) -> None:
    """What each rank runs. The first one to fail leaves its error."""
    from multiprocessing import current_process
    from multiprocessing.spawn import prepare

    preparation, call = pickle.loads(Path(folder, "call").read_bytes())
    try:
        vars(current_process())["_inheriting"] = True  # a script without a main guard then fails
        prepare(preparation)
        del vars(current_process())["_inheriting"]
        function, args = pickle.loads(call)
        function(*args)
    except Exception:
        with contextlib.suppress(FileExistsError), Path(folder, "error").open("x") as file:
            file.write(f"Rank {os.environ['PADDLE_TRAINER_ID']}: {traceback.format_exc()}")
        raise


def spawn(
    func: Callable[..., Any],
    args: Iterable[Any] = (),
    nprocs: int = -1,
    join: bool = True,
    daemon: bool = False,
    **options: Any,
) -> MultiprocessContext:
    """Call `func(*args)` in `nprocs` new processes, by default one for each GPU, or core.

    They import the main module anew, so guard its work with `if __name__ == "__main__"`.
    """
    known = {"start_method": ("spawn",), "backend": ("auto", *backends())}
    present = build.device_count() if build.is_compiled_with_cuda() else 0
    gpus = options.pop("gpus", None) if present else None
    gpus = None if gpus is None else str(gpus)
    if gpus is not None and not set(gpus.split(",")) <= set(map(str, range(present))):
        raise ValueError(f"spawn: gpus must be a list such as '0,1', below {present}; got {gpus!r}")
    for name, value in options.items():
        if value is not None and value not in known.get(name, ()):
            raise ValueError(f"spawn: {name}={value!r} is not supported")
    if not isinstance(nprocs, int) or (nprocs < 1 and nprocs != -1):
        raise ValueError(f"spawn: nprocs must be positive or -1, got {nprocs!r}")
    usual = len(gpus.split(",")) if gpus else present or system.thread_count()
    count = usual if nprocs == -1 else nprocs
    context = MultiprocessContext(pickle.dumps((func, tuple(args))), count, daemon, gpus)
    if join:
        context.join()
    return context
