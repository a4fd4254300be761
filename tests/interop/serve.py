"""The peer's side: runs pickled calls on PaddlePaddle. Started by `peer.Peer`.

Calls run in a forked worker, so that a crash or a hang costs a fork and not another import.
"""

import functools
import importlib
import importlib.util
import io
import os
import pickle
import signal
import sys
import traceback
import warnings
import zlib  # noqa: F401  PaddlePaddle 2.6.2 crashes unless this comes first
from contextlib import suppress
from multiprocessing.connection import Connection

import paddle


def resolve(module, attributes):
    with suppress(ImportError):
        importlib.import_module(module)
    return functools.reduce(getattr, [*module.split(".")[1:], *attributes], paddle)


class Unpickler(pickle.Unpickler):
    def persistent_load(self, places):
        """PaddlePaddle's object at the first of the places where Oarlock has its own."""
        for module, *attributes in places:
            with suppress(AttributeError):
                return resolve(module, attributes)
        if attributes:
            raise AttributeError(f"PaddlePaddle has no {'.'.join(places[0])}")
        return None  # a module of Oarlock's, which a function merely might have used


def answer(request):
    try:
        paddle.disable_static()
        paddle.set_default_dtype("float32")
        paddle.set_grad_enabled(True)
        paddle.seed(0)
        return pickle.dumps(("result", Unpickler(io.BytesIO(request)).load()()))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return pickle.dumps(("error", f"{type(error).__name__} in {place.name}: {error}"))


def work(connection, limit):
    with suppress(EOFError):
        while True:
            request = connection.recv_bytes()
            signal.setitimer(signal.ITIMER_PROF, limit)  # CPU time, which a busy machine spares
            reply = answer(request)
            signal.setitimer(signal.ITIMER_PROF, 0)
            connection.send_bytes(reply)


def import_from(name, file):
    spec = importlib.util.spec_from_file_location(name, file)
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def main(descriptor, limit, cloudpickle_file):
    connection = Connection(int(descriptor))
    native = getattr(sys.modules.get("paddle.base.libpaddle"), "__file__", "").endswith(".so")
    connection.send((paddle.__version__, native and "oarlock" not in sys.modules))
    import_from("cloudpickle", cloudpickle_file)
    warnings.simplefilter("ignore")
    paddle.disable_signal_handler()
    paddle.set_device("cpu")
    while worker := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
        if status == 0:
            return
        cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        connection.send(("crash", "hangs" if cause == "SIGPROF" else f"crashes with {cause}"))
    work(connection, float(limit))
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
