"""The version of Paddle's API that Oarlock follows, and the libraries that it is built with.

As in Paddle, the answers are strings: "False" for a library that is absent.
"""

from __future__ import annotations

import oarlock

full_version = "3.3.1"
major, minor, patch = full_version.split(".")
rc = "0"
is_tagged = True
commit = f"oarlock-{oarlock.__version__}"
cuda_version = cudnn_version = cinn_version = "False"
xpu_xre_version = xpu_xccl_version = xpu_xhpc_version = "False"
nccl_version = "0"
tensorrt_version = "None"
hip = hip_version = None
with_mkl = "OFF"


def cuda() -> str:
    return cuda_version


def cuda_archs() -> list[int]:
    return []


def cudnn() -> str:
    return cudnn_version


def cinn() -> str:
    return cinn_version


def mkl() -> str:
    return with_mkl


def nccl() -> str:
    return nccl_version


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
