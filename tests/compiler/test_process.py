"""The kernel cache and the thread pool, in processes of their own."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle

PRELUDE = """
import os, sys, threading, numpy as np, paddle
a = np.random.default_rng(0).standard_normal((700, 900)).astype("float32")
x = paddle.to_tensor(a)

def work():
    np.testing.assert_allclose(x.exp().var(1).numpy(), np.exp(a).var(1, ddof=1), 1e-4)
"""


def start(code, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(code)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process):
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 0, output
    return output


def compilations(folder):
    return finish(start("work()", OARLOCK_CACHE_DIR=folder, OARLOCK_DEBUG=1)).count("] compiled ")


def test_a_warm_cache_compiles_nothing_and_a_damaged_one_heals(tmp_path):
    cold = compilations(tmp_path)
    entries = sorted(tmp_path.iterdir())
    assert cold == len(entries) >= 3
    assert compilations(tmp_path) == 0
    whole = [entry.read_bytes() for entry in entries]
    damages = [whole[0][:-9], whole[0], whole[2][:99] + b"\xff" * 64 + whole[2][163:], b""]
    for entry, damage in zip(entries, damages):
        entry.write_bytes(damage)
    assert compilations(tmp_path) == min(cold, len(damages))
    assert compilations(tmp_path) == 0


def test_an_unusable_cache_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert compilations(tmp_path / "file" / "cache") >= 3


def test_entries_that_cannot_be_replaced_cost_only_time(tmp_path):
    cold = compilations(tmp_path)
    for entry in list(tmp_path.iterdir()):
        entry.unlink()
        entry.mkdir()
    tmp_path.chmod(0o500)
    assert compilations(tmp_path) == cold == len(list(tmp_path.iterdir()))


def test_processes_fill_one_cache_at_once(tmp_path):
    for process in [start("work()", OARLOCK_CACHE_DIR=tmp_path) for _ in range(4)]:
        finish(process)
    assert compilations(tmp_path) == 0


def test_debug_switch_prints_graphs_kernels_and_times():
    output = finish(start("work()", OARLOCK_DEBUG=1))
    assert "= reduce_sum(" in output
    assert "for i0 reduce i1:" in output
    assert " us  kernel [700, 900]" in output


def test_small_work_loads_no_heavy_library():
    code = (
        "paddle.nn, paddle.optimizer, paddle.jit, paddle.vision, paddle.profiler\n"
        "(paddle.ones([8]) * 2).sum(); print({'llvmlite', 'scipy', 'ml_dtypes'} & set(sys.modules))"
    )
    assert finish(start(code)).strip() == "set()"


def test_bits_do_not_depend_on_the_thread_count():
    code = """
        results = x.sum(), x.sum(0), x.var(), x.exp().mean(1)
        print(threading.active_count(), [r.numpy().tobytes().hex() for r in results])
    """
    outputs = [finish(start(code, OMP_NUM_THREADS=count)).split(" ", 1) for count in (1, 2, 7)]
    assert [threads for threads, _ in outputs] == ["1", "2", "7"]
    assert len({bits for _, bits in outputs}) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fork_while_another_thread_computes():
    code = """
        def keep_busy():
            for size in range(40_000, 10**9):
                paddle.arange(size, dtype="float32").exp()

        work()
        threading.Thread(target=keep_busy, daemon=True).start()
        before = x * 2
        for _ in range(8):
            if not (child := os.fork()):
                work()
                before[:] = 0
                os._exit(int(threading.active_count() != 2))
            assert os.waitpid(child, 0)[1] == 0
        work()
        np.testing.assert_array_equal(before.numpy(), a * 2)
        print("done")
    """
    assert "done" in finish(start(code, OMP_NUM_THREADS=2))


@pytest.mark.parametrize(
    "code",
    [
        "work()",
        "import atexit; atexit.register(work)",
        "threading.Thread(target=lambda: any(iter(work, 1)), daemon=True).start(); work(); work()",
    ],
)
def test_exit_is_quiet(code):
    assert finish(start(code, OMP_NUM_THREADS=4)) == ""


def test_code_for_a_processor_with_only_sse2(tmp_path):
    """No FMA, masked moves or float16 instructions."""
    code = f"""
        from oarlock.cpu import host
        if host.is_x86():
            host.cpu_name, host.feature_flags = lambda: "x86-64", lambda: ""
        import pytest
        here = {os.path.dirname(__file__)!r}
        sys.exit(pytest.main(["-qx", "-p", "no:cacheprovider", here + "/test_vector_maths.py"]))
    """
    assert " passed" in finish(start(code))


def test_calls_from_several_threads():
    def work(seed):
        a = np.random.default_rng(seed).standard_normal((300 + seed % 3, 500))
        for _ in range(30):
            x = paddle.to_tensor(a, stop_gradient=False)
            (x * seed).var(1).sum().backward()
            want = 2 * seed**2 * (a - a.mean(1, keepdims=True)) / 499
            np.testing.assert_allclose(x.grad.numpy(), want, atol=1e-12)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, range(2, 14)))
