"""Operators that reach NVIDIA's libraries, against the same calls on the CPU."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from oarlock.core.device_array import DeviceArray
from oarlock.core.primitive import Primitive
from oarlock.core.state import settings
from oarlock.cuda import libraries, unfused
from oarlock.cuda.libraries import blas, dnn
from oarlock.primitives import attention, flash
from paddle import fft, linalg


@pytest.fixture(autouse=True)
def _short_queries(gpu, monkeypatch):
    monkeypatch.setattr(flash, "FEWEST_QUERIES", 2)


@pytest.fixture
def cudnn(driver):
    """The stand-in, with no plans yet."""
    from gpu.vendors import cudnn

    dnn._planned.cache_clear()
    cudnn._executed.clear()
    yield cudnn
    cudnn._declined.clear()
    dnn._planned.cache_clear()


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def derivatives(place, function, arrays, dtype, order):
    """The result, and the gradients up to `order`, each of a weighted sum of those before."""
    paddle.set_device(place)
    operands = [paddle.to_tensor(array, dtype, stop_gradient=False) for array in arrays]
    found = last = [function(*operands)]
    for left in reversed(range(order)):
        seeds = [paddle.to_tensor(normal(*x.shape, seed=9), x.dtype) for x in last]
        last = paddle.grad(last, operands, seeds, create_graph=bool(left))
        found = found + last
    assert all(x.place.is_gpu_place() == (place == "gpu") for x in found)
    return [x.cpu().astype("float64").numpy() for x in found]


def agree(function, *arrays, dtype="float32", order=1, tolerance=2e-2):
    both = [derivatives(place, function, arrays, dtype, order) for place in ("gpu", "cpu")]
    paddle.set_device("gpu")
    for got, wanted in zip(*both, strict=True):
        np.testing.assert_allclose(got, wanted, tolerance, tolerance * abs(wanted).max())


def test_a_linear_layer_is_three_calls_of_cublas(driver):
    from gpu.vendors import cublas

    cublas.calls.clear()
    agree(F.linear, normal(2, 8, 16), normal(16, 24), normal(24), dtype="bfloat16")
    assert sorted(cublas.calls) == [(16, 16, 24, 1), (24, 16, 16, 1), (24, 16, 16, 1)]


def test_without_cublas_an_emitted_kernel_multiplies(driver, monkeypatch):
    from gpu.vendors import cublas

    monkeypatch.setattr(blas, "_library", lambda: None)
    cublas.calls.clear()
    agree(paddle.matmul, normal(7, 11), normal(11, 13), order=0, tolerance=1e-5)
    assert not cublas.calls


@pytest.mark.parametrize("declined", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_convolution_runs_on_cudnn_unless_it_declines(cudnn, declined):
    operations = ["conv_dgrad", "conv_fprop", "conv_wgrad"]
    cudnn._declined.update(operations * declined)
    image, weight = normal(2, 4, 6, 6 + declined), normal(8, 4, 3, 3)
    agree(lambda x, w: F.conv2d(x, w, stride=2, padding=1), image, weight, tolerance=3e-3)
    assert sorted(cudnn._executed) == operations * (not declined)


def test_flags_keep_float32_convolutions_off_tensor_cores():
    arrays = normal(2, 4, 6, 6), normal(8, 4, 3, 3)
    paddle.set_flags({"FLAGS_cudnn_allow_tf32": False})
    try:
        agree(F.conv2d, *arrays, order=0, tolerance=1e-5)
    finally:
        paddle.set_flags({"FLAGS_cudnn_allow_tf32": True})
    assert libraries.options() == type(libraries.options())()


def test_a_failure_to_plan_warns_and_declines(cudnn, monkeypatch):
    def fail(self):
        raise RuntimeError("CUDNN_STATUS_INTERNAL_ERROR")

    monkeypatch.setattr(cudnn.pygraph, "build_plans", fail)
    with pytest.warns(RuntimeWarning, match="conv_fprop.*INTERNAL_ERROR"):
        agree(F.conv2d, normal(1, 2, 5, 5), normal(3, 2, 2, 2), order=0, tolerance=1e-5)


def heads(length=8, count=2):
    return [normal(2, length, count, 16, seed=seed) for seed in range(3)]


def causal(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def test_attention_runs_on_cudnn(cudnn):
    agree(causal, *heads(), dtype="bfloat16")
    assert cudnn._executed == ["sdpa", "sdpa_backward"]


@pytest.mark.slow
def test_a_step_of_decoding_plans_nothing_on_cudnn(cudnn):
    q, k, v = heads()
    agree(F.scaled_dot_product_attention, q[:, :1], k, v, dtype="bfloat16", order=0)
    assert not dnn._planned.cache_info().currsize


@pytest.mark.slow
@pytest.mark.parametrize("declined", [["sdpa"], ["sdpa_backward"], ["sdpa", "sdpa_backward"]])
def test_attention_that_cudnn_declines(cudnn, declined):
    cudnn._declined.update(declined)
    agree(causal, *heads(count=2 + len("".join(declined)) % 7), dtype="float16")
    assert sorted(cudnn._executed + declined) == ["sdpa", "sdpa_backward"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bool", "infinite", "huge"])
def test_masked_attention_with_rows_that_see_nothing(kind):
    seen = normal(2, 1, 8, 8) > 0
    seen[0, 0, 3] = False
    hidden = {"bool": False, "infinite": -np.inf, "huge": -1e9}[kind]

    def masked(q, k, v):
        mask = paddle.to_tensor(seen if kind == "bool" else np.where(seen, 0, hidden), None)
        mask = mask if kind == "bool" else mask.astype(q.dtype)
        return F.scaled_dot_product_attention(q, k, v, mask)

    if kind == "huge":  # the CPU rounds the scores away there
        seen[0, 0, 3, 0] = True
    agree(masked, *heads(), dtype="bfloat16")


@pytest.mark.slow
def test_attention_to_second_order():
    agree(causal, *heads(), dtype="float16", order=2)


@pytest.mark.slow
def test_attention_in_tiles(monkeypatch):
    monkeypatch.setattr(attention, "GPU_TILE", 64)
    agree(causal, *heads(), tolerance=1e-4)


def test_the_libraries_are_captured_in_a_graph(cudnn, driver):
    from gpu.vendors import cublas

    def chain(x, w):
        for _ in range(4):
            x = causal(x @ w @ w, x, x)
        return x

    function = paddle.jit.to_static(chain)
    w = paddle.to_tensor(normal(16, 16) / 4, "bfloat16")
    for seed in range(8):
        x = paddle.to_tensor(normal(2, 8, 2, 16, seed=seed), "bfloat16")
        before = driver.calls["replay"], len(cublas.calls), len(cudnn._executed)
        got = function(x, w).cpu()
        after = driver.calls["replay"] - 1, len(cublas.calls), len(cudnn._executed)
        np.testing.assert_array_equal(got.numpy(), chain(x, w).numpy())
    assert before == after


def square(dtype, *batch):
    return (
        normal(*batch, 4, 4) + (1j * normal(*batch, 4, 4, seed=1) if "c" in dtype else 0)
    ).astype(dtype)


def tensors(dtype):
    one, many = (paddle.to_tensor(square(dtype, *batch)) for batch in ((), (2, 3)))
    return one, many


def linear_algebra(dtype):
    one, many = tensors(dtype)
    for x in one, many:
        positive = x @ x.mT.conj() + paddle.eye(4, dtype=dtype)
        linalg.solve(x, many[0, :, :, :2]), linalg.inv(x), linalg.cholesky(positive)
        for upper in False, True:
            linalg.triangular_solve(x, many[0], upper, unitriangular=upper)
            linalg.eigh(x, "U" if upper else "L"), linalg.eigvalsh(x, "U" if upper else "L")
        for part in x[..., :3], x[..., :3, :]:
            linalg.qr(part), linalg.qr(part, "complete"), linalg.qr(part, "r"), linalg.lu(part)
            linalg.svd(part), linalg.svd(part, True), linalg.svdvals(part)
        leaf = x.detach()
        leaf.stop_gradient = False
        paddle.autograd.backward([linalg.det(leaf), linalg.slogdet(leaf)[1]])


def transforms(dtype):
    _, many = tensors(dtype)
    forward = fft.fftn, fft.ifftn
    for function in forward + (
        (fft.irfftn, fft.hfftn) if "c" in dtype else (fft.rfftn, fft.ihfftn)
    ):
        for norm in "backward", "ortho", "forward":
            function(many, norm=norm), function(many, [5, 3], [3, 1], norm)
            function(many, [7], [2], norm)


def orders(dtype):
    elements = [2, -np.nan, -0.0, 0, 1e-40, -1e-40, np.inf, 2, np.nan, -3, -np.inf, 1]
    x = paddle.to_tensor(elements if "f" in dtype else [2, 0, 0, 1, 5, 1, 2, 0, 3, 3, 9, 1], dtype)
    rows = x.reshape([3, 4])
    for descending in False, True:
        paddle.sort(rows, 0, descending), paddle.argsort(x, 0, descending)
        paddle.topk(rows, 2, 1, descending)
        paddle.searchsorted(paddle.sort(x), rows, right=descending)
    paddle.median(rows, 1, mode="min"), paddle.nanmedian(rows, 1), paddle.kthvalue(rows, 2)
    paddle.unique(x, True, True, True), paddle.nonzero(rows), paddle.isin(rows, x[1:5])
    paddle.repeat_interleave(x[:3], paddle.to_tensor([2, 0, 3]))


CALLS = [
    *[
        (family, dtype)
        for family in (linear_algebra, transforms)
        for dtype in ("float32", "complex128")
    ],
    *[(orders, dtype) for dtype in ("float32", "float64", "int64")],
]


def recorded(family, dtype):
    """The calls of primitives with a kernel on CuPy that `family` makes on the CPU."""
    calls, run = [], Primitive.run

    def record(primitive, arrays, params, types):
        results = run(primitive, arrays, params, types)
        if primitive.name in libraries.KERNELS:
            listed = results if type(types) is list else [results]
            calls.append(
                (primitive, [*map(np.copy, arrays)], params, types, [*map(np.copy, listed)])
            )
        return results

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Primitive, "run", record)
        paddle.set_device("cpu")
        family(dtype)
    paddle.set_device("gpu")
    return calls


def on_cupy(primitive, arrays, params):
    """None if the host must compute it."""
    device = settings.device
    lent = [device.lend(device.upload(array)) for array in arrays]
    with np.errstate(all="ignore"):
        found = libraries.kernel(primitive.name)(*lent, **params)
    for before, after in zip(arrays, lent):
        np.testing.assert_array_equal(device.mirror(device.adopt(after)), before)
    if found is NotImplemented:
        return None
    parts = found if type(found) is tuple else [found]
    return [device.mirror(device.adopt(part)) for part in parts]


@pytest.mark.parametrize(("family", "dtype"), CALLS)
def test_kernels_on_cupy_match_those_on_numpy(family, dtype):
    for primitive, arrays, params, _, wanted in recorded(family, dtype):
        found = on_cupy(primitive, arrays, params)
        if found is None:
            assert primitive.name == "lu" and arrays[0].ndim > 2
            continue
        for got, model in zip(found, wanted, strict=True):
            assert got.shape == model.shape, primitive
            if primitive.name in ("svd", "eigh", "qr", "qr_r"):  # whose vectors' phases are free
                got, model = abs(got), abs(model)
            close = {"rtol": 0} if family is orders else {"rtol": 1e-4, "atol": 1e-4}
            np.testing.assert_allclose(got, model, err_msg=primitive.name, **close)


def test_those_calls_reach_every_kernel():
    names = {call[0].name for case in CALLS for call in recorded(*case)}
    assert names == set(libraries.KERNELS)


def test_results_of_cupy_stay_on_the_gpu(monkeypatch):
    monkeypatch.delattr(unfused, "_on_host")
    x = normal(3, 3)
    inverse = linalg.inv(paddle.to_tensor(x))
    assert type(inverse._data) is DeviceArray
    np.testing.assert_allclose(inverse.numpy() @ x, np.eye(3), atol=1e-5)


@pytest.mark.parametrize("function", [linalg.inv, linalg.cholesky])
def test_what_cusolver_refuses_raises_as_on_the_cpu(function):
    singular = paddle.to_tensor(np.ones((2, 2), np.float32))
    with pytest.raises(Exception) as on_cpu:
        function(singular.cpu())
    with pytest.raises(on_cpu.type) as on_gpu:
        function(singular)
    assert str(on_gpu.value) == str(on_cpu.value)
