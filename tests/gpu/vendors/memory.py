"""What the libraries' stand-ins need of the stand-in for CUDA."""

import ctypes

import numpy as np
from cupy import _driver, cuda

enqueue = _driver.enqueue


def array_at(address, shape, strides, dtype):
    """NumPy's view of elements that must lie in one live allocation. Strides count elements."""
    size = np.dtype(dtype).itemsize
    assert address % size == 0 and min(strides) >= 0
    length = size * (1 + sum((n - 1) * step for n, step in zip(shape, strides, strict=True)))
    _driver.check(address, length)
    span = (ctypes.c_char * length).from_address(address)
    return np.ndarray(shape, dtype, span, 0, [step * size for step in strides])


class Device:
    compute_capability = "90"

    def __init__(self, device=None):
        self.pci_bus_id = f"0000:{device:02x}:00.0"


def record(self, event=None):
    event = event or cuda.Event(disable_timing=True)
    event.record(self)
    return event
