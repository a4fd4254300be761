"""DeepXDE, unmodified, solves the equation of examples/solve_ode_deepxde.py."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "examples" / "solve_ode_deepxde.py"


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("deepxde"), reason="needs deepxde")
def test_it_reaches_the_exact_solution():
    result = subprocess.run([sys.executable, SCRIPT], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    adam, lbfgs = map(float, re.findall(r"error after \S+: (\S+)", result.stdout))
    assert lbfgs < min(adam, 1e-3)
