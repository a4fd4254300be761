"""The operator table, Paddle's operator tests and a training run, each in a process of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gpu import devices

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("gpu")]

TESTS = Path(__file__).parents[1]
FAMILIES = sorted(path.stem.removeprefix("rows_") for path in TESTS.glob("operators/rows_*.py"))


def pytest_generate_tests(metafunc):
    if "script" in metafunc.fixturenames:
        folder = metafunc.config.option.conformance
        scripts = sorted(folder.resolve().glob("test_*.py")) if folder else []
        if folder and not scripts:
            raise pytest.UsageError(f"{folder} holds no test_*.py")
        metafunc.parametrize("script", scripts, ids=[script.name for script in scripts])


def run_module(*words, **variables):
    folders = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    environment = os.environ | variables | {"PYTHONPATH": folders}
    command = [sys.executable, "-m", *map(str, words)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-20_000:]
    return done.stdout


@pytest.mark.parametrize("family", FAMILIES)
def test_the_operator_table(family):
    """One process could not hold the stand-in's libraries for all families."""
    device, table = "gpu" if devices.is_real() else "stand-in", TESTS / "operators/test_table.py"
    output = run_module("pytest", table, "-m", "", "--tb=short", f"--device={device}", ROWS=family)
    assert " passed" in output.splitlines()[-1]


def test_conformance(script, tmp_path):
    run_module("gpu.devices", "paddle._optest", script, tmp_path / "tally.json")
    counts = json.loads((tmp_path / "tally.json").read_text())
    assert counts["passed"] and not counts["failed"]


def test_training_on_digits():
    pytest.importorskip("sklearn")
    options, least = ([], 95) if devices.is_real() else (["--epochs=2"], 80)
    output = run_module("gpu.devices", TESTS.parent / "examples/train_digits.py", *options)
    assert float(re.search(r"held-out images: ([\d.]+)%", output)[1]) >= least
