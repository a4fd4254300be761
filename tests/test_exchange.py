"""Exchange with other libraries: DLPack and safetensors."""

import gc
import weakref

import numpy as np
import pytest
import safetensors.paddle

import paddle

COMMON = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
NOT_IN_NUMPY = ["bfloat16", "float8_e4m3fn", "float8_e5m2"]
LAYOUTS = {
    "whole": lambda a: a,
    "transposed": lambda a: a.T,
    "stepped": lambda a: a[1:, ::2],
    "scalar": lambda a: a[1, 2, ...],
}


def sample(dtype):
    return paddle.arange(12).reshape([3, 4]).astype(dtype)


@pytest.mark.parametrize("layout", [*LAYOUTS.values(), lambda a: a[::-1, ::-2]])
@pytest.mark.parametrize("dtype", [*COMMON, "complex64", "uint16", "uint64"])
def test_a_tensor_shares_an_arrays_memory(dtype, layout):
    array = layout(np.arange(12).reshape(3, 4).astype(dtype))
    x = paddle.from_dlpack(array)
    assert (x.dtype, x.tolist()) == (getattr(paddle, dtype), array.tolist())
    x.zero_()
    assert not array.any()
    array[...] = 1
    assert x.numpy().all()


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("dtype", [*COMMON, "complex128"])
def test_an_array_shares_a_tensors_memory(dtype, layout):
    x = layout(sample(dtype))
    array = np.from_dlpack(x)
    assert (array.dtype, array.tolist()) == (dtype, x.tolist())
    x.zero_()
    assert not array.any()
    array[...] = 1
    assert x.numpy().all()


@pytest.mark.parametrize("export", [paddle.to_dlpack, lambda x: x], ids=["capsule", "protocol"])
@pytest.mark.parametrize("dtype", ["float32", *NOT_IN_NUMPY])
def test_round_trip(dtype, export):
    x = sample(dtype)
    y = paddle.utils.dlpack.from_dlpack(export(x.T))
    assert (y.dtype, y.tolist(), y.data_ptr()) == (x.dtype, x.T.tolist(), x.data_ptr())
    y[1, 0] = 8
    assert x[0, 1].item() == 8


def test_large_writes_and_optimizers_reach_shared_memory():
    layer = paddle.nn.Linear(256, 256)
    filled = paddle.zeros([1 << 16])
    weight, array = np.from_dlpack(layer.weight.detach()), np.from_dlpack(filled)
    before = weight.copy()
    layer.weight.sum().backward()
    paddle.optimizer.SGD(1.0, parameters=layer.parameters()).step()
    filled.exp_()
    np.testing.assert_allclose(weight, before - 1, atol=1e-6)
    assert (array == 1).all()


def test_copies_share_nothing():
    x = sample("float32")
    copies = [paddle.from_dlpack(x, copy=True), np.from_dlpack(x, copy=True)]
    backwards = np.from_dlpack(x[::-1])
    x.zero_()
    assert [float(c.sum()) for c in (*copies, backwards)] == [66] * 3
    assert np.from_dlpack(x[::-1], copy=False).strides == (-16, 4)


def test_read_only_and_unaligned_memory_is_left_alone():
    frozen = np.ones(4)
    frozen.setflags(write=False)
    unaligned = np.zeros(17, "uint8")[1:].view("float32")
    for array in (frozen, frozen[::2], unaligned):
        assert paddle.from_dlpack(array).fill_(2).tolist() == [2] * len(array)
        assert 2 not in array
    with pytest.raises(BufferError, match="aligned"):
        paddle.from_dlpack(unaligned, copy=False)


def test_memory_lives_as_long_as_its_last_user():
    array = np.ones(3)
    watcher, x = weakref.ref(array), paddle.from_dlpack(array)[1:]
    del array
    gc.collect()
    assert watcher() is not None and x.tolist() == [1, 1]
    del x
    gc.collect()
    assert watcher() is None


def test_misuse():
    x = paddle.to_tensor([1.0], stop_gradient=False)
    capsule = paddle.to_dlpack(x)
    assert paddle.from_dlpack(capsule).stop_gradient
    assert x.__dlpack_device__() == (1, 0)
    for used in (capsule, 3):
        with pytest.raises(ValueError, match="capsule"):
            paddle.from_dlpack(used)
    with pytest.raises(BufferError, match="detach"):
        np.from_dlpack(x)
    with pytest.raises(TypeError, match="must be a Tensor"):
        paddle.to_dlpack(np.ones(1))
    with pytest.raises(ValueError, match="cannot use"):
        paddle.from_dlpack(np.ones(1), device="gpu")


def test_safetensors(tmp_path):
    saved = {dtype: sample(dtype) for dtype in (*COMMON, *NOT_IN_NUMPY, "complex64")}
    saved |= {"scalar": paddle.to_tensor(2.5), "lazy": paddle.full([64, 64], 3.0)}
    saved |= {"empty": paddle.zeros([0, 2]), "weight": paddle.nn.Linear(2, 3).weight}
    safetensors.paddle.save_file(saved, tmp_path / "all")
    loads = [safetensors.paddle.load_file(tmp_path / "all")]
    del saved["complex64"]  # which that library's `load` does not know
    loads.append(safetensors.paddle.load(safetensors.paddle.save(saved)))
    assert loads[0]["complex64"].tolist() == sample("complex64").tolist()
    for loaded in loads:
        for name, x in saved.items():
            got = loaded[name]
            assert (got.dtype, got.shape, got.tolist()) == (x.dtype, x.shape, x.tolist())
