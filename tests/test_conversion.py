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
