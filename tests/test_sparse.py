import copy
import pickle

import numpy as np
import pytest

import paddle
from paddle.sparse import sparse_coo_tensor
from paths import program

INDICES = [[1, 0, 1], [2, 1, 2]]
DENSE = [[0, 2, 0], [0, 0, 4]]


def example(**options):
    return sparse_coo_tensor(INDICES, [1.0, 2.0, 3.0], **options)


def test_facts():
    x = example()
    assert isinstance(x, paddle.Tensor)
    assert (x.shape, x.ndim, x.size, x.nnz(), x.dtype) == ([2, 3], 2, 6, 3, paddle.float32)
    assert x.is_sparse() and x.is_sparse_coo() and not x.is_dense() and not x.is_coalesced()
    assert (x.indices().tolist(), x.values().tolist()) == (INDICES, [1, 2, 3])
    assert x.to_dense().tolist() == DENSE


def test_dense_tensors():
    x = paddle.ones([2])
    assert x.is_dense() and not x.is_sparse() and not x.is_sparse_coo()
    with pytest.raises(NotImplementedError, match=r"^coalesce: "):
        x.coalesce()


def test_text():
    assert f"{example()}".splitlines() == [
        "Tensor(shape=[2, 3], dtype=paddle.float32, place=Place(cpu), stop_gradient=True, ",
        "       indices=[[1, 0, 1],",
        "                [2, 1, 2]], ",
        "       values=[1., 2., 3.])",
    ]


@pytest.mark.parametrize("dtype", ["int32", "float16", "float64", "complex64"])
@pytest.mark.parametrize("count", [0, 1, 40])
def test_coalesce_against_numpy(dtype, count):
    rng = np.random.default_rng(0)
    indices = rng.integers(0, 4, (2, count), "int32")
    values = rng.integers(1, 9, (count, 3)).astype(dtype)
    dense = np.zeros((4, 5, 3), dtype)
    np.add.at(dense, tuple(indices), values)
    x = sparse_coo_tensor(indices, values, [4, 5, 3])
    merged = paddle.sparse.coalesce(x)
    assert merged.is_coalesced() and merged.indices().dtype == paddle.int32
    np.testing.assert_array_equal(merged.indices().numpy(), np.nonzero(dense[..., 0]))
    for tensor in (x, merged):
        np.testing.assert_array_equal(tensor.to_dense().numpy(), dense, strict=True)


def test_no_values_need_no_shape():
    assert sparse_coo_tensor([[], []], []).to_dense().shape == [0, 0]


def test_cost_does_not_follow_the_shape():
    far = 2**40
    x = sparse_coo_tensor([[far, 0, far], [far, far, far]], [1, 2, 3]).coalesce()
    assert (x.indices().tolist(), x.values().tolist()) == ([[0, far], [far, far]], [2, 4])
    with pytest.raises(MemoryError):
        x.to_dense()


def test_gradients_to_second_order():
    values = paddle.to_tensor([1.0, 2.0, 3.0], stop_gradient=False)
    x = sparse_coo_tensor(INDICES, values, stop_gradient=False)
    for elements in (x.to_dense(), x.coalesce().to_dense(), x.coalesce().values()):
        (first,) = paddle.grad((elements**2).sum(), values, create_graph=True)
        assert first.tolist() == [8, 4, 8]
        assert paddle.grad(first.sum(), values, retain_graph=True)[0].tolist() == [4, 2, 4]
    assert sparse_coo_tensor(INDICES, values).to_dense().stop_gradient
    assert x.detach().stop_gradient and not values.stop_gradient


def test_a_leaf_has_a_sparse_gradient():
    x = example(stop_gradient=False)
    (x.values() ** 2).sum().backward()
    assert (x.grad.indices().tolist(), x.grad.values().tolist()) == (INDICES, [2, 4, 6])
    x.clear_grad(False)
    assert x.grad is None


def test_only_values_is_a_view():
    indices, values = paddle.to_tensor(INDICES), paddle.to_tensor([1.0, 2.0, 3.0])
    x = sparse_coo_tensor(indices, values)
    for tensor in (indices, values, x.indices()):
        tensor[...] = 9
    x.values()[1] = 7
    assert x.to_dense().tolist() == [[0, 7, 0], [0, 0, 4]]


def test_copies():
    for x in (copy.deepcopy(example()), pickle.loads(pickle.dumps(example()))):
        assert x.to_dense().tolist() == DENSE


def test_in_a_program():
    with program() as main:
        indices = paddle.static.data("indices", [2, -1], "int64")
        values = paddle.static.data("values", [-1], "float32")
        values.stop_gradient = False
        dense = sparse_coo_tensor(indices, values, stop_gradient=False).coalesce().to_dense()
        fetched = [dense, *paddle.static.gradients((dense * dense).sum(), values)]
    feed = {"indices": np.array(INDICES), "values": np.float32([1, 2, 3])}
    results = paddle.static.Executor().run(main, feed, fetched)
    assert [result.tolist() for result in results] == [DENSE, [8, 4, 8]]


@pytest.mark.parametrize(
    "use",
    [
        paddle.exp,
        paddle.sum,
        paddle.zeros_like,
        paddle.to_tensor,
        np.asarray,
        lambda x: x + 1,
        lambda x: x[0],
        lambda x: x.T,
        lambda x: x.fill_(1),
        lambda x: paddle.concat([x, x]),
        lambda x: paddle.exp(paddle.ones([2, 3]), out=x),
    ],
)
def test_dense_operators_refuse_it(use):
    with pytest.raises(TypeError, match="to_dense"):
        use(example())


@pytest.mark.parametrize(
    ("indices", "values", "shape", "error"),
    [
        ([1, 2], [1, 2], None, ValueError),
        ([[1.0, 2.0]], [1, 2], None, TypeError),
        ([[1, 2]], [1, 2, 3], None, ValueError),
        ([[-1, 2]], [1, 2], None, ValueError),
        ([[1, 2]], [1, 2], [2], ValueError),
        ([[1, 2]], [1, 2], [3, 3], ValueError),
        ([[1], [2]], [1], [3], ValueError),
        ([[1, 2]], [[1], [2]], [3, 2], ValueError),
    ],
)
def test_bad_arguments(indices, values, shape, error):
    with pytest.raises(error, match=r"^sparse_coo_tensor: "):
        sparse_coo_tensor(indices, values, shape)
