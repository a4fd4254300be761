"""Time by operator and by kernel, as tables and as Chrome traces."""

from paddle.profiler._schedule import ProfilerState, make_scheduler
from paddle.profiler._summary import SortedKeys, SummaryView
from paddle.profiler.profiler import (
    Profiler,
    ProfilerTarget,
    export_chrome_tracing,
    export_protobuf,
    load_profiler_result,
)
from paddle.profiler.utils import RecordEvent

__all__ = [
    "Profiler",
    "ProfilerState",
    "ProfilerTarget",
    "RecordEvent",
    "SortedKeys",
    "SummaryView",
    "export_chrome_tracing",
    "export_protobuf",
    "load_profiler_result",
    "make_scheduler",
]
