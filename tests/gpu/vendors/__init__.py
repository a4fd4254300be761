"""Stand-ins for NVIDIA's libraries, and for the parts of CuPy that compute."""

import functools
import importlib
import sys
from types import ModuleType


def _module(name, members=()):
    module = sys.modules[name] = ModuleType(name)
    module.__dict__.update(members)
    parent, _, last = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], last, module)


def _members(holder):
    return {name: member for name, member in vars(holder).items() if callable(member)}


@functools.cache
def install():
    """Add them to the stand-in for CuPy, which must be on the import path."""
    cupy = importlib.import_module("cupy")
    from gpu.vendors import arrays, cublas, cudnn, memory, nccl
    from oarlock.cuda.libraries import routines

    for name, member in vars(arrays.Methods).items():
        if callable(member) or isinstance(member, property):
            setattr(cupy.ndarray, name, member)
    cupy.__dict__.update(_members(arrays.Functions))
    _module("cupy.linalg", _members(arrays.Linalg))
    _module("cupy.fft", _members(arrays.Fourier))
    _module("cupyx", {"errstate": arrays.errstate})
    _module("cupyx.scipy")
    _module("cupyx.scipy.linalg", _members(arrays.ScipyLinalg))
    cupy.cuda.Device, cupy.cuda.Stream.record = memory.Device, memory.record
    cupy.cuda.nccl = sys.modules["cupy.cuda.nccl"] = nccl
    sys.modules["cudnn"] = cudnn
    routines.load = {"cublas": cublas.library, "cudart": None}.__getitem__
