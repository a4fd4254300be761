"""The version of Paddle's API that Oarlock follows, and the libraries that it is built with.

As in Paddle, the answers are strings: "False" for a library that is absent. Those of NVIDIA count
as present only where a GPU can be used.
"""

from __future__ import annotations

import oarlock
from paddle import device

full_version = "3.3.1"
major, minor, patch = full_version.split(".")
rc = "0"
is_tagged = True
commit = f"oarlock-{oarlock.__version__}"
cinn_version = "False"
xpu_xre_version = xpu_xccl_version = xpu_xhpc_version = "False"
tensorrt_version = "None"
hip = hip_version = None
with_mkl = "OFF"


def __getattr__(name: str) -> str:
    """Those that are known only once CUDA has started."""
    late = {"cuda_version": cuda, "cudnn_version": cudnn, "nccl_version": nccl}
    if name not in late:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return late[name]()


def cuda() -> str:
    if not device.is_available():
        return "False"
    from oarlock.cuda import nvrtc

    return ".".join(map(str, nvrtc.version()))


def cuda_archs() -> list[int]:
    """Those of the GPUs, for which kernels are compiled as they are needed."""
    found = map(device.get_device_capability, range(device.device_count()))
    return sorted({10 * major + minor for major, minor in found})


def cudnn() -> str:
    number = device.get_cudnn_version()
    return f"{number // 10000}.{number // 100 % 100}.{number % 100}" if number else "False"


def cinn() -> str:
    return cinn_version


def mkl() -> str:
    return with_mkl


def nccl() -> str:
    if not device.is_available():
        return "0"
    from oarlock.cuda.libraries.nccl import version

    return str(version() or 0)


def tensorrt() -> str:
    return tensorrt_version


def xpu_xre() -> str:
    return xpu_xre_version


def xpu_xccl() -> str:
    return xpu_xccl_version


def xpu_xhpc() -> str:
    return xpu_xhpc_version


xpu = xpu_xhpc


def show() -> None:
    """Print the versions, one to a line."""
    own = {"full_version": full_version, "major": major, "minor": minor, "patch": patch, "rc": rc}
    libraries = {f.__name__: f() for f in (cuda, cudnn, nccl, xpu_xre, xpu_xccl, xpu_xhpc, cinn)}
    for name, version in (own | libraries | {"oarlock": oarlock.__version__}).items():
        print(f"{name}: {version}")
