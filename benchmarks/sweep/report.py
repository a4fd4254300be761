"""The sweep's times as Markdown."""

import statistics

from benchmarks.libraries import NUMPY, OARLOCK
from benchmarks.markdown import duration, section, table, verdict
from benchmarks.sweep.table import SIDES, Op

Times = dict[str, dict[int, dict[str, float]]]
"""Seconds by operator, side and library."""

_SLOWEST = 3  # times the peer's time
_NUMPY_SLACK = 1.25  # the same call on both sides, so this is noise
_PEER_SLACK = 1.5  # on the growth of its time
_CACHE_SLACK = 6  # only the smaller size fits the cache: a plain sum grows 4x more than its size


def _ratio(op: Op, times: dict[str, float]) -> float:
    return times[op.peers[0]] / times[OARLOCK]


def is_slow(op: Op, times: dict[str, float], share: float = 1) -> bool:
    """Whether it takes more than that share of the time allowed."""
    allowed = max(_SLOWEST * times[op.peers[0]], _NUMPY_SLACK * times.get(NUMPY, 0))
    return times[OARLOCK] > share * allowed


def grows_too_fast(op: Op, small: dict[str, float], large: dict[str, float]) -> bool:
    """Faster than its algorithm, with slack for the cache, and than the peer shows is needed."""
    ours, theirs = (large[library] / small[library] for library in (OARLOCK, op.peers[0]))
    needed = (SIDES[1] / SIDES[0]) ** (2 * op.growth)
    return ours > max(_CACHE_SLACK * needed, _PEER_SLACK * theirs)


def _none_of(aim: str, names: list[str]) -> str:
    return verdict(aim, not names, ", ".join(names) or "none")


def render(ops: list[Op], times: Times, problems: str) -> str:
    if not ops:
        return problems
    sides = list(times[ops[0].name])
    rows = []
    for op in ops:
        rows.append([op.name, op.peers[0]])
        for found in times[op.name].values():
            ours, theirs = duration(found[OARLOCK]), duration(found[op.peers[0]])
            rows[-1] += [ours, theirs, f"{_ratio(op, found):.2f}x"]
    labels = {side: f"{side * side / 1e6:.0f} M" for side in sides}
    header = ["operator", "peer"]
    targets = []
    for side, label in labels.items():
        header += [f"Oarlock, {label}", f"peer, {label}", "ratio"]
        mean = statistics.geometric_mean(_ratio(op, times[op.name][side]) for op in ops)
        targets.append(verdict(f"geometric mean at least 1x at {label}", mean >= 1, f"{mean:.2f}x"))
        slow = [op.name for op in ops if is_slow(op, times[op.name][side])]
        targets.append(_none_of(f"none over {_SLOWEST}x the peer's time at {label}", slow))
    if len(sides) > 1:
        fast = [op.name for op in ops if grows_too_fast(op, *times[op.name].values())]
        targets.append(_none_of("none grows faster than its algorithm", fast))
    return section(f"{len(ops)} operator calls", "\n".join(targets), problems, table(header, rows))
