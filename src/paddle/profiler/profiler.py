"""The profiler: it listens to the engine during the steps that its scheduler chooses."""

from __future__ import annotations

import os
import platform
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import NoReturn

from oarlock.core import events
from paddle.device import is_compiled_with_cuda
from paddle.profiler._schedule import ProfilerState, Scheduler, as_scheduler
from paddle.profiler._summary import SortedKeys, Summary, SummaryView
from paddle.profiler._trace import STEP, Recorder, Span, write_chrome_trace

_RECORDING = (ProfilerState.RECORD, ProfilerState.RECORD_AND_RETURN)


class ProfilerTarget(Enum):
    """A kind of device. A GPU's kernels are timed one by one, with a wait for each."""

    CPU = 0
    GPU = 1
    XPU = 2
    CUSTOM_DEVICE = 3


def export_chrome_tracing(
    dir_name: str | os.PathLike[str], worker_name: str | None = None
) -> Callable[[Profiler], None]:
    """An `on_trace_ready` that writes each trace to a new file in the folder `dir_name`."""

    def write(profiler: Profiler) -> None:
        worker = worker_name or f"host_{platform.node()}pid_{os.getpid()}"
        name = f"{worker}_time_{datetime.now():%Y_%m_%d_%H_%M_%S_%f}.paddle_trace.json"
        profiler.export(Path(dir_name, name))

    return write


def export_protobuf(dir_name: str, worker_name: str | None = None) -> NoReturn:
    """Not built: use `export_chrome_tracing`."""
    raise NotImplementedError("export_protobuf: only Chrome traces are built")


def load_profiler_result(filename: str) -> NoReturn:
    """Not built: a Chrome trace is plain JSON."""
    raise NotImplementedError("load_profiler_result: protobuf traces are not built")


