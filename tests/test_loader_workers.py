"""A DataLoader's worker processes: order, seeds, failures, and that none is left behind."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import paddle
from paddle import io

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the datasets need fork")


class Made(io.Dataset):
    def __init__(self, make, length=8):
        self.make, self.length = make, length

    def __getitem__(self, index):
        return self.make(index)

    def __len__(self):
        return self.length


@pytest.fixture(autouse=True)
def _nothing_is_left():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.parametrize("shared", [True, False])
def test_batches_come_in_order_whatever_their_size(shared):
    def make(index):
        time.sleep(0.02 * (index == 0))
        large = paddle.full([100, 600 * (index // 2 % 3)], index).astype("bfloat16")
        return {"large": large, "rest": (np.full(3000, index), index, f"#{index}")}

    options = {"batch_size": 2, "use_shared_memory": shared}
    found, expected = (
        list(io.DataLoader(Made(make, 15), num_workers=n, **options)) for n in (3, 0)
    )
    for batch, twin in zip(found, expected, strict=True):
        assert batch["large"].dtype is paddle.bfloat16 and batch["rest"][2] == twin["rest"][2]
        for x, y in zip([batch["large"], *batch["rest"][:2]], [twin["large"], *twin["rest"]]):
            np.testing.assert_array_equal(x.numpy(), y.numpy(), strict=True)


def test_long_lists_of_indices_do_not_jam_the_pipe():
    options = {"collate_fn": list, "batch_size": 70_000, "num_workers": 1}
    assert [batch[-1] for batch in io.DataLoader(range(210_000), **options)][1:] == [139999, 209999]


def test_workers_load_ahead_but_only_so_far():
    loaded = multiprocessing.get_context("fork").Semaphore(0)
    dataset = Made(lambda index: loaded.release() or index, 99)
    batches = iter(io.DataLoader(dataset, num_workers=2, prefetch_factor=3))
    assert all(loaded.acquire(timeout=30) for _ in range(6)) and not loaded.acquire(timeout=0.05)
    assert next(batches).item() == 0 and loaded.acquire(timeout=30)


@pytest.mark.parametrize("persistent", [False, True])
def test_streams_of_unequal_length_take_turns(persistent):
    class Shards(io.IterableDataset):
        def __iter__(self):
            info = io.get_worker_info()
            assert info.dataset is self and info.num_workers == 2
            return iter(range(self.start, self.start + (7 if info.id else 2)))

    def init(worker):
        io.get_worker_info().dataset.start = 10 * worker

    options = {"num_workers": 2, "worker_init_fn": init, "persistent_workers": persistent}
    loader = io.DataLoader(Shards(), batch_size=2, **options)
    for _ in range(2):
        assert [x.tolist() for x in loader] == [[0, 1], [10, 11], [12, 13], [14, 15], [16]]
    assert io.get_worker_info() is None


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("seed", [paddle.seed, np.random.seed], ids=["paddle", "numpy"])
def test_random_numbers_differ_by_worker_and_epoch_and_repeat_under_a_seed(seed, persistent):
    np.random.set_bit_generator(np.random.MT19937())  # as if it had never been seeded
    dataset = Made(lambda _: np.array([np.random.rand(), random.random(), paddle.rand([]).item()]))
    loader = io.DataLoader(dataset, batch_size=4, num_workers=2, persistent_workers=persistent)
    runs = []
    for _ in range(2):
        seed(5)
        runs.append([x.tolist() for _ in range(2) for x in loader])
    assert runs[0] == runs[1] and len(np.unique(runs[0])) == 48


def test_persistent_workers_survive_an_abandoned_pass():
    loader = io.DataLoader(Made(lambda i: (i, os.getpid())), num_workers=2, persistent_workers=True)
    first = next(iter(loader))[1].item()
    batches = [(index.item(), pid.item()) for index, pid in loader]
    assert [index for index, _ in batches] == list(range(8)) and batches[0][1] == first
    assert all(a[0] == b[0] and a[1] != b[1] for a, b in zip(loader, loader, strict=True))


def test_an_exception_arrives_in_its_place_with_its_traceback():
    def divide(index):
        return 1 / (index - 3)

    seen = []
    with pytest.raises(ZeroDivisionError, match=r"(?s)worker 1.*in divide"):
        seen.extend(io.DataLoader(Made(divide), num_workers=2))
    assert len(seen) == 3


def unpicklable_error(_):
    class LocalError(Exception):
        pass

    raise LocalError("far away")


@pytest.mark.parametrize(
    ("make", "options", "error", "message"),
    [
        (unpicklable_error, {}, RuntimeError, "LocalError: far away"),
        (sys.exit, {}, RuntimeError, "SystemExit"),
        (int, {"worker_init_fn": {}.pop}, KeyError, "worker 0"),
        (int, {"collate_fn": lambda batch: (x for x in batch)}, TypeError, "cannot pickle"),
        (lambda _: os._exit(3), {}, RuntimeError, "worker 0 .* exited with code 3"),
        (lambda _: os.kill(os.getpid(), 9), {}, RuntimeError, "worker 0 .* was killed"),
        (lambda _: time.sleep(99), {"timeout": 0.05}, RuntimeError, "timed out after 0.05 s"),
    ],
)
def test_failures_reach_the_caller(make, options, error, message):
    with pytest.raises(error, match=message):
        list(io.DataLoader(Made(make), num_workers=1, **options))


def test_passes_leave_no_open_files():
    loader = io.DataLoader(Made(lambda _: np.ones(9999)), num_workers=2)
    before = len(os.listdir("/proc/self/fd"))
    kept = [*loader, next(iter(loader))]
    assert len(kept) == 9 and len(os.listdir("/proc/self/fd")) <= before


SCRIPT = """
import multiprocessing, os, sys, time
import numpy as np
import paddle

class Slow(paddle.io.Dataset):
    def __len__(self):
        return 9
    def __getitem__(self, index):
        time.sleep(999 * (index > 1))
        return paddle.full([9999], os.getpid())

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    paddle.set_default_dtype("float64")
    for batch in paddle.io.DataLoader(Slow(), num_workers=2):
        print(batch.dtype, int(batch.mean()), flush=True)
"""


@pytest.mark.parametrize(
    ("method", "end"),
    [
        ("fork", lambda pid: os.killpg(pid, signal.SIGINT)),
        ("fork", lambda pid: os.kill(pid, signal.SIGKILL)),
        ("spawn", lambda pid: os.kill(pid, signal.SIGKILL)),
    ],
    ids=["ctrl-c", "killed", "spawned-and-killed"],
)
def test_busy_workers_end_with_their_parent(tmp_path, method, end):
    (script := tmp_path / "train.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, script, method],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        lines = [parent.stdout.readline().split() for _ in range(2)]
        end(parent.pid)
        try:
            _, errors = parent.communicate(timeout=60)  # until no worker holds the pipes
        except subprocess.TimeoutExpired:
            os.killpg(parent.pid, signal.SIGKILL)
            raise
    assert [dtype for dtype, _ in lines] == ["paddle.float64"] * 2 and lines[0] != lines[1]
    assert errors.count("Traceback") == (parent.returncode == -signal.SIGINT)
