"""Streams and events on the CPU, where work is finished when its call returns."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from paddle.device.places import Place, as_place


class Event:
    """A point in a stream. With `enable_timing`, it knows when it was reached."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        if interprocess:
            raise NotImplementedError("Event: interprocess events")
        self.enable_timing = enable_timing
        self._time: float | None = None

    def record(self, stream: Stream | None = None) -> None:
        self._time = time.perf_counter() if self.enable_timing else None

    def query(self) -> bool:
        """Whether the work before the event is finished, which it always is."""
        return True

    def synchronize(self) -> None:
        """There is never anything to wait for."""

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this event to `end_event`."""
        if self._time is None or end_event._time is None:
            raise RuntimeError("elapsed_time: both events must be recorded with enable_timing=True")
        return (end_event._time - self._time) * 1e3


class Stream:
    """A queue of work. It is always empty, so no wait takes time."""

    def __init__(
        self, device: Place | str | None = None, priority: int = 2, stream_base: None = None
    ) -> None:
        if stream_base is not None:
            raise NotImplementedError("Stream: stream_base")
        self.device = as_place(device)

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        """Wait for this stream's work."""

    def wait_event(self, event: Event) -> None:
        event.synchronize()

    def wait_stream(self, stream: Stream) -> None:
        stream.synchronize()

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event


_current = Stream()


def current_stream(device: Place | str | None = None) -> Stream:
    as_place(device)
    return _current


def set_stream(stream: Stream) -> Stream:
    """Make `stream` the current one, and return the one before."""
    global _current
    if not isinstance(stream, Stream):
        raise TypeError(f"set_stream: needs a Stream, got {stream!r}")
    before, _current = _current, stream
    return before


@contextmanager
def stream_guard(stream: Stream | None = None) -> Iterator[None]:
    """Make `stream` the current one for a block."""
    before = set_stream(stream or _current)
    try:
        yield
    finally:
        set_stream(before)


def synchronize(device: Place | str | None = None) -> None:
    """Wait for the device's work."""
    current_stream(device).synchronize()