class Profiler:
    """Records operators, kernels and compilation in every thread, between `start` and `stop`.

    `scheduler` gives each step's state, or is a pair (start, end) of steps; without one, all is
    recorded. Each finished trace goes to `on_trace_ready`, which by default writes it under
    ./profiler_log. With `timer_only`, nothing is recorded and only `step_info` is of use.
    """

    def __init__(
        self,
        *,
        targets: Iterable[ProfilerTarget] | None = None,
        scheduler: Scheduler | Sequence[int] | None = None,
        on_trace_ready: Callable[[Profiler], None] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        timer_only: bool = False,
        emit_nvtx: bool = False,
        custom_device_types: Sequence[str] = (),
        with_flops: bool = False,
    ) -> None:
        unbuilt = {
            "record_shapes": record_shapes,
            "profile_memory": profile_memory,
            "emit_nvtx": emit_nvtx,
            "custom_device_types": custom_device_types,
            "with_flops": with_flops,
        }
        for name, value in unbuilt.items():
            if value:
                raise NotImplementedError(f"Profiler: {name}={value!r} is not built")
        if not (on_trace_ready is None or callable(on_trace_ready)):
            raise TypeError(f"Profiler: on_trace_ready must be a function, got {on_trace_ready!r}")
        self.targets = _available(targets)
        self.scheduler = as_scheduler(scheduler)
        self.on_trace_ready = on_trace_ready or export_chrome_tracing("profiler_log")
        self.timer_only = timer_only
        self.step_num = 0
        self.current_state = ProfilerState.CLOSED
        self._recorder: Recorder | None = None
        self._recording_since = 0
        self._trace: list[Span] = []  # the last finished one
        self._step_start: int | None = None  # None while stopped
        self._steps = self._nanoseconds = self._samples = 0  # since the last `step_info`

    def __enter__(self) -> Profiler:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        """Begin a step."""
        if self._step_start is not None:
            raise RuntimeError("Profiler.start: it has already started")
        self._begin_step(self._scheduled())

    def stop(self) -> None:
        """End the current step, and the trace if one is being recorded."""
        if self._step_start is not None:
            self._end_step(self._step_start)
            self._finish_trace()

    def step(self, num_samples: int | None = None) -> None:
        """End a step that worked on `num_samples` samples, and begin the next."""
        if self._step_start is None:
            raise RuntimeError("Profiler.step: it is not running; call start first")
        self._samples += num_samples or 0
        self._nanoseconds += self._end_step(self._step_start)
        self._steps += 1
        self.step_num += 1
        try:
            state = self._scheduled()
        except BaseException:
            self._finish_trace()
            raise
        if self.current_state is ProfilerState.RECORD_AND_RETURN or state not in _RECORDING:
            self._finish_trace()
        self._begin_step(state)

    def step_info(self, unit: str | None = None) -> str:
        """The mean time and the throughput of the steps since the last call; empty if none."""
        if not self._steps:
            return ""
        seconds = max(self._nanoseconds, 1) / 1e9
        count, what = (
            (self._samples, unit or "samples") if self._samples else (self._steps, "steps")
        )
        text = f" batch_cost: {seconds / self._steps:.5f} s ips: {count / seconds:.3f} {what}/s"
        self._steps = self._nanoseconds = self._samples = 0
        return text

    def export(self, path: str | os.PathLike[str] = "", format: str = "json") -> None:
        """Write the last finished trace, for Perfetto or chrome://tracing."""
        if format == "pb":
            raise NotImplementedError("Profiler.export: format 'pb' is not built; use 'json'")
        if format != "json":
            raise ValueError(f"Profiler.export: format must be 'json' or 'pb', got {format!r}")
        if self._has_trace("export"):
            write_chrome_trace(self._trace, path)

    def summary(
        self,
        sorted_by: SortedKeys = SortedKeys.CPUTotal,
        op_detail: bool = True,
        thread_sep: bool = False,
        time_unit: str = "ms",
        views: SummaryView | list[SummaryView] | None = None,
    ) -> None:
        """Print the last finished trace's times by kind, operator, kernel and `RecordEvent`.

        `op_detail` lists each operator's kernels under it. `thread_sep` keeps threads apart.
        """
        summary = Summary(sorted_by, op_detail, thread_sep, time_unit, views)
        if self._has_trace("summary"):
            print(summary.text(self._trace))

    def _has_trace(self, method: str) -> bool:
        if not self._trace:
            warnings.warn(f"Profiler.{method}: no trace has been finished", stacklevel=3)
        return bool(self._trace)

    def _scheduled(self) -> ProfilerState:
        state = ProfilerState.CLOSED if self.timer_only else self.scheduler(self.step_num)
        if not isinstance(state, ProfilerState):
            raise TypeError(f"Profiler: the scheduler must give a ProfilerState, got {state!r}")
        return state

    def _begin_step(self, state: ProfilerState) -> None:
        self.current_state, self._step_start = state, time.perf_counter_ns()
        if state in _RECORDING and self._recorder is None:
            self._recorder, self._recording_since = Recorder(), self._step_start
            if self.targets:
                events.listeners.append(self._recorder)

    def _end_step(self, start: int) -> int:
        end, self._step_start = time.perf_counter_ns(), None
        if self._recorder:
            self._recorder(STEP, f"ProfileStep#{self.step_num}", start, end)
        return end - start

    def _finish_trace(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            if self.targets:
                events.listeners.remove(recorder)
            self._trace = [span for span in recorder.spans if span.start >= self._recording_since]
            self.on_trace_ready(self)


def _available(targets: Iterable[ProfilerTarget] | None) -> set[ProfilerTarget]:
    asked = set(targets or [ProfilerTarget.CPU])
    usable = {ProfilerTarget.CPU}
    if ProfilerTarget.GPU in asked and is_compiled_with_cuda():
        usable.add(ProfilerTarget.GPU)
    for target in asked - usable:
        if not isinstance(target, ProfilerTarget):
            raise TypeError(f"Profiler: a target must be a ProfilerTarget, got {target!r}")
        warnings.warn(f"Profiler: there is no device for {target}; it is left out", stacklevel=3)
    return asked & usable
