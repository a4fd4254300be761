"""The CUDA kernels for scans, scatters, selections and products, against NumPy."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from compiler.test_routines import awkward
from gpu.kernels import body, compare, kinds, on_numpy, own_kernels, sample, slow
from oarlock.primitives import indexing, scans, sorting

LINES = [
    ((3, 700), 1),
    slow((40, 5), 1),
    slow((5, 4096), 1),
    slow((9, 300), 0),
    slow((2, 170, 19), 1),
    slow((30_001,), 0),
    slow((12_001, 3), 0),
]


def tied(shape, dtype, seed=0):
    with on_numpy():
        return awkward(shape, dtype, seed).numpy()


@pytest.mark.parametrize("shape, axis", LINES)
def test_running_sums_and_extremes(shape, axis):
    def scanned(x, whole):
        return (
            scans.cumsum(whole, axis=axis),
            scans.cumsum(x, axis=axis),
            scans.latest_largest(x[::-1], axis=axis),
        )

    calls = compare(scanned, tied(shape, "float32"), tied(shape, "int64"))
    assert kinds(calls).count("scan") == (3 if shape[axis] < 10_000 else 6)


@pytest.mark.slow
@pytest.mark.parametrize("shape, axis", LINES[:1] + LINES[-3:])
def test_running_products_and_recurrences(shape, axis):
    def scanned(x, factors):
        return (
            scans.logcumsumexp(x, axis=axis),
            scans.cumprod(1 + x / 100, axis=axis),
            scans.recurrence(factors.tanh() * (factors > -2).cast(x.dtype), factors, axis=axis),
            scans.latest_smallest(x, axis=axis),
        )

    compare(scanned, tied(shape, "float64"), sample(shape, "float64"), rtol=1e-10, atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int8", "uint8", "int32"])
def test_scans_of_other_dtypes(dtype):
    every = scans.cumsum, scans.latest_largest, scans.latest_smallest
    compare(lambda x: [scan(x, axis=1) for scan in every], tied((3, 700), dtype))


@pytest.mark.slow
def test_a_running_product_overflows_only_where_it_must():
    factors = np.ones(600)
    factors[[0, 300, 301, 400]] = 1e-300, 1e300, 1e300, 1e-300
    compare(lambda x: scans.cumprod(x, axis=0), factors, rtol=1e-14)


@pytest.mark.parametrize(
    "dtype, count",
    [
        ("float32", 45),
        *(slow(dtype, 9) for dtype in ("float32", "int8", "bool")),
        *(slow(dtype, 300) for dtype in ("float64", "bfloat16", "uint8", "int16", "int64", "bool")),
    ],
)
def test_scatters_with_repeated_indices(dtype, count):
    every = indexing.index_add, indexing.index_set, indexing.index_max, indexing.index_min
    x, updates = tied((2, 7, 19), dtype), tied((2, count, 19), dtype, 1)
    index = np.random.default_rng(0).integers(-7, 7, count)
    calls = compare(lambda *operands: [f(*operands, 1) for f in every], x, index, updates)
    assert kinds(calls).count("scatter") == (4 if count < 16 else 6)


@pytest.mark.parametrize("name, count", [("add", 45), slow("add", 2), slow("set", 45)])
def test_a_scatter_out_of_range_raises(name, count):
    with own_kernels():
        x, updates = paddle.to_tensor(sample((7, 3))), paddle.to_tensor(sample((count, 3)))
        for bad in (7, -8, 2**62, -(2**63)):
            index = paddle.to_tensor([*[0] * (count - 1), bad])
            with pytest.raises(IndexError, match=f"index {bad} is out of range"):
                getattr(indexing, f"index_{name}")(x, index, updates)


@pytest.mark.parametrize(
    "shape, k, dtype, largest",
    [
        ((9, 700), 5, "float32", True),
        slow((70, 3), 3, "float32", False),
        slow((70, 64), 64, "int64", False),
        slow((3, 2049), 64, "float64", True),
        slow((2, 140_000), 7, "bfloat16", False),
        slow((9, 700), 40, "uint8", True),
        slow((9, 70), 40, "bool", True),
    ],
)
def test_selections_follow_a_stable_sort(shape, k, dtype, largest):
    def best(x):
        return sorting.top_positions(x, k=k, axis=1, largest=largest)

    assert kinds(compare(best, tied(shape, dtype)))[-1] == "select"


@pytest.mark.parametrize(
    "left, right, dtype",
    [
        ((2, 67, 33), (2, 33, 70), "float32"),
        slow((130, 1), (1, 65), "float64"),
        slow((2, 1, 5, 300), (3, 300, 7), "float64"),
        slow((33, 5003), (5003, 9), "float32"),
        slow((401,), (401, 100), "float32"),
        slow((40, 100), (100, 50), "bfloat16"),
    ],
)
def test_products_with_an_epilogue(left, right, dtype):
    tolerance = {"float64": 1e-12, "float32": 1e-4, "bfloat16": 1e-2}[dtype]
    operands = sample(left, dtype), sample(right, dtype, 1), sample(right[-1], dtype, 2)
    calls = compare(lambda x, y, z: F.relu(x @ y + z), *operands, rtol=tolerance, atol=tolerance)
    assert "products" in kinds(calls) or left[-1] == 1
    assert ("reduce" in kinds(calls)) == (left[-1] > 1000)


@pytest.mark.slow
def test_products_of_transposed_operands():
    def products(x, y):
        return x @ y, y.T @ x.T, x @ x.T, x.T[::-1] @ x[:, ::2]

    compare(products, sample((37, 70), "float64"), sample((70, 66), "float64"), atol=1e-12)


@pytest.mark.parametrize("groups", [12, slow(1), slow(3)])
def test_convolutions(groups):
    def convolved(x, weight):
        return F.conv2d(x, weight, stride=[2, 1], padding=[1, 2], dilation=[1, 2], groups=groups)

    x, weight = sample((2, 12, 11, 13)), sample((12, 12 // groups, 3, 2), seed=1)
    calls = compare(convolved, x, weight, atol=2e-5)
    assert any(("depthwise<" if groups == 12 else "product<") in body(call) for call in calls)
