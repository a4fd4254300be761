"""The workloads' times as Markdown."""

import platform
import re
import statistics
from pathlib import Path

from benchmarks.libraries import COMPILED, OARLOCK
from benchmarks.markdown import duration, section, table, verdict
from benchmarks.measure import Results
from benchmarks.workloads import WORKLOADS, Group


def render(results: Results, threads: int) -> str:
    versions = ", ".join(f"{lib} {v}" for lib, v in results.versions.items() if lib != COMPILED)
    introduction = (
        f"{versions}; Python {platform.python_version()}; {_cpu()}; {threads} threads.\n"
        "Times are medians over interleaved rounds, and the libraries' results agree.\n"
        "A ratio is the peer's time over Oarlock's. Spread is the widest range of one library's\n"
        "rounds, as a share of its median."
    )
    if results.peak_flops:
        introduction += (
            f"\nThe measured FMA peak is {results.peak_flops / 1e9:.0f} GFLOP/s. Shares of it count"
            " the direct method's\noperations, so Winograd's method can pass 100%."
        )
    sections = [_speed(group, names, results) for group, names in results.groups().items()]
    if results.warm_first_call:
        sections.append(_first_calls(results))
    return "\n\n".join([introduction, *sections])


def rival_name(group: Group) -> str:
    return ("the faster of " if len(group.rivals) > 1 else "") + " and ".join(group.rivals)


def _speed(group: Group, names: list[str], results: Results) -> str:
    ratios = [_ratios(name, results) for name in names]
    rows = [
        {
            "workload": name,
            **{library: duration(time) for library, time in results.medians(name).items()},
            **{column: f"{ratio:.2f}x" for column, ratio in row.items()},
            **_shares_of_peak(name, results),
            "spread": f"{_spread(name, results):.0%}",
        }
        for name, row in zip(names, ratios)
    ]
    means = {c: f"{statistics.geometric_mean(row[c] for row in ratios):.2f}x" for c in ratios[0]}
    rows.append({"workload": "geometric mean", **means})
    header = list(rows[0])
    cells = [[row.get(column, "") for column in header] for row in rows]
    return section(group.title, table(header, cells), "\n".join(_targets(group, names, results)))


def _ratios(name: str, results: Results) -> dict[str, float]:
    medians = results.medians(name)
    ours = medians.pop(OARLOCK)
    ratios = {f"vs {peer}": time / ours for peer, time in medians.items()}
    if len(WORKLOADS[name].group.rivals) > 1 and (ratio := results.ratio(name)):
        ratios["vs the faster"] = ratio
    return ratios


def _shares_of_peak(name: str, results: Results) -> dict[str, str]:
    if not (flops := WORKLOADS[name].flops):
        return {}
    medians, at_peak = results.medians(name), flops / results.peak_flops
    return {
        "of peak": f"{at_peak / medians.pop(OARLOCK):.0%}",
        "best peer of peak": f"{at_peak / min(medians.values()):.0%}",
    }


def _spread(name: str, results: Results) -> float:
    rounds = results.steady[name].values()
    return max((max(times) - min(times)) / statistics.median(times) for times in rounds)


def _targets(group: Group, names: list[str], results: Results) -> list[str]:
    ratios = {name: ratio for name in names if (ratio := results.ratio(name))}
    targets = []
    if group.each_target and ratios:
        name, lowest = min(ratios.items(), key=lambda item: item[1])
        aim = f"each at least {group.each_target:g}x {rival_name(group)}"
        targets.append(verdict(aim, lowest >= group.each_target, f"lowest {lowest:.2f}x, {name}"))
    is_whole = all(w.name in ratios for w in WORKLOADS.values() if w.group == group)
    if group.mean_target and is_whole:
        mean = statistics.geometric_mean(ratios.values())
        aim = f"geometric mean at least {group.mean_target:g}x {rival_name(group)}"
        targets.append(verdict(aim, mean >= group.mean_target, f"{mean:.2f}x"))
    return targets


def _first_calls(results: Results) -> str:
    rows = []
    for name, warm in results.warm_first_call.items():
        peers = dict(results.first_call[name])
        rows.append([name, *map(duration, [peers.pop(OARLOCK), warm, *peers.values()])])
    header = ["workload", f"{OARLOCK}, cold cache", f"{OARLOCK}, warm cache", *peers]
    note = (
        "Each column is one process that takes the workloads in this order, so the first row\n"
        "includes one-time set-up, and a later row may reuse an earlier one's kernels."
    )
    return section("First call", note, table(header, rows))


def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()
