"""Tensors on a GPU: places, transfers, views, gradients, exchange, and misuse."""

import copy
import pickle
import sys

import numpy as np
import pytest

import paddle

pytestmark = pytest.mark.usefixtures("gpu")

VALUES = np.arange(12, dtype="float32").reshape(3, 4)
same = np.testing.assert_array_equal


def where(*tensors):
    return " ".join(str(tensor.place)[6:-1] for tensor in tensors)


def test_the_default_device_holds_new_tensors(gpu):
    assert gpu == paddle.CUDAPlace(0) and gpu.is_gpu_place() and gpu.gpu_device_id() == 0
    assert paddle.is_compiled_with_cuda() and paddle.get_device() == "gpu:0"
    assert paddle.static.cuda_places()[0] == gpu and paddle.device.get_all_device_type() == ["gpu"]
    x = paddle.to_tensor(VALUES)
    assert where(x, paddle.ones([2]), paddle.zeros([]), paddle.empty([0])) == " ".join(
        ["gpu:0"] * 4
    )
    assert x.is_cuda and x.get_device() == 0 and "place=Place(gpu:0)" in repr(x)
    assert x.tolist() == VALUES.tolist() and f"{x[1, 1]:.1f}" == "5.0"
    for guard in (paddle.device.device_guard, paddle.device, paddle.cuda.device):
        with guard("cpu"):
            assert where(paddle.ones([2]), paddle.ones_like(x), x + 1) == "cpu gpu:0 gpu:0"
    assert where(paddle.ones([2], device="cpu"), paddle.ones([2])) == "cpu gpu:0"


def test_a_gpu_can_be_named_while_the_cpu_is_the_default(gpu):
    paddle.set_device("cpu")
    x = paddle.to_tensor(VALUES)
    moved = [x.cuda(), x.to("gpu"), x.to("cuda:0"), x.to(gpu), x.to(device=0), x.to(x.cuda())]
    for tensor in (*moved, paddle.to_tensor(VALUES, place=gpu)):
        assert where(tensor, tensor + 1, tensor.cpu()) == "gpu:0 gpu:0 cpu"
        assert tensor.cuda() is tensor
        same(tensor, VALUES)
    pinned = x.pin_memory()
    assert where(pinned, pinned.cuda(), pinned.cpu()) == "gpu_pinned gpu:0 cpu"
    same(pinned.cuda(), VALUES)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "float16", "bfloat16", "float8_e4m3fn", "float64", "complex128"]
)
def test_transfers_keep_every_bit_in_any_layout(dtype):
    x = paddle.to_tensor(VALUES, place="cpu").astype(dtype)
    for view in (lambda t: t, lambda t: t.T[::-1, 1:], lambda t: t[:0], lambda t: t[1, 2]):
        same(view(x).cuda().numpy(), view(x).numpy(), strict=True)
        same(view(x.cuda()).numpy(), view(x).numpy(), strict=True)


def test_an_upload_is_a_copy():
    array = VALUES.copy()
    x = paddle.to_tensor(array)
    array[:] = x.numpy()[:] = 0
    same(x, VALUES)


def test_writes_reach_aliases():
    x, want = paddle.to_tensor(VALUES), VALUES.copy()
    row = x[1]
    for target in (x, want):
        target[:, 1:] = target[:, :-1]
        target[1, 2] = -1
        target[[0, 2]] = 7
    same(x, want)
    same(row, want[1])
    row.set_value(np.ones(4, "float32"))
    assert x[1].tolist() == [1] * 4 and row.data_ptr() - x.data_ptr() == 16


def test_gradients_flow_across_devices():
    x = paddle.to_tensor(VALUES, place="cpu", stop_gradient=False)
    y = paddle.to_tensor(VALUES, stop_gradient=False)
    (x.cuda() * y).cpu().sum().backward()
    assert where(x.grad, y.grad) == "cpu gpu:0"
    same(x.grad, VALUES)
    same(y.grad, VALUES)
    y.clear_gradient()
    same(y.grad, 0 * VALUES)
    (first,) = paddle.grad(y * y, y, create_graph=True)
    same(paddle.grad(first, y)[0], 0 * VALUES + 2)


