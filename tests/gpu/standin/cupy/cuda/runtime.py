import ctypes

from cupy import _driver
from cupy.cuda import memory

memcpyHostToDevice, memcpyDeviceToHost, memcpyDeviceToDevice = 1, 2, 3


class CUDARuntimeError(RuntimeError):
    pass


def getDeviceCount():
    return _driver.DEVICES


def getDevice():
    return _driver.thread.device


def setDevice(device):
    if not 0 <= device < _driver.DEVICES:
        raise CUDARuntimeError("cudaErrorInvalidDevice")
    _driver.thread.device = device


def getDeviceProperties(device):
    sizes = {"totalGlobalMem": _driver.capacity, "multiProcessorCount": 2}
    return {"name": b"Stand-in", "major": 9, "minor": 0} | sizes


def memGetInfo():
    return _driver.capacity - memory.get_default_memory_pool().total_bytes(), _driver.capacity


def deviceSynchronize():
    _driver.outside_capture("synchronize")


def memcpyAsync(dst, src, size, kind, stream):
    if kind != memcpyDeviceToDevice:
        _driver.outside_capture("upload" if kind == memcpyHostToDevice else "download")
    elif abs(dst - src) < size:
        raise _driver.Violation("a copy between spans that overlap")

    def copy():
        for address, other in ((dst, memcpyDeviceToHost), (src, memcpyHostToDevice)):
            if kind != other:
                _driver.check(address, size)
        ctypes.memmove(dst, src, size)

    _driver.enqueue(stream, copy)
