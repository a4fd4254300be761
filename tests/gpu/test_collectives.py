import os
import sys
from pathlib import Path

import pytest

import paddle
from distributed.jobs import LAUNCH, needs_mpi, run

slow = pytest.mark.slow


@needs_mpi
@pytest.mark.parametrize(
    ("gpus", "programs"),
    [
        ("0,1", []),
        pytest.param("0,1,0", [], marks=slow),
        pytest.param("0,1", ["collectives"], marks=slow),
        pytest.param("0,1", ["training"], marks=slow),
    ],
)
def test_ranks_on_gpus_pass_their_checks(gpu, tmp_path, gpus, programs):
    if paddle.device.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    path = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    rank = sys.executable, "-m", "gpu.ranks", *programs
    status, output = run(tmp_path, *LAUNCH, "--gpus", gpus, *rank, limit=600, PYTHONPATH=path)
    assert status == 0 and output.count("all passed") == 1 + len(programs), output
