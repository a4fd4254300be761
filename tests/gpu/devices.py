"""A GPU for a test: a real one, or else the stand-in for CuPy, whose kernels run on the host.

`python -m gpu.devices MODULE ARGS` runs a module or a script with that GPU as the default device.
"""

import functools
import runpy
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import paddle
from gpu import shim, vendors
from oarlock.core.state import settings
from oarlock.cuda import gpu, nvrtc

_PACKAGES = ("cupy", "cupyx", "cupy_backends", "cudnn")
_modules, _opened = {}, {}  # the stand-in's, which last from test to test


@functools.cache
def is_real():
    return gpu.survey()[0] > 0


def is_usable():
    return is_real() or shim.available()


def _take_modules():
    names = [name for name in sys.modules if name.partition(".")[0] in _PACKAGES]
    return {name: sys.modules.pop(name) for name in names}


@contextmanager
def _standing_in():
    real, is_first = _take_modules(), not _modules
    sys.modules.update(_modules)
    gpu.survey.cache_clear()
    try:
        with (
            mock.patch.object(sys, "path", [str(Path(__file__).with_name("standin")), *sys.path]),
            mock.patch.multiple(nvrtc, available=lambda: True, cubin=lambda text, _: text.encode()),
            mock.patch.object(gpu, "_opened", _opened),
        ):
            if is_first:
                vendors.install()
            yield
    finally:
        _modules.update(_take_modules())
        sys.modules.update(real)
        gpu.survey.cache_clear()


@contextmanager
def default_gpu():
    """Afterwards the process is as if it had never used one."""
    before = settings.gpus, settings.device
    with ExitStack() as stack:
        if not (is_real() or gpu._opened is _opened):
            stack.enter_context(_standing_in())
        try:
            yield paddle.set_device("gpu")
        finally:
            settings.gpus, settings.device = before


if __name__ == "__main__":
    del sys.argv[0]
    with default_gpu():
        run = runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module
        run(sys.argv[0], run_name="__main__")
