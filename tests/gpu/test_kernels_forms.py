"""Each form of a loop program's CUDA kernel, at the sizes that choose it."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from compiler import test_random_graphs as graphs
from gpu import shim
from gpu.kernels import body, compare, compile_calls, kinds, on_numpy, own_kernels, sample, slow
from oarlock.cuda import arranging
from oarlock.cuda.kernel import job_for
from oarlock.kernels import loops
from oarlock.kernels.expr import Access, Buffer
from oarlock.kernels.grouping import Group
from oarlock.kernels.steps import Steps
from oarlock.kernels.values import load

CLOSE = {"rtol": 1e-5, "atol": 1e-5}


@pytest.mark.parametrize(
    "dtype, lanes",
    [("bfloat16", 8), slow("float32", 4), slow("float16", 8), slow("float64", 2), slow("int8", 8)],
)
def test_a_map_moves_whole_chunks(dtype, lanes):
    x, bias = sample((130, 136), dtype), sample(136, dtype)
    (call,) = compare(lambda x, bias: x * x + bias, x, bias)
    assert f"load<{lanes}>" in body(call) and f"store<{lanes}>" in body(call)


@pytest.mark.slow
def test_a_long_map_leaves_its_odd_end_to_another_call():
    end, bulk = compare(lambda x: x + 1, sample((1 << 20) + 1027))
    assert end.grid == (1, 1, 1) and body(bulk).count("load<4>") == 4


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:, 1:133],
        slow(lambda x: x[:, 2:134]),
        slow(lambda x: x[:, ::-1]),
        slow(lambda x: x[::-1, ::2]),
        slow(lambda x: x.flatten()[3:]),
        slow(lambda x: x[:, :135]),
    ],
)
def test_unaligned_views(view):
    """Within a graph the offset is known, and an operand's address only at the launch."""
    a = sample((300, 136))
    compare(lambda x: (view(x) * 2, view(x).max(-1)), a)
    with own_kernels():
        x = view(paddle.to_tensor(a))
        doubled, largest = (x * 2).numpy(), x.max(0).numpy()
    with on_numpy():
        want = view(paddle.to_tensor(a)).numpy()
    np.testing.assert_array_equal(doubled, want * 2)
    np.testing.assert_array_equal(largest, want.max(0))


@pytest.mark.parametrize(
    "shape, dtype",
    [
        ((2, 131, 67), "float32"),
        slow((1, 9, 2001), "float16"),
        slow((1, 2001, 9), "float64"),
        slow((70, 17, 33), "bool"),
    ],
)
def test_a_transposed_operand_goes_through_tiles(shape, dtype):
    x, y = sample(shape, dtype), sample((shape[0], shape[2], shape[1]), dtype, 1)
    order = [0, 2, 1]
    calls = compare(lambda x, y: paddle.maximum(x, y.transpose(order)), x, y)
    assert kinds(calls) == ["tiles"]


def statistics(axis):
    return lambda x: (F.softmax(x, axis), x.var(axis), x.min(axis))


@pytest.mark.parametrize(
    "shape, axis",
    [
        ((67, 128), 1),
        ((5, 9001), 1),
        ((150, 68), 0),
        *(slow((9, n), 1) for n in (2, 3, 31, 33, 257, 1000, 1024, 4096, 12000, 16384, 20000)),
        *(slow(shape, 0) for shape in [(2, 5000), (7, 3), (1000, 3), (300, 1001), (500, 64)]),
        *(slow(shape, 1) for shape in [(3, 70, 5), (2, 300, 64), (500, 3, 2)]),
    ],
)
def test_passes_over_rows_and_columns_are_one_kernel(shape, axis):
    calls = compare(lambda x: F.softmax(x, axis), sample(shape), rtol=1e-5)
    assert kinds(calls) == ["reduce"]


@pytest.mark.parametrize(
    "shape, axis",
    [
        ((60_000,), 0),
        slow((3, 100_003), 1),
        slow((5001, 20), 0),
        slow((40_001, 3), 0),
        slow((2, 9000, 8), 1),
    ],
)
def test_a_reduction_with_few_results_is_split(shape, axis):
    calls = compare(statistics(axis), sample(shape), rtol=2e-5)
    assert any("at += (I)n0" in body(call) for call in calls)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(4, 6, 10, 12), (64, 3, 33, 31), (40, 5, 48, 48)])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1)])
def test_statistics_over_axes_that_lie_apart(shape, order):
    def normalised(x):
        x = x.transpose(np.argsort(order).tolist())
        centred = x - x.mean([0, 2, 3], keepdim=True)
        return centred / centred.square().mean([0, 2, 3], keepdim=True).sqrt()

    compare(normalised, sample([shape[axis] for axis in order]), **CLOSE)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(3_000_001,), (1_000_003, 3), (1501, 2004)])
