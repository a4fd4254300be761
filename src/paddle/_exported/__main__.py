"""`oarlock inspect` and `oarlock bench`. The one argument is their options, as JSON."""

from __future__ import annotations

import json
import math
import os
import signal
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from oarlock.core import events
from oarlock.formats.model import Value, walk
from paddle._exported import Input, loading
from paddle.base.core import set_num_threads

_KERNELS_SHOWN = 20


def _kind(value: Value | Input) -> str:
    known = value.dtype is not None and value.shape is not None
    return f"{value.dtype.label}{list(value.shape)}" if known else ""  # type: ignore[union-attr, arg-type]


def _section(title: str, rows: Mapping[str, Any]) -> Iterator[str]:
    yield title
    width = max(map(len, rows), default=0)
    yield from (f"  {name:{width}}  {text}".rstrip() for name, text in rows.items())


def inspect(model: str) -> Iterator[str]:
    """The description comes first, so that it is seen even if the model is then refused."""
    files = loading.locate(model)
    program = loading.read_program(files[0])
    for title, values in ("inputs", program.inputs), ("outputs", program.outputs):
        yield from _section(title, {name: _kind(value) for name, value in values.items()})
    elements = sum(math.prod(value.shape or ()) for value in program.parameters.values())
    yield f"parameters\n  {len(program.parameters):,} tensors, {elements:,} elements"
    counts = Counter(operation.name for operation in walk(program.operations))
    missing = loading.unsupported(program)
    rows = {
        n: f"{count:5}{'  unsupported' * (n in missing)}" for n, count in sorted(counts.items())
    }
    yield from _section("operators", rows)
    loading.load(*files)


def _sample(given: Input, shape: list[int] | None) -> np.ndarray:
    """Random floats, or ones. Only the batch may be left unknown, and is then 1."""
    if shape is None and -1 in given.shape[1:]:
        example = "x".join(str(size) if size >= 0 else "?" for size in given.shape)
        raise ValueError(f"an input has unknown sizes: give --shape {given.name}={example}")
    shape = [abs(size) for size in given.shape] if shape is None else shape
    values = np.random.default_rng(0).random(shape) if given.dtype.kind == "f" else np.ones(shape)
    return values.astype(given.dtype.numpy)


def _milliseconds(function: Callable[[], Any]) -> float:
    start = time.perf_counter()
    function()
    return (time.perf_counter() - start) * 1e3


def _by_kernel(run: Callable[[], Any], runs: int) -> Iterator[str]:
    times: Counter[str] = Counter()
    calls: Counter[str] = Counter()

    def listen(kind: str, name: str, start: int, end: int) -> None:
        if kind in ("kernel", "numpy"):
            label = name if kind == "kernel" else f"{name} (NumPy)"
            times[label] += end - start
            calls[label] += 1

    events.listeners.append(listen)
    for _ in range(runs):
        run()
    events.listeners.remove(listen)
    yield f"{'ms':>9} {'share':>6} {'calls':>6}  kernel"
    ranked = [(name, spent, calls[name]) for name, spent in times.most_common()]
    if rest := ranked[_KERNELS_SHOWN:]:
        _, spans, counts = zip(*rest)
        ranked[_KERNELS_SHOWN:] = [(f"{len(rest)} others", sum(spans), sum(counts))]
    for name, spent, count in ranked:
        yield f"{spent / runs / 1e6:9.3f} {spent / times.total():6.1%} {count // runs:6}  {name}"


def bench(
    model: str, shapes: list[tuple[str, list[int]]], runs: int, threads: int | None
) -> Iterator[str]:
    if threads:
        set_num_threads(min(threads, os.cpu_count() or 1))
    start = time.perf_counter()
    exported = loading.load(*loading.locate(model))
    names = [given.name for given in exported.inputs]
    chosen = {name or names[at % len(names)]: shape for at, (name, shape) in enumerate(shapes)}
    if not chosen.keys() <= set(names):
        raise ValueError(f"the model's inputs are {names}, not {list(chosen)}")
    arrays = [_sample(given, chosen.get(given.name)) for given in exported.inputs]
    compiled = exported.compile()
    loaded = (time.perf_counter() - start) * 1e3

    def run() -> None:
        compiled(*arrays)

    yield from _section("inputs", {n: f"{x.dtype}{list(x.shape)}" for n, x in zip(names, arrays)})
    first = _milliseconds(run)
    later = [_milliseconds(run) for _ in range(runs)]
    times = {"loading": loaded, "first run": first, "median": statistics.median(later)}
    times |= {"fastest": min(later), "slowest": max(later)}
    yield from _section("latency", {name: f"{spent:9.2f} ms" for name, spent in times.items()})
    yield from _by_kernel(run, min(runs, 10))


def main(options: dict[str, Any]) -> int:
    command = options.pop("command")
    try:
        for line in (inspect if command == "inspect" else bench)(**options):
            print(line, flush=True)
    except (ValueError, IndexError, MemoryError) as error:
        print(f"oarlock {command}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main(json.loads(sys.argv[1])))
