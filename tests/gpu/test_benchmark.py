"""`make bench-gpu` must work on its first GPU, so its parts are run here at small sizes."""

import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paddle
from gpu import devices

ROOT = Path(__file__).parents[2]


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"benchmarks.{name}")


@pytest.mark.slow
@pytest.mark.skipif(devices.is_real(), reason="it would run")
def test_it_is_skipped_without_a_gpu():
    command = sys.executable, "-m", "benchmarks.gpu", "--peer-python", "absent"
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("Skipped: ")


def test_the_report_judges_shares_and_ratios(benchmark):
    report, names = benchmark("gpu.report"), ("Oarlock", "PyTorch", "torch.compile")
    times = {"gpu_copy": (2, 1, 4), "gpu_add": (2, 3, 4), "gpu_train_transformer": (4, 5, 3)}
    steady = {name: {n: [t / 1e3] for n, t in zip(names, row)} for name, row in times.items()}
    results = benchmark("measure").Results(dict.fromkeys(names, "1"), steady)
    text = " ".join(report.render(results, "a card").split())
    assert "1.50x | 2.00x | 75%" in text and "the lowest is 50%" in text and "1.25x | 0.75x" in text


@pytest.mark.slow
def test_every_workload_agrees_with_the_cpu(gpu, benchmark, monkeypatch):
    workloads, library = benchmark("gpu.workloads"), benchmark("gpu.libraries").load("Oarlock", 1)
    sizes = workloads.Sizes(64, batch=1, length=64, heads=2, head=8, layers=1, channels=8, image=8)
    to_tensor = paddle.to_tensor
    monkeypatch.setenv("OARLOCK_AMP", "1")

    def first_results(function, place):
        def placed(data, dtype, _, **options):
            return to_tensor(data, dtype, place, **options)

        paddle.set_device(place)
        monkeypatch.setattr(paddle, "to_tensor", placed)
        found = function(library, sizes)()
        return map(library.array, found if isinstance(found, tuple) else [found])

    for name, function in workloads.FUNCTIONS.items():
        tolerance = benchmark("workloads").WORKLOADS[name].group.tolerance
        for got, wanted in zip(*[first_results(function, place) for place in ("gpu", "cpu")]):
            atol = tolerance * abs(wanted).mean()
            np.testing.assert_allclose(got, wanted, tolerance, atol, err_msg=name)