def test_long_float32_sums_stay_accurate(shape):
    a = np.random.default_rng(0).uniform(1000, 1001, shape).astype("float32")
    with own_kernels():
        x = paddle.to_tensor(a)
        total, variance = x.sum(0).numpy(), x.var(0).numpy()
    np.testing.assert_allclose(total, a.sum(0, "float64"), 3e-7)
    np.testing.assert_allclose(variance, a.var(0, "float64", ddof=1), 1e-5)


@pytest.mark.parametrize("dtype", ["float16", slow("bfloat16")])
def test_half_types_accumulate_in_float32(dtype):
    with own_kernels():
        x = paddle.to_tensor(np.ones((8, 8192)), dtype)
        sums = [y.cast("float32").tolist() for y in (x.sum(1), x.reshape([-1, 8]).sum(0))]
    assert sums == [[8192] * 8] * 2


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float64"])
@pytest.mark.parametrize("shape, axis", [((33, 200), 1), ((200, 40), 0), ((80_000,), 0)])
def test_every_way_to_combine(dtype, shape, axis):
    def combined(x):
        numbers = x.cast("int32") if dtype == "bool" else x
        extremes = numbers.max(axis), numbers.min(axis), numbers.argmax(axis)
        return x.sum(axis), x.all(axis), x.any(axis), numbers.sign().prod(axis), *extremes

    compare(combined, sample(shape, dtype), rtol=1e-11)


def test_zero_sizes():
    calls = compare(lambda x: (x + 1, x.sum(0), x.sum(1), x.cumsum(0), x.T @ x), sample((0, 5)))
    assert all(call.grid[0] > 0 for call in calls)


@pytest.mark.parametrize("columns", [8, slow(1), slow(7)])
def test_gathers_check_their_indices(columns):
    table, index = sample((7, columns)), np.arange(20_001) % 14 - 7
    compare(lambda table, index: table[index] + 1, table, index)
    with own_kernels():
        for where, bad in [(0, 7), (9999, -8), (20_000, 2**40), (20_000, -(2**63))]:
            wrong = np.where(np.arange(index.size) == where, bad, index)
            with pytest.raises(IndexError, match=f"index {bad} is out of range"):
                paddle.to_tensor(table)[paddle.to_tensor(wrong)]


@pytest.mark.slow
@pytest.mark.parametrize("count", [50, 90_000])
def test_a_fault_inside_a_reduction(count):
    numbers = np.arange(1, count + 1)
    compare(lambda x: (1000 // x).sum(), numbers)
    with own_kernels(), pytest.raises(ZeroDivisionError):
        paddle.jit.to_static(lambda x: (1000 // x).sum())(paddle.to_tensor(numbers - count))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.softmax(x[:, :50, 1:], 1),
        slow(lambda x: x[:, 1:] + x[0, 0]),
        slow(lambda x: x.transpose([0, 2, 1]).reshape([3, -1]) + 1),
        slow(lambda x: x[:, 1:].var()),
    ],
)
def test_every_form_with_64_bit_indices(function, monkeypatch):
    monkeypatch.setattr(arranging, "NARROW", 0)
    calls = compare(function, sample((3, 400, 68)), **CLOSE)
    assert all("typedef i64 I" in body(call) for call in calls)


@pytest.mark.skipif(not shim.available(), reason="needs g++")
def test_positions_beyond_32_bits():
    """The system backs only the few pages that are touched."""
    step, byte = 2**31 + 5, np.dtype(np.uint8)
    far, near = Buffer((2 * step + 4,), byte), Buffer((3, 4), byte)
    arrays = {far: np.zeros(far.shape, byte), near: np.zeros(near.shape, byte)}
    places = np.add.outer(np.arange(3) * step, np.arange(4))
    arrays[far][places] = want = np.arange(1, 13).reshape(3, 4)
    steps, rows = Steps(for_gpu=True), load(near, Access(far, 0, (step, 1)))
    steps.assign(load(near), rows)
    launch = loops.make_launch(Group.of(steps.items[0]), [near])
    (call,) = job_for(None, launch, launch.buffers).calls
    shim.run(call, [arrays[buffer] for buffer in call.buffers])
    np.testing.assert_array_equal(arrays[near], want)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_and_their_gradients(seed):
    with on_numpy():
        wanted = graphs.run(seed, compiled=False)
    with own_kernels() as calls:
        found = graphs.run(seed, compiled=True)
    for got, want in zip(found, wanted, strict=True):
        np.testing.assert_allclose(got, want, 1e-8, 1e-9 * (1 + np.abs(want).max()), strict=True)
    compile_calls(calls, ["sm_90"])
