"""PaddlePaddle in another process.

Test code travels by value, so the peer imports none of it. Whatever it uses of `paddle` travels
by name, and so becomes PaddlePaddle's.
"""

import functools
import io
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import cloudpickle

import paddle

VERSION = "3.3.1"
CPU_SECONDS = 10  # for each call
WALL_SECONDS = 120  # for starting, and for a call that waits without working
TESTS = str(Path(__file__).parents[1])


class PeerError(Exception):
    """PaddlePaddle raised, crashed or hung."""


@functools.cache
def survey(_module_count):
    """Sends the tests' modules by value. Returns the public places of `paddle`'s objects, by id."""
    places, owners = {}, [(("paddle", "Tensor"), paddle.Tensor)]
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "paddle" and "._" not in name:
            owners.append(((name,), module))
        elif (vars(module).get("__file__") or "").startswith(TESTS):
            cloudpickle.register_pickle_by_value(module)
    for path, owner in sorted(owners, key=lambda pair: (len(pair[0]), pair[0][0].count("."))):
        for name, value in vars(owner).items():
            if not name.startswith("_") and (is_ours(value) or is_ours(type(value))):
                places.setdefault(id(value), []).append((*path, name))
    return places


def is_ours(value):
    return str(getattr(value, "__module__", "")).partition(".")[0] in ("paddle", "oarlock")


class Pickler(cloudpickle.Pickler):
    def __init__(self, file):
        super().__init__(file, protocol=4)  # NumPy 1 cannot read NumPy 2's arrays in protocol 5
        self.places = survey(len(sys.modules))

    def persistent_id(self, value):
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] == "paddle":
            return [(value.__name__,)]
        if isinstance(value, paddle.Tensor):
            raise TypeError("a tensor cannot go to the peer: make it there, from an array")
        return self.places.get(id(value))


class Peer:
    def __init__(self, python, version=VERSION, cpu_seconds=CPU_SECONDS):
        self.python, self.version, self.cpu_seconds = python, version, cpu_seconds
        self.process = None

    def start(self):
        self.connection, theirs = multiprocessing.Pipe()
        script = Path(__file__).with_name("serve.py")
        arguments = [str(theirs.fileno()), str(self.cpu_seconds), cloudpickle.__file__]
        with theirs, tempfile.TemporaryFile("w+") as log:
            self.process = subprocess.Popen(
                [self.python, "-I", script, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,
            )
            identity = self.receive()
            if identity != (self.version, True):
                self.stop()
                log.seek(0)
                raise RuntimeError(
                    f"{self.python} has no PaddlePaddle {self.version}\n{log.read()}"
                )

    def stop(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.connection.close()
            self.process = None

    def receive(self):
        with suppress(EOFError, ConnectionError):
            if self.connection.poll(WALL_SECONDS):
                return self.connection.recv()
        self.stop()
        return "crash", "hangs"

    def ask(self, request):
        if not self.process:
            self.start()
        self.connection.send_bytes(request)
        return self.receive()

    def run(self, function, *args, **kwargs):
        """`function(*args, **kwargs)` on PaddlePaddle. Plain data goes in and comes out."""
        request = io.BytesIO()
        Pickler(request).dump(functools.partial(function, *args, **kwargs))
        kind, reply = self.ask(request.getvalue())
        if kind == "crash" and reply != "hangs":  # an earlier call may have damaged the heap
            kind, reply = self.ask(request.getvalue())
        if kind != "result":
            raise PeerError(reply)
        return reply
