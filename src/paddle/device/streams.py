"""Streams and events. On the CPU, work is finished when its call returns, so nothing waits."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oarlock.core.devices import HOST
from oarlock.core.errors import CaptureError
from oarlock.core.state import settings, state
from paddle.device.places import Place, as_device, as_place, place_of

DeviceLike = Place | str | int | None
_PRIORITIES = {1: -1, -1: -1, 2: 0, 0: 0}  # CUDA's, for Paddle's and PyTorch's


def _activate(gpu: Any) -> None:
    if state.graph is not None and state.graph.aliasing:
        raise CaptureError("it uses a GPU's streams or events")
    gpu.activate()


class Event:
    """A point in a stream. With `enable_timing`, it knows when it was reached."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        if interprocess:
            raise NotImplementedError("Event: interprocess events")
        self.enable_timing, self._blocking = enable_timing, blocking
        self._time: float | None = None
        self._gpu: Any = None
        self._handle: Any = None

    def record(self, stream: Stream | None = None) -> None:
        stream = _checked("record", stream or current_stream())
        self._time = time.perf_counter() if self.enable_timing else None
        self._gpu, self._handle = stream._gpu, None
        if gpu := stream._gpu:
            _activate(gpu)
            self._handle = gpu.cuda.Event(bool(self._blocking), not self.enable_timing)
            self._handle.record(stream._handle)

    def query(self) -> bool:
        """Whether the work before the event is finished."""
        return self._handle is None or self._handle.done

    def synchronize(self) -> None:
        """Wait for the work before the event."""
        if self._handle is not None:
            _activate(self._gpu)
            self._handle.synchronize()

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this event to `end_event`. It waits for both."""
        if self._time is None or end_event._time is None:
            raise RuntimeError("elapsed_time: both events must be recorded with enable_timing=True")
        if self._gpu is not end_event._gpu:
            raise RuntimeError("elapsed_time: both events must be recorded on one device")
        if self._gpu is None:
            return (end_event._time - self._time) * 1e3
        self.synchronize()
        end_event.synchronize()
        return self._gpu.cuda.get_elapsed_time(self._handle, end_event._handle)


class Stream:
    """A queue of work on a device. A `priority` of 1 or -1 is high, and one of 2 or 0 normal."""

    _gpu: Any = None
    _handle: Any = None

    def __init__(
        self, device: DeviceLike = None, priority: int = 2, stream_base: None = None
    ) -> None:
        if stream_base is not None:
            raise NotImplementedError("Stream: stream_base")
        self.device = as_place(device)
        if (gpu := as_device(self.device)) is not HOST:
            if priority not in _PRIORITIES:
                raise ValueError(f"Stream: priority must be 1, -1, 2 or 0, got {priority!r}")
            _activate(gpu)
            self._gpu = gpu
            self._handle = gpu.cuda.Stream(non_blocking=True, priority=_PRIORITIES[priority])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> Any:
        return (self.device, self._handle.ptr) if self._gpu else id(self)

    @property
    def cuda_stream(self) -> int:
        """CUDA's handle."""
        if self._gpu is None:
            raise AttributeError("cuda_stream: this stream is on the CPU")
        return self._handle.ptr

    def query(self) -> bool:
        """Whether all its work is finished."""
        if self._gpu:
            _activate(self._gpu)
        return self._gpu is None or self._handle.done

    def synchronize(self) -> None:
        """Wait for this stream's work."""
        if self._gpu:
            _activate(self._gpu)
            self._handle.synchronize()

    def wait_event(self, event: Event) -> None:
        """Its later work starts only after the event."""
        if self._gpu and event._handle is not None:
            _activate(self._gpu)
            self._handle.wait_event(event._handle)
        else:
            event.synchronize()

    def wait_stream(self, stream: Stream) -> None:
        self.wait_event(_checked("wait_stream", stream).record_event())

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event


def _checked(caller: str, stream: Any) -> Stream:
    if not isinstance(stream, Stream):
        raise TypeError(f"{caller}: needs a Stream, got {stream!r}")
    return stream


_on_host = Stream("cpu")


def current_stream(device: DeviceLike = None) -> Stream:
    """The one that this thread's work on the device goes to."""
    if (gpu := as_device(as_place(device))) is HOST:
        return _on_host
    stream = object.__new__(Stream)
    stream.device, stream._gpu, stream._handle = place_of(gpu), gpu, gpu.stream()
    return stream


def set_stream(stream: Stream) -> Stream:
    """Make `stream` the current one of its device, and return the one before."""
    global _on_host
    before = current_stream(_checked("set_stream", stream).device)
    if stream._gpu:
        _activate(stream._gpu)
        stream._handle.use()
    else:
        _on_host = stream
    return before


@contextmanager
def stream_guard(stream: Stream | None = None) -> Iterator[None]:
    """Make `stream` the current one for a block, and its GPU the default if another GPU is."""
    before, device = set_stream(stream or current_stream()), settings.device
    if switches := before._gpu and device is not HOST and device is not before._gpu:
        settings.device = before._gpu
    try:
        yield
    finally:
        if switches:
            settings.device = device
        set_stream(before)


def synchronize(device: DeviceLike = None) -> None:
    """Wait for the device's work. Without `device`, that of every GPU in use."""
    if device is None and settings.gpus:
        from oarlock.cuda.gpu import opened

        for gpu in opened():
            gpu.synchronize()
    elif (gpu := as_device(device)) is not HOST:
        gpu.synchronize()
