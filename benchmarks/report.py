"""The measurements as Markdown."""

import platform
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.libraries import MODULES, OARLOCK, PADDLE, TORCH
from benchmarks.measure import Results
from benchmarks.workloads import WORKLOADS, Group

_PEERS = (PADDLE, TORCH)
_IMPORT_TIME_SHARE = 1 / 5
_IMPORT_MEMORY_SHARE = 1 / 3


def render(results: Results, threads: int, rounds: int) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    groups = dict.fromkeys(WORKLOADS[name].group for name in results.steady)
    sections = [
        f"{versions}; Python {platform.python_version()}; {_cpu()}; {threads} threads.\n"
        f"Times are medians over interleaved rounds ({rounds}), and the libraries' results agree.\n"
        "A ratio is the peer's time over Oarlock's. Spread is the widest range of one library's\n"
        "rounds, as a share of its median.",
        *(_speed(group, results) for group in groups),
        _first_calls(results),
        _imports(results),
    ]
    return "\n\n".join(sections)


def _speed(group: Group, results: Results) -> str:
    rows = []
    ratios: dict[str, dict[str, float]] = {peer: {} for peer in _PEERS}
    for name, rounds in results.steady.items():
        if WORKLOADS[name].group != group:
            continue
        median = {library: statistics.median(rounds[library]) for library in MODULES}
        spread = max((max(times) - min(times)) / median[lib] for lib, times in rounds.items())
        for peer in _PEERS:
            ratios[peer][name] = median[peer] / median[OARLOCK]
        speedups = [f"{ratios[peer][name]:.2f}x" for peer in _PEERS]
        rows.append([name, *map(_duration, median.values()), *speedups, f"{spread:.0%}"])
    means = {peer: statistics.geometric_mean(ratios[peer].values()) for peer in _PEERS}
    rows.append(["geometric mean", "", "", "", *(f"{means[p]:.2f}x" for p in _PEERS), ""])
    header = ["workload", *MODULES, *(f"vs {peer}" for peer in _PEERS), "spread"]

    name, lowest = min(ratios[group.rival].items(), key=lambda item: item[1])
    aim = f"each at least {group.each_target:g}x {group.rival}"
    targets = [_verdict(aim, lowest >= group.each_target, f"lowest {lowest:.2f}x, {name}")]
    is_whole = all(w.name in results.steady for w in WORKLOADS.values() if w.group == group)
    if group.mean_target and is_whole:
        mean = means[group.rival]
        aim = f"geometric mean at least {group.mean_target:g}x {group.rival}"
        targets.append(_verdict(aim, mean >= group.mean_target, f"{mean:.2f}x"))
    return "\n\n".join([f"### {group.title}", _table(header, rows), "\n".join(targets)])


def _first_calls(results: Results) -> str:
    header = ["workload", f"{OARLOCK}, cold cache", f"{OARLOCK}, warm cache", *_PEERS]
    rows = []
    for name, first in results.first_call.items():
        times = [first[OARLOCK], results.warm_first_call[name], *(first[p] for p in _PEERS)]
        rows.append([name, *map(_duration, times)])
    note = (
        "Each column is one process that takes the workloads in this order, so the first row\n"
        "includes one-time set-up, and a later row may reuse an earlier one's kernels."
    )
    return "\n\n".join(["### First call", note, _table(header, rows)])


def _imports(results: Results) -> str:
    rows = [
        ["time", *(_duration(results.import_time[library]) for library in MODULES)],
        ["peak memory", *(f"{results.import_memory[library] / 1e6:.0f} MB" for library in MODULES)],
    ]
    targets = []
    for what, costs, limit in (
        ("time", results.import_time, _IMPORT_TIME_SHARE),
        ("memory", results.import_memory, _IMPORT_MEMORY_SHARE),
    ):
        share = costs[OARLOCK] / costs[PADDLE]
        aim = f"at most {limit:.0%} of {PADDLE}'s {what}"
        targets.append(_verdict(aim, share <= limit, f"{share:.0%}"))
    return "\n\n".join(["### Import", _table(["", *MODULES], rows), "\n".join(targets)])


def _verdict(aim: str, is_met: bool, figure: str) -> str:
    return f"- Target, {aim}: {'met' if is_met else '**missed**'} ({figure})."


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    alignment = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignment, *rows))


def _duration(seconds: float) -> str:
    for unit, scale in (("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:#.3g}".rstrip(".") + f" {unit}"
    return f"{seconds:.2f} s"


def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()
