"""Scans, scatters and selections: their kernels against NumPy, on awkward values and layouts."""

import numpy as np
import pytest

import paddle
from oarlock.primitives import indexing, lattices, scans, sorting, sparse
from paths import path, values

SHAPES = [((2000,), 0), ((3, 700), 1), ((9, 1100), 0), ((2, 70, 19), 1), ((40, 1), 1)]
DTYPES = ["float32", "int64"] + [
    pytest.param(name, marks=pytest.mark.slow)
    for name in ("float64", "float16", "bfloat16", "int8", "uint8", "int32")
]
FLOATS = ["float32", pytest.param("float64", marks=pytest.mark.slow)]


def awkward(shape, dtype, seed=0):
    """Many ties; for floats also NaN of both signs, infinities and signed zeros."""
    rng = np.random.default_rng(seed)
    array = rng.integers(0 if dtype == "uint8" else -60, 60, shape).astype("float64")
    if "float" in dtype:
        rare = rng.random(shape) < 0.004
        array[rare] = rng.choice([np.nan, -np.nan, np.inf, -np.inf, -0.0], rare.sum())
    return paddle.to_tensor(array, dtype)


def assert_paths_agree(function, *operands, **params):
    with path(compiled=False):
        want = function(*operands, **params)
    with path(compiled=True):
        got = function(*operands, **params)
    assert got.dtype == want.dtype
    np.testing.assert_allclose(values(got), values(want), 1e-6, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_scans(dtype):
    for shape, axis in SHAPES:
        x = awkward(shape, dtype)
        for scan in (scans.cumsum, scans.latest_largest, scans.latest_smallest):
            assert_paths_agree(scan, x, axis=axis)
            assert_paths_agree(scan, x[::-1], axis=axis)


@pytest.mark.parametrize("dtype", FLOATS)
def test_scans_of_floats(dtype):
    for shape, axis in SHAPES:
        x = awkward(shape, dtype)
        assert_paths_agree(scans.logcumsumexp, x, axis=axis)
        assert_paths_agree(scans.cumprod, 1 + x / 100, axis=axis)
        factors, terms = paddle.rand([2, *shape], dtype)
        assert_paths_agree(scans.recurrence, factors * (x > -50).cast(dtype), terms, axis=axis)


def test_running_log_sum_with_infinities():
    x = paddle.to_tensor([-np.inf, -np.inf, 0, 0, np.inf, np.inf, 1], stop_gradient=False)
    y = x.logcumsumexp()
    np.testing.assert_allclose(y.numpy(), [-np.inf, -np.inf, 0, np.log(2), *[np.inf] * 3], 1e-6)
    y[:4].sum().backward()
    np.testing.assert_allclose(x.grad.numpy(), [0, 0, 1.5, 0.5, 0, 0, 0], 1e-6)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["index_add", "index_set", "index_max", "index_min"])
def test_scatters(name, dtype):
    for shape, axis in SHAPES:
        index = paddle.randint(-shape[axis], shape[axis], [5, 9])
        updates = awkward((*shape[:axis], 5, 9, *shape[axis + 1 :]), dtype, 1)
        assert_paths_agree(getattr(indexing, name), awkward(shape, dtype), index, updates, axis)


@pytest.mark.parametrize("inner", [(), (3,)])
@pytest.mark.parametrize("name", ["index_add", "index_set", "index_max"])
def test_scatters_to_many_places(name, inner):
    """Threads share these by destination, and fetch the places of far-flung indices ahead."""
    x, scatter = awkward((70_000, *inner), "float32"), getattr(indexing, name)
    index = paddle.randint(-70_000, 70_000, [40_001])
    updates = awkward((40_001, *inner), "float32", 1)
    for order in (index, index.sort()):
        assert_paths_agree(scatter, x, order, updates)
    index[20_003] = 70_000
    with pytest.raises(IndexError, match="70000"):
        scatter(x, index, updates)


@pytest.mark.parametrize("name", ["index_add", "index_set", "index_max"])
def test_scatters_by_runs_of_near_indices(name):
    """A run may be one thread's, another's, or mixed, and may hold a negative or a bad index."""
    x, scatter = awkward((70_000,), "float32"), getattr(indexing, name)
    index = paddle.arange(69_003) + paddle.randint(0, 5, [69_003])
    index[5::1000] -= 70_000
    index[9::1000] = 69_999 - index[9::1000]
    updates = awkward((69_003,), "float32", 1)
    assert_paths_agree(scatter, x, index, updates)
    assert_paths_agree(scatter, x, index[::2], updates[::2])
    for bad in (70_000, -70_001):
        index[50_003] = bad
        with pytest.raises(IndexError, match=str(bad)):
            scatter(x, index, updates)


@pytest.mark.parametrize("shape", [(9, 3, 4, 37), (5, 2, 1, 8), (6, 3, 2, 1), (1, 1, 3, 2)])
def test_sums_over_paths(shape):
    moves = awkward(shape, "float64")
    assert_paths_agree(lattices.path_sums, moves)
    assert_paths_agree(lattices.path_sums, paddle.where(moves > -30, moves, -np.inf)[..., ::-1])


@pytest.mark.parametrize("dtype", [*FLOATS, "float16"])
@pytest.mark.parametrize("width", [1, 3, 19])
def test_sparse_rows_times_a_dense_matrix(width, dtype):
    rows = paddle.randint(0, 10, [700]).sort() * 2  # every other row is empty, and so are the last
    values, cols = awkward((700,), dtype).sign(), paddle.randint(0, 50, [700])
    dense = awkward((width, 50), dtype, 1).sign().T
    assert_paths_agree(sparse.times_dense, values, dense, rows, cols, height=21, rising="rows")


@pytest.mark.parametrize("bad", [7, -8, 2**62, -(2**63)])
@pytest.mark.parametrize("inner", [1, 40])
def test_a_scatter_out_of_range_raises(bad, inner):
    x, updates = paddle.zeros([7, inner]), paddle.ones([2, inner])
    with path(compiled=True), pytest.raises(IndexError, match=f"index {bad} is out of range"):
        indexing.index_add(x, paddle.to_tensor([0, bad]), updates)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("largest", [False, True])
def test_selections_follow_a_stable_sort(dtype, largest):
    for shape, axis in SHAPES:
        x = awkward(shape, dtype)
        x = x * 2**40 if dtype == "int64" and axis else x
        keys = values(x).astype("float64")
        keys = np.nan_to_num(keys, nan=1e300, posinf=1e299, neginf=-1e299)
        order = np.argsort(-keys if largest else keys, axis, "stable")
        found = sorting.argsort(x, axis=axis, descending=largest)
        np.testing.assert_array_equal(found.numpy(), order)
        assert_paths_agree(sorting.extreme_position, x, axis=axis, largest=largest)
        for k in {min(k, shape[axis]) for k in (1, 5, 64, 300)}:
            for compiled in (False, True):
                with path(compiled):
                    found = sorting.top_positions(x, k=k, axis=axis, largest=largest)
                np.testing.assert_array_equal(found.numpy(), order.take(range(k), axis))
