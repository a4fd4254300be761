"""Starting the libraries' processes on equal terms, and talking to them."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.libraries import MODULES, OARLOCK

ROOT = Path(__file__).resolve().parents[1]
Ask = Callable[..., Any]


class BenchmarkError(Exception):
    """The comparison would not be a true one."""


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def busy_core() -> Iterator[None]:
    """Another process spins during the block, on one core where the system can pin it."""
    spin = "import os\nparent = os.getppid()\nprint()\nwhile os.getppid() == parent: pass"
    with subprocess.Popen([sys.executable, "-uSc", spin], stdout=subprocess.PIPE) as process:
        try:
            if hasattr(os, "sched_setaffinity"):
                os.sched_setaffinity(process.pid, {max(os.sched_getaffinity(0))})
            process.stdout.readline()
            yield
        finally:
            process.kill()


@dataclass(frozen=True)
class Launcher:
    peer_python: str
    threads: int
    cache: Path  # for every library's compiled code

    @contextmanager
    def worker(self, library: str, module: str = "benchmarks.worker") -> Iterator[Ask]:
        """Start a worker and yield the function that calls its methods."""
        with (
            tempfile.TemporaryFile("w+") as log,
            subprocess.Popen(
                **self._command(library, module, library, str(self.threads)),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            ) as process,
        ):

            def ask(*request: object) -> Any:
                print(json.dumps(request), file=process.stdin, flush=True)
                if reply := process.stdout.readline():
                    return json.loads(reply)
                log.seek(0)
                raise BenchmarkError(f"{library} stopped during {request}:\n{log.read()[-3000:]}")

            if (threads := ask("describe")["threads"]) != self.threads:
                raise BenchmarkError(f"{library} runs on {threads} threads, not {self.threads}")
            yield ask

    def import_cost(self, library: str) -> tuple[float, float]:
        """The seconds and the peak bytes of a new process that only imports the library."""
        command = self._command(library, "benchmarks.import_cost", MODULES[library])
        output = subprocess.run(**command, capture_output=True, check=True).stdout
        seconds, peak = output.split()[-2:]
        return float(seconds), float(peak)

    def figures(self, name: str) -> Any:
        """What a measurement of `benchmarks.tracing` gives, in a new process of Oarlock's."""
        done = subprocess.run(
            **self._command(OARLOCK, "benchmarks.tracing", name), capture_output=True
        )
        if done.returncode:
            raise BenchmarkError(f"{name} failed:\n{done.stderr[-3000:]}")
        return json.loads(done.stdout)

    def _command(self, library: str, *words: str) -> dict[str, Any]:
        self.cache.mkdir(exist_ok=True)
        environment = dict(
            os.environ,
            OARLOCK_CACHE_DIR=str(self.cache / "oarlock"),
            TORCHINDUCTOR_CACHE_DIR=str(self.cache / "inductor"),
            TMPDIR=str(self.cache),  # where torch.compile keeps precompiled headers
        )
        for name in ("OMP", "MKL", "OPENBLAS"):
            environment[f"{name}_NUM_THREADS"] = str(self.threads)
        environment["FLAGS_paddle_num_threads"] = str(self.threads)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # the peers' bytecode is cached too
        environment["PYTHONPATH"] = str(ROOT / "src") if library == OARLOCK else ""
        python = sys.executable if library == OARLOCK else self.peer_python
        return {"args": [python, "-m", *words], "env": environment, "cwd": ROOT, "text": True}
