"""What CUDA would keep track of: live memory, the current device, captures, and counts of calls."""

import bisect
import threading
from collections import Counter

import numpy as np

from gpu.shim import Violation

DEVICES = 2
capacity = 1 << 31  # bytes on each device
calls = Counter()
captures = {}  # the work recorded so far, by stream
_starts, _live = [], {}  # the allocations in use: their sizes and devices, by address
_lock = threading.RLock()


class _Thread(threading.local):
    device = 0

    def __init__(self):
        self.streams = {}


thread = _Thread()


def declare(address, size, device):
    with _lock:
        _live[address] = size, device
        bisect.insort(_starts, address)


def retire(address):
    with _lock:
        _starts.remove(address)
        del _live[address]


def allocation(address):
    """The start and the size of the live allocation around `address`, on the current device."""
    with _lock:
        start = _starts[at - 1] if (at := bisect.bisect_right(_starts, address)) else None
        size, device = _live.get(start, (0, None))
    if start is None or address > start + size:
        raise Violation(f"{address:#x} is not in live memory of a GPU")
    if device != thread.device:
        raise Violation(f"memory of GPU {device} is used while GPU {thread.device} is current")
    return start, size


def check(address, size):
    start, length = allocation(address)
    if address + size > start + length:
        raise Violation(f"{size} bytes at {address - start} overrun an allocation of {length}")


def enqueue(stream, work):
    """Do `work` now, or record it if the stream is being captured."""
    if stream in captures:
        captures[stream].append(work)
    else:
        with np.errstate(all="ignore"):
            work()


def outside_capture(name):
    calls[name] += 1
    if captures:
        raise Violation(f"{name} during a capture")
