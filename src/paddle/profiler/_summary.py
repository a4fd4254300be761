"""A trace as tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from statistics import fmean

from paddle.profiler._trace import USER, Span


class SortedKeys(Enum):
    """The column that orders a summary: largest first, but smallest first for a minimum."""

    CPUTotal, CPUAvg, CPUMax, CPUMin, GPUTotal, GPUAvg, GPUMax, GPUMin = range(8)


class SummaryView(Enum):
    """A summary's tables. OverView, OperatorView, KernelView and UDFView are built."""

    DeviceView, OverView, ModelView, DistributedView, KernelView = range(5)
    OperatorView, MemoryView, MemoryManipulationView, UDFView = range(5, 9)


_OPERATORS, _KERNELS = ("operator", "backward"), ("kernel", "numpy", "compile")
_VIEWS = {
    SummaryView.OverView: ("Overview", None),
    SummaryView.OperatorView: ("Operator", _OPERATORS),
    SummaryView.KernelView: ("Kernel", _KERNELS),
    SummaryView.UDFView: ("UserDefined", (USER,)),
}
_RANKS: dict[SortedKeys, Callable[[list[int]], float]] = {
    SortedKeys.CPUTotal: lambda times: -sum(times),
    SortedKeys.CPUAvg: lambda times: -fmean(times),
    SortedKeys.CPUMax: lambda times: -max(times),
    SortedKeys.CPUMin: min,
}
_NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}
_HEADER = ["Name", "Calls", "Total", "Self", "Avg", "Max", "Min", "Self (%)"]


@dataclass
class _Call:
    span: Span
    inner: list[_Call] = field(default_factory=list)

    @property
    def label(self) -> str:
        kind, name = self.span.kind, self.span.name
        return name if kind in ("operator", "kernel", USER) else f"{name} ({kind})"

    @property
    def own_time(self) -> int:
        return self.span.duration - sum(call.span.duration for call in self.inner)


def _nest(spans: Sequence[Span]) -> list[_Call]:
    """Every span, with those of its thread that lie directly within it."""
    ordered = sorted(spans, key=lambda span: (-span.start, span.end))
    calls = [_Call(span) for span in reversed(ordered)]  # of equal spans, the later is the outer
    stacks: dict[int, list[_Call]] = defaultdict(list)
    for call in calls:
        stack = stacks[call.span.thread]
        while stack and stack[-1].span.end < call.span.end:
            stack.pop()
        if stack and not (stack[-1].inner and stack[-1].inner[-1].span.end > call.span.start):
            stack[-1].inner.append(call)
        stack.append(call)
    return calls


class Summary:
    """A way to lay out traces. Its arguments are those of `Profiler.summary`."""

    def __init__(
        self,
        sorted_by: SortedKeys,
        op_detail: bool,
        thread_sep: bool,
        time_unit: str,
        views: SummaryView | Iterable[SummaryView] | None,
    ) -> None:
        if not isinstance(sorted_by, SortedKeys):
            raise TypeError(f"Profiler.summary: sorted_by must be a SortedKeys, got {sorted_by!r}")
        if sorted_by not in _RANKS:
            raise NotImplementedError(f"Profiler.summary: there are no times for {sorted_by}")
        if time_unit not in _NANOSECONDS:
            units = list(_NANOSECONDS)
            raise ValueError(f"Profiler.summary: time_unit must be in {units}, got {time_unit!r}")
        if isinstance(views, SummaryView):
            views = [views]
        self._views = list(_VIEWS if views is None else views)
        for view in self._views:
            if not isinstance(view, SummaryView):
                raise TypeError(f"Profiler.summary: a view must be a SummaryView, got {view!r}")
            if view not in _VIEWS:
                raise NotImplementedError(f"Profiler.summary: {view} is not built")
        self._rank, self._unit = _RANKS[sorted_by], time_unit
        self._op_detail, self._thread_sep = op_detail, thread_sep

    def text(self, spans: Sequence[Span]) -> str:
        elapsed = max(1, max(span.end for span in spans) - min(span.start for span in spans))
        parts: dict[str, list[_Call]] = defaultdict(list)
        for call in _nest(spans):
            parts[f", thread {call.span.thread}" if self._thread_sep else ""].append(call)
        tables = []
        for title, kinds in (_VIEWS[view] for view in self._views):
            for thread, calls in parts.items():
                if rows := self._rows(calls, kinds, elapsed):
                    tables.append(_table(f"{title} Summary ({self._unit}{thread})", rows))
        note = "Self leaves out what was recorded within a call; its share is of the whole trace."
        return "\n\n".join([*tables, note])

    def _rows(
        self, calls: list[_Call], kinds: tuple[str, ...] | None, elapsed: int
    ) -> list[list[str]]:
        """A row for each name of these kinds, or without `kinds` for each kind."""
        named: dict[str, list[_Call]] = defaultdict(list)
        for call in calls:
            if kinds is None or call.span.kind in kinds:
                named[call.label if kinds else call.span.kind].append(call)
        times = {name: [call.span.duration for call in same] for name, same in named.items()}
        rows = []
        for name in sorted(named, key=lambda name: self._rank(times[name])):
            each, own = times[name], sum(call.own_time for call in named[name])
            figures = sum(each), own, fmean(each), max(each), min(each)
            cells = [f"{figure / _NANOSECONDS[self._unit]:.3f}" for figure in figures]
            rows.append([name, str(len(each)), *cells, f"{100 * own / elapsed:.1f}"])
            if kinds == _OPERATORS and self._op_detail:
                inner = [part for call in named[name] for part in call.inner]
                details = self._rows(inner, _KERNELS, elapsed)
                rows += [[f"  {label}", *rest] for label, *rest in details]
        return rows


def _table(title: str, rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(_HEADER, *rows)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        for name, *figures in (_HEADER, ["-" * width for width in widths], *rows)
    ]
    return "\n".join([title, *lines])
