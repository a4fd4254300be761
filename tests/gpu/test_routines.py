"""cuBLAS's and cuDNN's routines on bare memory, against the primitives' NumPy kernels."""

import itertools

import ml_dtypes
import numpy as np
import pytest

from gpu import devices
from oarlock.core.devices import HOST, call_on
from oarlock.core.state import settings
from oarlock.cuda import libraries
from oarlock.cuda.libraries import blas, routines
from oarlock.primitives import convolution, flash

HALVES = np.float16, ml_dtypes.bfloat16
TOLERANCES = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 1e-5, "complex64": 1e-5}


@pytest.fixture
def device(gpu):
    before = libraries.options()
    routines.configure(cudnn_tf32=False)
    yield settings.device
    routines.configure(**before._asdict())


def values(rng, shape, dtype):
    numbers = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        numbers = numbers + 1j * rng.standard_normal(shape)
    return np.asarray(numbers).astype(dtype)


def scattered(rng, shape, dtype):
    """With its axes in any order, and perhaps gaps, reversals and repeats."""
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    steps = rng.choice([1, 2, -1], len(shape), p=[0.8, 0.1, 0.1])
    room = [abs(step) * size + rng.integers(2) for size, step in zip(shape, steps)]
    whole = values(rng, [room[axis] for axis in order], dtype).transpose(np.argsort(order))
    view = whole[*[slice(None, None, step) for step in steps]]
    return np.broadcast_to(view[*[slice(n if rng.random() < 0.9 else 1) for n in shape]], shape)


