"""DLPack with PyTorch. It needs both in one process, so the peer's Python runs Oarlock here."""

import subprocess
import sys
from pathlib import Path

import pytest

NO_TORCH = 77
SCRIPT = f"""
import importlib.util, sys
if not importlib.util.find_spec("torch"):
    sys.exit({NO_TORCH})
sys.path = [{str(Path(__file__).parents[2] / "src")!r}, *sys.path, *{sys.path!r}]
import paddle, torch
assert "oarlock" in sys.modules

names = "bool uint8 int64 uint32 float16 bfloat16 float32 complex64 float8_e4m3fn float8_e5m2"
for name in names.split():
    for source, target in (paddle, torch), (torch, paddle):
        for export in source.to_dlpack, lambda x: x:
            x = source.arange(1, 13).reshape([3, 4]).to(getattr(source, name)).T[1:, ::2]
            y = target.from_dlpack(export(x))
            assert (y.dtype, y.tolist()) == (getattr(target, name), x.tolist()), name
            x[0, 0] = y[1, 1] = 0
            assert x[1, 1].item() == y[0, 0].item() == 0, name
assert torch.from_dlpack(paddle.arange(3)[::-1]).tolist() == [2, 1, 0]
"""


def test_writes_on_either_side_are_seen_by_the_other(pytestconfig):
    command = [pytestconfig.option.peer_python, "-I", "-c", SCRIPT]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == NO_TORCH:
        pytest.skip("the peer's environment has no PyTorch")
    assert done.returncode == 0, done.stderr
