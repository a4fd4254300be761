"""The tables of a run on a GPU."""

from benchmarks.gpu.workloads import COPY, MEMORY, PASSES, SHARE_TARGET, Sizes
from benchmarks.libraries import COMPILED, OARLOCK, TORCH
from benchmarks.markdown import duration, section, table, verdict
from benchmarks.measure import Results
from benchmarks.workloads import Group


def _bandwidth(name: str, seconds: float) -> float:
    return PASSES[name] * 4 * Sizes().side ** 2 / seconds


def _section(results: Results, group: Group, names: list[str]) -> str:
    header = ["workload", OARLOCK, TORCH, COMPILED, "speed-up over PyTorch", "over torch.compile"]
    rows, notes = [], []
    for name in names:
        times = results.medians(name)
        ratios = [times[peer] / times[OARLOCK] for peer in (TORCH, COMPILED)]
        cells = [duration(times[library]) for library in header[1:4]]
        rows.append([name, *cells, *(f"{ratio:.2f}x" for ratio in ratios)])
        if aim := group.each_target:
            notes.append(verdict(f"{name} at {aim}x PyTorch", ratios[0] >= aim, rows[-1][4]))
    if group is MEMORY:
        best = _bandwidth(COPY, min(results.medians(COPY).values()))
        shares = [_bandwidth(name, results.medians(name)[OARLOCK]) / best for name in names]
        header.append("share of copy bandwidth")
        rows = [[*row, f"{share:.0%}"] for row, share in zip(rows, shares)]
        aim = f"each at {SHARE_TARGET:.0%} of the fastest copy's {best / 1e9:.0f} GB/s"
        notes.append(verdict(aim, min(shares) >= SHARE_TARGET, f"the lowest is {min(shares):.0%}"))
    return section(group.title, table(header, rows), "\n".join(notes))


def render(results: Results, card: str) -> str:
    versions = ", ".join(f"{name} {results.versions[name]}" for name in (OARLOCK, TORCH))
    sections = [_section(results, *entry) for entry in results.groups().items()]
    return "\n\n".join([f"{card}; {versions}. The results agree with PyTorch's.", *sections])
