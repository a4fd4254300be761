import os
import shutil
import socket
import sys

import pytest

from distributed.jobs import HERE, LAUNCH, MPIEXEC, needs_mpi, run, run_together
from oarlock.core import system

FAULTS = HERE / "faults.py"
WITHOUT_MPI = "import sys; sys.modules['mpi4py'] = None; "


def launched(count):
    return *LAUNCH, "--nproc_per_node", count


@needs_mpi
@pytest.mark.parametrize(
    ("program", "count"),
    [
        ("collectives.py", 2),
        ("collectives.py", 3),
        ("training.py", 2),
        pytest.param("training.py", 3, marks=pytest.mark.slow),
    ],
)
def test_every_rank_passes_its_checks(tmp_path, program, count):
    status, output = run(tmp_path, *launched(count), HERE / program)
    assert status == 0 and "all passed" in output, output
    for rank in range(count):
        assert "all passed" in (tmp_path / "log" / f"workerlog.{rank}").read_text()


def test_a_world_of_one_needs_no_mpi(tmp_path):
    code = "import collectives, jobs; jobs.run_checks(vars(collectives)); "
    code += "import training; jobs.run_checks(vars(training))"
    path = f"sys.path.insert(0, {str(HERE)!r}); "
    status, output = run(tmp_path, sys.executable, "-c", WITHOUT_MPI + path + code)
    assert status == 0 and output.count("all passed") == 2, output


def test_more_ranks_say_what_to_install(tmp_path):
    code = WITHOUT_MPI + "import paddle; paddle.distributed.init_parallel_env()"
    status, output = run(tmp_path, sys.executable, "-c", code, PADDLE_TRAINERS_NUM="2")
    assert status and "pip install 'oarlock[distributed]'" in output


@needs_mpi
@pytest.mark.parametrize(
    ("launcher", "fault", "message"),
    [
        ("launch", "raise", "KeyError: 'in the middle'"),
        ("launch", "early", "KeyError: 'before the start'"),
        ("launch", "kill", "Rank 1 was killed by signal 9"),
        ("mpiexec", "raise", "KeyError: 'in the middle'"),
        ("mpiexec", "early", "KeyError: 'before the start'"),
        ("mpiexec", "leave", "all_reduce: rank 1 has exited without taking part"),
    ],
)
def test_one_rank_ends_the_job(tmp_path, launcher, fault, message):
    start = launched(2) if launcher == "launch" else (MPIEXEC, "-n", 2, sys.executable)
    status, output = run(tmp_path, *start, FAULTS, fault, limit=30, OMP_NUM_THREADS=None)
    assert status and message in output and "rank 0 has" not in output, output
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("OMP_NUM_THREADS", raising=False)
        assert fault == "early" or f"threads {max(1, system.thread_count() // 2)}" in output


@needs_mpi
def test_spawn_raises_the_error_of_a_rank(tmp_path):
    status, output = run(tmp_path, sys.executable, FAULTS, "spawn")
    before, _, error = output.partition("RuntimeError: spawn: the job failed")
    assert status and before.count("has 3") == 2 and "in the middle" in error, output


@needs_mpi
def test_two_launchers_make_one_job(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        options = "--nnodes", 2, "--master", f"127.0.0.1:{free.getsockname()[1]}"
    commands = [(*launched(n + 1), *options, "--rank", n, FAULTS, "none") for n in range(2)]
    for rank, (status, output) in enumerate(run_together(tmp_path, *commands)):
        assert status == 0 and f"rank {rank} has 6" in output, output


@needs_mpi
@pytest.mark.slow
@pytest.mark.skipif(system.memory_size() < 20 << 30, reason="needs 20 GiB of memory")
def test_tensors_over_two_gigabytes(tmp_path):
    status, output = run(tmp_path, *launched(2), FAULTS, "large", limit=300)
    assert status == 0 and "rank 0 has 3" in output, output


@needs_mpi
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_rank_outlives_a_killed_launcher(tmp_path):
    status, output = run(tmp_path, *launched(2), FAULTS, "launcher", limit=30)
    assert status == -9 and "was killed" in output, output


@needs_mpi
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ip") or os.geteuid() != 0, reason="needs ip, and root")
def test_the_example_resumes_across_namespaces(tmp_path):
    example = HERE.parents[1] / "examples" / "train_two_machines.py"
    status, output = run(tmp_path, sys.executable, example)
    assert status == 0 and "Rank 1 was killed" in output and "after epoch 3" in output, output
    assert float(output.partition("epoch 6: accuracy ")[2].split()[0]) > 0.95
    assert int(output.partition("machine sent ")[2].split()[0]) > 6 * 16 * 1282 * 4


@needs_mpi
def test_a_failed_job_starts_again(tmp_path):
    options = "--gpus", "0,1", "--max_restart", 1, "--log_dir", "kept"
    status, output = run(
        tmp_path, *LAUNCH, *options, "sh", "-c", "echo of $PADDLE_TRAINERS_NUM; exit 3"
    )
    assert status == 3 and output.count("the job failed") == 2 and "of 2" in output, output
    assert "of 2" in "".join(log.read_text() for log in (tmp_path / "kept").iterdir())
