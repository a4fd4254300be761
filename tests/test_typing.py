"""What a type checker sees of a user's program."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TENSOR = "oarlock.core.tensor.Tensor"
TYPES = {
    "paddle.matmul(x, x)": TENSOR,
    "paddle.sin(x)": TENSOR,
    "paddle.zeros([2])": TENSOR,
    "paddle.linalg.inv(x)": TENSOR,
    "paddle.nn.functional.relu(x)": TENSOR,
    "x.exp_().sum(axis=0).float().T": TENSOR,
    "1 - x[0] @ x": TENSOR,
    "x.grad": f"{TENSOR} | None",
    "x.shape.numel()": "int",
    "x.is_contiguous()": "bool",
    "paddle.half": "oarlock.core.dtypes.DType",
    "paddle.finfo(x.dtype).eps": "float",
    "paddle.ParamAttr().trainable": "bool",
}
MISTAKES = {
    "x.reshap([1])": "attr-defined",
    "paddle.matmull(x, x)": "attr-defined",
    "x.sum(axes=0)": "call-arg",
    "x.matmul('y')": "arg-type",
}


def test_the_stubs_are_current():
    command = [sys.executable, ROOT / "scripts" / "write_stubs.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_mypy_reveals_types_and_rejects_mistakes(tmp_path):
    lines = [
        "import paddle",
        "x: paddle.Tensor = paddle.ones([2, 2])",
        *map("reveal_type({})".format, TYPES),
    ]
    (tmp_path / "program.py").write_text("\n".join([*lines, *MISTAKES]))
    # On the import path, Oarlock is an installed package to mypy, as it is for users.
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    report = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    revealed = re.findall(r'Revealed type is "(?:builtins\.)?(.*)"', report.stdout)
    assert revealed == list(TYPES.values()), report.stdout
    errors = re.findall(r"program.py:(\d+): error: .*\[(.*)\]", report.stdout)
    assert errors == [(str(n), code) for n, code in enumerate(MISTAKES.values(), len(lines) + 1)]
