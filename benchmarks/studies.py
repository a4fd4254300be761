"""Measurements that need processes of their own. Each returns its section of the report."""

import dataclasses
import statistics
from collections.abc import Callable
from pathlib import Path

from benchmarks.libraries import COMPILED, OARLOCK, PADDLE, TORCH
from benchmarks.markdown import duration, megabytes, section, table, verdict
from benchmarks.measure import start, take_turns
from benchmarks.processes import Launcher, busy_core
from benchmarks.workloads import WORKLOADS

_ROUNDS = 3
_COLD_SHARE = 1 / 3
_WARM_EXTRA_SECONDS = 2.0
_BUSY_SLOWDOWN = 2.5
_MOST_TRACES = 3
_CALL_SECONDS = 15e-6
_LINEAR_GROWTH = 13  # for ten times the operators, with room for noise
_FLAT_GROWTH = 0.05
_IMPORT_TIME_SHARE = 1 / 5
_IMPORT_MEMORY_SHARE = 1 / 3


def first_step_resnet18(launcher: Launcher, scratch: Path) -> str:
    """It leaves torch.compile's cache filled, which spares the workload a second compilation."""

    def steps(launcher: Launcher, library: str, count: int) -> list[float]:
        with launcher.worker(library) as ask:
            ask("prepare", "static_resnet18")
            return [ask("once") for _ in range(count)]

    if any(launcher.cache.glob("inductor/*")):
        raise RuntimeError("first_step_resnet18 must run before torch.compile has cached anything")
    ours = dataclasses.replace(launcher, cache=scratch / "first_step")
    (cold,), (peer,) = steps(ours, OARLOCK, 1), steps(launcher, COMPILED, 1)
    warm, *later = steps(ours, OARLOCK, 1 + _ROUNDS)
    steady = statistics.median(later)
    rows = [
        [f"{OARLOCK}, cold cache", duration(cold)],
        [f"{OARLOCK}, warm cache", duration(warm)],
        [f"{OARLOCK}, a later step", duration(steady)],
        [f"{COMPILED}, cold cache", duration(peer)],
    ]
    share, extra = cold / peer, warm - steady
    targets = [
        verdict(
            f"cold at most {_COLD_SHARE:.0%} of {COMPILED}'s", share <= _COLD_SHARE, f"{share:.0%}"
        ),
        verdict(
            f"warm within {_WARM_EXTRA_SECONDS:g} s of a later step",
            extra <= _WARM_EXTRA_SECONDS,
            f"{extra:+.2f} s",
        ),
    ]
    title = "First ResNet-18 step under to_static"
    return section(title, table(["new process", "time"], rows), "\n".join(targets))


def memory_resnet18(launcher: Launcher, scratch: Path) -> str:
    """Two steps, so that the second runs beside Adam's moments."""
    before, peak = {}, {}
    for library in (OARLOCK, TORCH):
        with launcher.worker(library) as ask:
            ask("prepare", "train_resnet18")
            before[library] = ask("peak_memory")
            ask("once")
            ask("once")
            peak[library] = ask("peak_memory")
    added = {library: peak[library] - before[library] for library in peak}
    rows, targets = [], []
    for what, sizes in (("whole process", peak), ("added by the steps", added)):
        rows.append([what, *map(megabytes, sizes.values())])
        share = sizes[OARLOCK] / sizes[TORCH]
        targets.append(verdict(f"{what} at most {TORCH}'s", share <= 1, f"{share:.0%}"))
    title = "Peak resident memory of eager ResNet-18 steps"
    return section(title, table(["", *peak], rows), "\n".join(targets))


def busy_core_steps(launcher: Launcher, scratch: Path) -> str:
    """Quiet and busy rounds alternate."""
    rows, slowdowns = [], {}
    with launcher.worker(OARLOCK) as ours, launcher.worker(TORCH) as theirs:
        workers = {OARLOCK: ours, TORCH: theirs}
        for name in ("train_mlp", "train_convnet", "train_transformer"):
            workload, quiet, busy = WORKLOADS[name], [], []
            start(workers, workload, scratch)
            for _ in range(_ROUNDS):
                quiet.append(take_turns(workers, workload.group, rounds=1))
                with busy_core():
                    busy.append(take_turns(workers, workload.group, rounds=1))
            rows.append([name])
            for library in workers:
                alone, beside = (
                    statistics.median(turn[library][0] for turn in turns) for turns in (quiet, busy)
                )
                rows[-1] += [duration(alone), duration(beside), f"{beside / alone:.2f}x"]
                if library == OARLOCK:
                    slowdowns[name] = beside / alone
    header = [f"{lib}, {what}" for lib in workers for what in ("quiet", "busy", "slowdown")]
    name, worst = max(slowdowns.items(), key=lambda item: item[1])
    aim = f"each at most {_BUSY_SLOWDOWN:g}x its quiet time"
    return section(
        "Steps while another process keeps one core busy",
        table(["workload", *header], rows),
        verdict(aim, worst <= _BUSY_SLOWDOWN, f"highest {worst:.2f}x, {name}"),
    )


def import_cost(launcher: Launcher, scratch: Path) -> str:
    libraries = (OARLOCK, PADDLE, TORCH)
    rounds = [{lib: launcher.import_cost(lib) for lib in libraries} for _ in range(_ROUNDS)]
    rows, targets = [], []
    measures = (("time", duration, _IMPORT_TIME_SHARE), ("memory", megabytes, _IMPORT_MEMORY_SHARE))
    for index, (what, text, limit) in enumerate(measures):
        costs = {lib: statistics.median(turn[lib][index] for turn in rounds) for lib in libraries}
        rows.append([what, *map(text, costs.values())])
        share = costs[OARLOCK] / costs[PADDLE]
        aim = f"at most {limit:.0%} of {PADDLE}'s {what}"
        targets.append(verdict(aim, share <= limit, f"{share:.0%}"))
    return section("Import", table(["", *libraries], rows), "\n".join(targets))


def tracing_cost(launcher: Launcher, scratch: Path) -> str:
    traces, call = launcher.figures("traces_over_sizes"), launcher.figures("call_seconds")
    short, long = launcher.figures("chain_seconds")
    growth = f"{duration(short)}, then {duration(long)}: {long / short:.1f}x"
    targets = [
        verdict(
            f"at most {_MOST_TRACES} traces for 200 sizes through ResNet-18",
            traces <= _MOST_TRACES,
            str(traces),
        ),
        verdict(
            f"a compiled 8x8 addition in {duration(_CALL_SECONDS)}",
            call <= _CALL_SECONDS,
            duration(call),
        ),
        verdict(
            "the first call grows linearly from 1,000 to 10,000 operators",
            long / short <= _LINEAR_GROWTH,
            growth,
        ),
    ]
    return section("The cost of to_static", "\n".join(targets))


def memory_over_steps(launcher: Launcher, scratch: Path) -> str:
    sizes = launcher.figures("resident_bytes_while_training")
    growth = max(sizes[2:]) / sizes[1] - 1
    aim = f"within {_FLAT_GROWTH:.0%} of its level at step 1,000"
    return section(
        "Resident memory over eager steps with changing batch shapes",
        table(["step", *(f"{500 * n:,}" for n in range(1, 11))], [["", *map(megabytes, sizes)]]),
        verdict(aim, growth <= _FLAT_GROWTH, f"{growth:+.1%}"),
    )


STUDIES: dict[str, Callable[[Launcher, Path], str]] = {
    study.__name__: study
    for study in (
        first_step_resnet18,
        memory_resnet18,
        memory_over_steps,
        busy_core_steps,
        tracing_cost,
        import_cost,
    )
}
