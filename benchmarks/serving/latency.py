"""The time of one call of each model. The engines take turns, each in a process of its own."""

import statistics
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.libraries import OARLOCK, PADDLE
from benchmarks.markdown import duration, section, table, verdict
from benchmarks.processes import Ask, BenchmarkError, Launcher
from benchmarks.serving.models import MODELS
from benchmarks.serving.worker import ONEDNN, ONNX_RUNTIME

OVER_PADDLE, OVER_ONNX_RUNTIME = 1.3, 1.0
TOLERANCE = 2e-3  # of the largest value of a result
ROUND_SECONDS, SETTLE_SECONDS = 0.5, 1.0
Times = dict[str, float]


def _disagreement(path: Path, reference_path: Path) -> str | None:
    with np.load(path) as results, np.load(reference_path) as references:
        for result, reference in zip(results.values(), references.values(), strict=True):
            if (result.shape, result.dtype) != (reference.shape, reference.dtype):
                return f"its result is {result.dtype} {list(result.shape)}"
            error = np.abs(result - reference).max() / np.abs(reference).max()
            if not error <= TOLERANCE:
                return f"its result is off by {error:.2g} of the largest value"
    return None


def _time(
    workers: dict[str, Ask], folder: Path, scratch: Path, rounds: int, notes: list[str]
) -> Times:
    """An engine must agree with the first peer. oneDNN is left out where it fails or does not."""
    paths = {engine: scratch / f"{at}.npz" for at, engine in enumerate(workers)}
    opened = {}
    for engine, ask in workers.items():
        opened[engine] = ask("open", str(folder), str(paths[engine]))
        ask("settle", SETTLE_SECONDS)
    reference = next((engine for engine in (PADDLE, ONNX_RUNTIME) if engine in workers), OARLOCK)
    times: dict[str, list[float]] = {}
    for engine, reply in opened.items():
        fault = reply if isinstance(reply, str) else _disagreement(paths[engine], paths[reference])
        if fault and engine != ONEDNN:
            raise BenchmarkError(f"{folder.name} on {engine} disagrees with {reference}: {fault}")
        if fault:
            notes.append(f"- {folder.name} fails on {engine}: {fault[:160]}")
        else:
            times[engine] = []
    order = list(times)
    for _ in range(rounds):
        for engine in order:
            times[engine].append(workers[engine]("time", ROUND_SECONDS))
            workers[engine]("settle", SETTLE_SECONDS)
        order.append(order.pop(0))
    return {engine: statistics.median(samples) for engine, samples in times.items()}


def _render(results: dict[str, Times], engines: Sequence[str]) -> tuple[str, list[str]]:
    """The table and the targets. A ratio above 1 means that Oarlock is faster."""
    ratios: dict[str, dict[str, float]] = {}
    targets = []
    if {PADDLE, ONEDNN} <= set(engines):
        found = ratios[PADDLE] = {
            name: min(times[PADDLE], times.get(ONEDNN, np.inf)) / times[OARLOCK]
            for name, times in results.items()
        }
        worst = min(found, key=found.__getitem__)
        aim = f"each at least {OVER_PADDLE}x the speed of PaddlePaddle's fastest working setting"
        targets.append(verdict(aim, found[worst] >= OVER_PADDLE, f"{found[worst]:.2f}x, {worst}"))
    if ONNX_RUNTIME in engines:
        found = ratios[ONNX_RUNTIME] = {
            name: times[ONNX_RUNTIME] / times[OARLOCK] for name, times in results.items()
        }
        mean = statistics.geometric_mean(found.values())
        aim = f"a geometric mean of at least {OVER_ONNX_RUNTIME}x ONNX Runtime's speed"
        targets.append(verdict(aim, mean >= OVER_ONNX_RUNTIME, f"{mean:.2f}x"))
    rows = [
        [
            name,
            MODELS[name].size,
            *(duration(times[engine]) if engine in times else "fails" for engine in engines),
            *(f"{found[name]:.2f}x" for found in ratios.values()),
        ]
        for name, times in results.items()
    ]
    return table(["model", "input", *engines, *(f"vs {peer}" for peer in ratios)], rows), targets


def report(
    launcher: Launcher, folders: Sequence[Path], engines: Sequence[str], scratch: Path, rounds: int
) -> str:
    notes: list[str] = []
    with ExitStack() as stack:
        workers = {
            engine: stack.enter_context(launcher.worker(engine, "benchmarks.serving.worker"))
            for engine in engines
        }
        versions = "; ".join(f"{e} {ask('describe')['version']}" for e, ask in workers.items())
        results = {f.name: _time(workers, f, scratch, rounds, notes) for f in folders}
    times, targets = _render(results, engines)
    about = f"Medians of {rounds} rounds on {launcher.threads} threads. {versions}."
    return section("Exported models", about, times, "\n".join(targets + notes))