def test_copies_and_files(tmp_path):
    x, path = paddle.to_tensor(VALUES), str(tmp_path / "x.pdparams")
    paddle.save({"x": x}, path)
    for again in (copy.deepcopy(x), pickle.loads(pickle.dumps(x)), paddle.load(path)["x"]):
        assert again.is_cuda and again.data_ptr() != x.data_ptr()
        same(again, VALUES)
    paddle.set_device("cpu")
    assert where(paddle.load(path)["x"], copy.deepcopy(x)) == "cpu gpu:0"


def test_random_numbers_are_those_of_the_cpu():
    def draw(device):
        paddle.cuda.manual_seed_all(3)
        with paddle.device(device):
            return paddle.rand([70]), paddle.randperm(9)

    for got, want in zip(draw("gpu"), draw("cpu")):
        assert where(got, want) == "gpu:0 cpu"
        same(got, want)
    for get, put in (
        (paddle.get_cuda_rng_state, paddle.set_cuda_rng_state),
        (paddle.cuda.get_rng_state, paddle.cuda.set_rng_state),
    ):
        before, first = get(), paddle.rand([70])
        put(before)
        same(paddle.rand([70]), first)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_dlpack_shares_memory(dtype):
    x = paddle.to_tensor(VALUES, dtype)
    assert x.__dlpack_device__() == (2, 0)
    shared = paddle.from_dlpack(x), paddle.from_dlpack(paddle.to_dlpack(x.T)).T
    own, on_host = paddle.from_dlpack(x, copy=True), paddle.from_dlpack(x, device="cpu")
    x[...] = paddle.to_tensor(-VALUES, dtype)
    for tensor in shared:
        assert tensor.dtype == x.dtype and tensor.is_cuda
        assert tensor.tolist() == (-VALUES).tolist()
    assert where(own, on_host) == "gpu:0 cpu"
    assert own.tolist() == on_host.tolist() == VALUES.tolist()


def test_exchange_with_cupy_and_numpy():
    cupy, x = sys.modules["cupy"], paddle.to_tensor(VALUES)
    lent = cupy.from_dlpack(x)
    assert lent.data.ptr == x.data_ptr() == x.__cuda_array_interface__["data"][0]
    del x
    same(paddle.from_dlpack(lent), VALUES)
    same(np.from_dlpack(paddle.to_tensor(lent), device="cpu"), VALUES)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_complex_arithmetic_stays_on_the_gpu(driver, dtype):
    def compute(p, z, x):
        w = p.where(x > 0.5, -z.conj() * z + x, p.exp(z) / (z - 2))
        return p.real(w), p.imag(w), abs(w), w.astype("complex128")

    array = VALUES / 12
    x = paddle.to_tensor(array, dtype)
    driver.calls.clear()
    found = compute(paddle, paddle.complex(x, x[0]), x)
    assert not driver.calls["download"]
    for got, want in zip(found, compute(np, array + 1j * array[0], array)):
        np.testing.assert_allclose(got.numpy(), want, atol=1e-5)


def test_mixed_devices_are_refused():
    x, y = paddle.to_tensor(VALUES), paddle.to_tensor(VALUES, place="cpu")
    for call in (lambda: x + y, lambda: paddle.matmul(y, x.T), lambda: paddle.concat([x, y])):
        with pytest.raises(ValueError, match=r"^\w+: .*one device.*on gpu:0 and .*on cpu"):
            call()
    same(x + y[1, 1], VALUES + 5)
    same(x[paddle.to_tensor([2, 0], place="cpu")], VALUES[[2, 0]])


def test_a_second_gpu():
    if paddle.device.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    x = paddle.to_tensor(VALUES, stop_gradient=False)
    y = x.cuda(1) + 1
    with pytest.raises(ValueError, match=r"on gpu:0 and .* on gpu:1"):
        x + y
    y.backward()
    assert where(y, x.grad) == "gpu:1 gpu:0"
    same(y, VALUES + 1)


def test_bad_values_raise_as_on_the_cpu():
    x = paddle.to_tensor(VALUES)
    for _ in range(2):
        with pytest.raises(IndexError, match="3"):
            x[paddle.to_tensor([0, 3])]
        same(x[paddle.to_tensor([2, 0])], VALUES[[2, 0]])
    with pytest.raises(ValueError, match="embedding: id -1 is out of range for a table of 3 rows"):
        paddle.nn.functional.embedding(paddle.to_tensor([0, -1]), x)
