"""Modules hold CUDA C, where real ones hold machine code, and the shim runs it."""

import ctypes
import re

from cupy import _driver
from gpu import shim

_functions = []
_pending = []  # the kernels loaded since the last launch, which g++ compiles together


class Function:
    def __init__(self, module, funcname):
        self.module, self.device = module, _driver.thread.device
        self.kernel = module.source, funcname
        parameters = re.search(rf"\b{funcname}\(([^)]*)\)", module.source)[1].split(",")
        self.pointers = ["*" in parameter for parameter in parameters]
        _functions.append(self)
        _pending.append(self.kernel)
        self.ptr = len(_functions)


class Module:
    def load(self, cubin):
        _driver.outside_capture("load")
        self.source = cubin.decode()

    def get_function(self, name):
        return Function(self, name)


def launchKernel(
    f,
    grid_dim_x,
    grid_dim_y,
    grid_dim_z,
    block_dim_x,
    block_dim_y,
    block_dim_z,
    shared_mem_bytes,
    stream,
    kernel_params,
    extra,
):
    function = _functions[f - 1]
    if function.device != _driver.thread.device or shared_mem_bytes or extra:
        raise shim.Violation("a kernel of another device, or options that none of ours has")
    table = (ctypes.c_uint64 * len(function.pointers)).from_address(kernel_params)
    words = [ctypes.c_int64.from_address(address).value for address in table]
    sizes = (grid_dim_x, grid_dim_y, grid_dim_z), (block_dim_x, block_dim_y, block_dim_z)
    if _pending:
        shim.prepare([_pending.pop() for _ in range(len(_pending))])

    def run():
        spans = {
            _driver.allocation(word) for word, is_one in zip(words, function.pointers) if is_one
        }
        shim.launch(*function.kernel, *sizes, words, list(spans))

    _driver.calls["launch"] += 1
    _driver.enqueue(stream, run)
