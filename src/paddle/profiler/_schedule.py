"""Which steps a profiler records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum


class ProfilerState(Enum):
    """What a step does. RECORD_AND_RETURN ends a trace. READY, like CLOSED, records nothing."""

    CLOSED = 0
    READY = 1
    RECORD = 2
    RECORD_AND_RETURN = 3


Scheduler = Callable[[int], ProfilerState]


def make_scheduler(
    *, closed: int, ready: int, record: int, repeat: int = 0, skip_first: int = 0
) -> Scheduler:
    """A function from a step's number to its state.

    After `skip_first` steps come `repeat` cycles, or endless ones for 0, each of `closed`, `ready`
    and `record` steps.
    """
    if record < 1 or min(closed, ready, repeat, skip_first) < 0:
        given = f"{closed=}, {ready=}, {record=}, {repeat=}, {skip_first=}"
        raise AssertionError(f"make_scheduler: needs record >= 1 and the rest >= 0, got {given}")
    period = closed + ready + record

    def state_at(step: int) -> ProfilerState:
        if step < 0:
            raise AssertionError(f"make_scheduler: a step cannot be negative, got {step}")
        cycle, place = divmod(step - skip_first, period)
        if cycle < 0 or 0 < repeat <= cycle or place < closed:
            return ProfilerState.CLOSED
        if place < closed + ready:
            return ProfilerState.READY
        return ProfilerState.RECORD if place < period - 1 else ProfilerState.RECORD_AND_RETURN

    return state_at


def as_scheduler(given: Scheduler | Sequence[int] | None) -> Scheduler:
    if given is None:
        return lambda step: ProfilerState.RECORD
    if callable(given):
        return given
    if not isinstance(given, (tuple, list)):
        raise TypeError(f"Profiler: scheduler must be a function or (start, end), got {given!r}")
    if len(given) != 2 or given[1] <= max(given[0], 0):
        raise AssertionError(f"Profiler: scheduler {given} is not (start, end) with a step between")
    start = max(given[0], 0)
    ready = min(start, 1)
    return make_scheduler(closed=start - ready, ready=ready, record=given[1] - start, repeat=1)
