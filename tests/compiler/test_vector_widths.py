"""Kernels are right with 4, 8 and 16 lanes. LLVM splits vectors that are too wide for the host."""

import subprocess
import sys
from pathlib import Path

import pytest

from portability.check import CHECKS


@pytest.mark.parametrize("width", [16, 32, 64])
def test_kernels_agree_with_numpy(width):
    command = [sys.executable, "-m", "portability.check", "--vector-bytes", str(width)]
    tests = Path(__file__).parents[1]
    done = subprocess.run(command, cwd=tests, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{width}-byte vectors" in done.stdout
    assert done.stdout.count(": ok") == len(CHECKS)
