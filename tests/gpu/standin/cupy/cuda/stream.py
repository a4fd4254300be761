"""Work is done when it is launched, so streams and events only keep their books."""

import itertools
import time

from cupy import _driver
from cupy.cuda.runtime import CUDARuntimeError

_handles = itertools.count(16)


class Event:
    done = True

    def __init__(self, block=False, disable_timing=False, interprocess=False):
        self._timed, self._time = not disable_timing, None

    def record(self, stream=None):
        self._time = time.perf_counter() if self._timed else None

    def synchronize(self):
        _driver.outside_capture("synchronize")


def get_elapsed_time(start_event, end_event):
    if None in (start_event._time, end_event._time):
        raise CUDARuntimeError("cudaErrorInvalidResourceHandle")
    return (end_event._time - start_event._time) * 1e3


class Graph:
    def __init__(self, work):
        self._work = work

    def launch(self, stream=None):
        _driver.calls["replay"] += 1
        for work in self._work:
            _driver.enqueue((stream or get_current_stream()).ptr, work)


class Stream:
    done = True

    def __init__(self, null=False, non_blocking=False, ptds=False, priority=None):
        self.ptr = 0 if null else next(_handles)
        self.device_id = -1 if null else _driver.thread.device

    def use(self):
        if self.device_id not in (-1, _driver.thread.device):
            raise RuntimeError("This stream was not created on the current device")
        _driver.thread.streams[_driver.thread.device] = self
        return self

    def synchronize(self):
        _driver.outside_capture("synchronize")

    def wait_event(self, event):
        _driver.calls["wait"] += isinstance(event, Event)

    def begin_capture(self, mode=None):
        if not self.ptr:
            raise RuntimeError("cannot capture on the default (legacy) stream")
        _driver.captures[self.ptr] = []

    def end_capture(self):
        _driver.calls["capture"] += 1
        return Graph(_driver.captures.pop(self.ptr))


Stream.null = Stream(null=True)


def get_current_stream(device_id=-1):
    return _driver.thread.streams.get(_driver.thread.device, Stream.null)
