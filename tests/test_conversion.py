import copy
import pickle

import numpy as np
import pytest

import paddle


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (1.5, "float32"),
        ([True, 2], "int64"),
        (1j, "complex64"),
        (np.ones(2), "float64"),
        ([np.int32(1)], "int64"),
        ([np.ones(2)], "float32"),
        (np.ones(2, ">f4"), "float32"),
    ],
)
def test_default_dtypes(data, dtype):
    x = paddle.to_tensor(data)
    assert x.numpy().dtype == dtype
    assert x.tolist() == np.asarray(data).tolist()


@pytest.mark.parametrize("data", [None, "a", [[1], [1, 2]], 2**70, np.ones(2, "uint32")])
def test_unsuitable_data(data):
    with pytest.raises((TypeError, ValueError)):
        paddle.to_tensor(data)


def test_arrays_are_copied_both_ways():
    array = np.ones(2)
    x = paddle.to_tensor(array)
    array[0] = x.numpy()[1] = np.asarray(x)[1] = 5
    assert x.tolist() == [1, 1]


def test_bfloat16_travels_as_uint16():
    bits = paddle.to_tensor([1.5], "bfloat16").numpy()
    assert (bits.dtype, bits.tolist()) == (np.uint16, [0x3FC0])
    assert float(paddle.to_tensor(bits)) == 1.5


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies(clone):
    x = paddle.to_tensor([[1, 2], [3, 4]], "bfloat16", stop_gradient=False).T
    x.retain_grads()
    x.reshape([4])
    y = clone(x)
    assert (y.tolist(), y.dtype, y.stop_gradient) == ([[1, 3], [2, 4]], paddle.bfloat16, False)


def test_other_constructors_and_facts():
    x = paddle.tensor.fill_constant([1], "int32", 4)
    assert paddle.increment(x, 2).tolist() == [6]
    assert x.is_integer() and not x.is_floating_point() and not x.is_complex()
    assert paddle.empty(2, 3).shape == paddle.empty_like(paddle.ones([2, 3])).shape == [2, 3]
    assert (paddle.assign(1.5).shape, paddle.assign(1.5).dtype) == ([1], paddle.float64)


@pytest.mark.parametrize("convert", [paddle.as_tensor, paddle.asarray, paddle.from_numpy])
def test_other_conversions_copy(convert):
    array = np.ones(2)
    x = convert(array)
    array[0] = 5
    assert (x.tolist(), x.dtype, x.stop_gradient) == ([1, 1], paddle.float64, True)


def test_arguments_of_other_conversions():
    for x in (
        paddle.as_tensor([1], "float16", "cpu", True),
        paddle.tensor([1], dtype="float16", requires_grad=True),
        paddle.asarray([1], dtype="float16", copy=True, requires_grad=True),
    ):
        assert (x.tolist(), x.dtype, x.stop_gradient) == ([1], paddle.float16, False)
    with pytest.raises(TypeError, match=r"^from_numpy: "):
        paddle.from_numpy([1])


@pytest.mark.parametrize("make", [np.zeros, paddle.zeros])
def test_asarray_without_a_copy_shares_memory(make):
    source = make([2])
    x = paddle.asarray(source, copy=False)
    source[0] = 3
    x.add_(paddle.ones_like(x))
    assert x.tolist() == source.tolist() == [4, 1]
    for data, dtype in [(source, "int32"), ([1], None), (np.zeros(4)[::2], None)]:
        with pytest.raises(ValueError, match=r"^asarray: copy=False"):
            paddle.asarray(data, dtype=dtype, copy=False)


@pytest.mark.parametrize(
    ("make", "dtype"),
    [
        (paddle.BoolTensor, paddle.bool),
        (paddle.ByteTensor, paddle.uint8),
        (paddle.CharTensor, paddle.int8),
        (paddle.ShortTensor, paddle.int16),
        (paddle.IntTensor, paddle.int32),
        (paddle.LongTensor, paddle.int64),
        (paddle.HalfTensor, paddle.float16),
        (paddle.BFloat16Tensor, paddle.bfloat16),
        (paddle.FloatTensor, paddle.float32),
        (paddle.DoubleTensor, paddle.float64),
    ],
)
def test_typed_constructors(make, dtype):
    made = [make(), make(1, 2), make([1, 0]), make(np.ones(1), device="cpu")]
    assert [x.tolist() for x in made] == [[], [[0, 0]], [1, 0], [1]]
    assert {(type(x), x.dtype) for x in made} == {(paddle.Tensor, dtype)}
    with pytest.raises(ValueError, match=f"^{make.__name__}: "):
        make(1.5)


def test_create_tensor_takes_what_is_assigned():
    x = paddle.tensor.create_tensor("float32", "target", persistable=True)
    paddle.assign(paddle.ones([2]), x)
    assert (x.tolist(), x.name, x.persistable) == ([1, 1], "target", True)
    assert paddle.Tensor.create_tensor("int8").dtype == paddle.int8
    assert x.is_tensor() and not paddle.is_tensor(obj=[1])
    assert x.new_empty(2, 3, dtype="int8").numpy().shape == (2, 3)
    assert paddle.ones(size=2).tolist() == x.new_ones(size=2).tolist() == [1, 1]


def test_mmap_storage(tmp_path):
    file = tmp_path / "numbers"
    np.arange(8, dtype="float32").tofile(file)
    storage = paddle.MmapStorage(str(file), 24)
    assert storage.get_slice().numpy().tobytes() == file.read_bytes()[:24]
    assert storage.get_slice(paddle.float32, 4, 7).tolist() == [1, 2, 3]
    assert storage.get_slice("float32", 0, 99, 2).tolist() == [0, 2, 4]
    assert storage.get_slice("float32", 24, 24).tolist() == []
    storage.get_slice().fill_(9)
    assert np.fromfile(file, "float32").tolist() == list(range(8))
    for bounds in [(-8, -1), (25, 30), (4, 2), (0, 4, 0)]:
        with pytest.raises(ValueError, match=r"^get_slice: "):
            storage.get_slice("uint8", *bounds)
    for arguments in [(file, 33), (tmp_path / "absent", 1)]:
        with pytest.raises(RuntimeError, match=r"^MmapStorage: "):
            paddle.MmapStorage(*arguments)