def placed(device, array):
    """A copy with the same strides."""
    low, high = np.lib.array_utils.byte_bounds(array)
    before = array.ctypes.data - low
    span = np.lib.stride_tricks.as_strided(
        array[*[slice(None, None, -1 if step < 0 else 1) for step in array.strides], ...],
        [(high - low) // array.itemsize],
        [array.itemsize],
    )
    return device.upload(span.copy()).restrided(array.shape, array.strides, before)


def ordered(array, order):
    return array.transpose(order).copy().transpose(np.argsort(order))


def planned(device, name, arrays, **params):
    operands = [
        libraries.Operand(
            x.shape, tuple(step // x.itemsize for step in x.strides), x.dtype, x.address % 16 == 0
        )
        for x in (placed(device, array) for array in arrays)
    ]
    return libraries.routine(name, operands, params, device.index)


def computed(device, name, arrays, like, **params):
    """The routine's results, which have the shapes and dtypes of `like`."""
    routine = planned(device, name, arrays, **params)
    given = [
        placed(device, array if order is None else ordered(array, order))
        for array, order in zip(arrays, routine.copies, strict=True)
    ]
    results = [
        placed(device, ordered(np.full_like(model, np.nan), order))
        for model, order in zip(like, routine.results, strict=True)
    ]
    workspace = device.allocate(routine.workspace)
    routine.run([x.address for x in given + results], workspace.ptr, device.stream().ptr)
    return [device.mirror(result) for result in results]


def check(device, name, arrays, wanted, **params):
    tolerance = TOLERANCES.get(arrays[0].dtype.name, 1e-12)
    for got, model in zip(computed(device, name, arrays, wanted, **params), wanted):
        got, model = got.astype(complex), model.astype(complex)
        np.testing.assert_allclose(got, model, tolerance, tolerance * abs(model).max())


def product(a, b):
    exact = a.astype(complex) @ b.astype(complex)
    return (exact if a.dtype.kind == "c" else exact.real).astype(a.dtype)


@pytest.mark.parametrize("dtype", [*HALVES, np.float32, np.float64, np.complex64, np.complex128])
def test_products_in_any_layout(device, dtype):
    rng = np.random.default_rng(0)
    for _ in range(25):
        (m, k, n), batch = rng.choice([1, 2, 3, 5], 3).tolist(), rng.integers(1, 4, rng.integers(4))
        a, b = (
            scattered(rng, [*np.where(rng.random(len(batch)) < 0.3, 1, batch)[at:], *last], dtype)
            for at, last in zip(rng.integers(0, 2, 2), [(m, k), (k, n)])
        )
        check(device, "matmul", [a, b], [product(a, b)])


@pytest.mark.parametrize(
    ("left", "right", "calls"),
    [
        (lambda x: x[0, 0], lambda x: x[0, 0].T, [(4, 4, 5, 1)]),
        (lambda x: x[0, 0].T, lambda x: x[0, 0, :, :3], [(3, 5, 4, 1)]),
        (lambda x: x, lambda x: x[0, 0].T, [(4, 24, 5, 1)]),
        (lambda x: x, lambda x: x.swapaxes(2, 3), [(4, 4, 5, 6)]),
        (lambda x: x.swapaxes(1, 2), lambda x: x.transpose(0, 2, 3, 1), [(3, 3, 5, 4)] * 2),
    ],
)
def test_usual_products_need_no_copy_and_few_calls(device, driver, left, right, calls):
    from gpu.vendors import cublas

    x = values(np.random.default_rng(0), (2, 3, 4, 5), np.float32)
    a, b = left(x), right(x)
    assert planned(device, "matmul", [a, b]).copies == [None, None]
    cublas.calls.clear()
    check(device, "matmul", [a, b], [product(a, b)])
    assert cublas.calls == calls


def test_float32_products_are_rounded_to_tf32_only_on_request(device, driver):
    a = np.full((2, 2), 1 + 2**-20, np.float32)
    arguments = device, "matmul", [a, np.eye(2, dtype=np.float32)], [a]
    np.testing.assert_array_equal(computed(*arguments)[0], a)
    routines.configure(cublas_tf32=True)
    np.testing.assert_array_equal(computed(*arguments)[0], 1)


def test_cublas_declines_what_it_cannot_count(device):
    def routine(dtype, depth):
        operands = [libraries.Operand(s, None, np.dtype(dtype)) for s in ((2, depth), (depth, 2))]
        return libraries.routine("matmul", operands, {}, device.index)

    assert routine("float32", 3)
    assert not any(routine(*case) for case in [("int32", 3), ("float32", 2**31), ("float32", 0)])


def test_a_failure_of_cublas_raises():
    with pytest.raises(MemoryError, match="cublasCreate_v2"):
        blas._check("cublasCreate_v2", blas.CONSTANTS["CUBLAS_STATUS_ALLOC_FAILED"])
    with pytest.raises(RuntimeError, match="cublasGemmEx failed with status 13"):
        blas._check("cublasGemmEx", 13)


@pytest.mark.parametrize("dtype", [*HALVES, np.float32, np.float64])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolutions_and_their_gradients(device, dtype, rank):
    rng, ran = np.random.default_rng(rank), 0
    for groups in 1, 1, 2, 4:
        strides, dilations, taps = (tuple(rng.integers(1, 3, rank).tolist()) for _ in range(3))
        padding = tuple(map(tuple, rng.integers(0, 2, (rank, 2)).tolist()))
        geometry = convolution.Geometry(strides, padding, dilations, groups)
        x = scattered(rng, (2, 4, *rng.integers(3, 6, rank).tolist()), dtype)
        w = scattered(rng, (8, 4 // groups, *taps), dtype)
        g = scattered(rng, convolution.output_shape(x.shape, w.shape, geometry), dtype)
        for primitive, arrays, more in (
            (convolution._forward, [x, w], {}),
            (convolution._to_input, [g, w], {"shape": x.shape}),
            (convolution._to_weight, [x, g], {"shape": w.shape}),
        ):
            params = {"geometry": geometry, **more}
            if planned(device, primitive.name, arrays, **params):
                wanted = primitive.kernel(*[a.astype(np.float64) for a in arrays], **params)
                check(device, primitive.name, arrays, [wanted.astype(dtype)], **params)
                ran += 1
    assert ran == 12 or devices.is_real()  # where cuDNN may lack an engine


@pytest.mark.parametrize(
    ("dtype", "causal", "biased", "shared"),
    [
        (HALVES[0], False, True, True),
        (HALVES[1], True, False, False),
        *[
            pytest.param(*case, marks=pytest.mark.slow)
            for case in itertools.product(HALVES, *[(False, True)] * 3)
        ],
    ],
)
def test_attention_and_its_gradient(device, dtype, causal, biased, shared):
    rng, params = np.random.default_rng(0), {"scale": 0.2, "causal": causal}
    q, g = values(rng, (2, 2, 8, 4, 16), dtype)
    packed = values(rng, (2, 16, 2, 2 if shared else 4, 16), dtype)
    k, v = packed[:, :, 0], ordered(packed[:, :, 1], (0, 2, 1, 3))
    operands = [q, k, v, values(rng, (2, 1, 8, 16) if biased else (), dtype)]
    copies = planned(device, "flash_attention", operands, **params).copies
    assert [order is None for order in copies] == [True, True, False, True]
    wanted = call_on(HOST, flash._forward_kernel, *operands, **params)
    check(device, "flash_attention", operands, wanted, **params)
    operands += [g, *wanted]
    wanted = call_on(HOST, flash._backward_kernel, *operands, **params)
    check(device, "flash_attention_grad", operands, wanted, **params)
