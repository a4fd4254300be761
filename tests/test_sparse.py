import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import paddle
from paddle.sparse import sparse_coo_tensor, sparse_csr_tensor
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
    assert (x.is_sparse_csr(), x.sparse_dim(), x.dense_dim()) == (False, 0, 1)
    for name in "coalesce", "to_dense", "values", "nnz", "indices", "crows", "cols", "is_coalesced":
        with pytest.raises(NotImplementedError, match=f"^{name}: "):
            getattr(x, name)()


def test_from_dense():
    x = paddle.to_tensor([[[0, 0], [0, np.nan]], [[0, 0], [0, 0]], [[5, 0], [6, 7]]])
    rows, batch = x.to_sparse_coo(2), x.to_sparse_csr()
    assert rows.indices().tolist() == [[0, 2, 2], [1, 0, 1]] and rows.is_coalesced()
    assert (rows.sparse_dim(), rows.dense_dim(), rows.values().shape) == (2, 1, [3, 2])
    assert batch.crows().tolist() == [0, 0, 1, 0, 0, 0, 0, 1, 3]
    assert (batch.cols().tolist(), batch.nnz()) == ([1, 0, 0, 1], 4)
    assert (batch.sparse_dim(), batch.dense_dim(), len(batch), batch.numel()) == (2, 0, 3, 12)
    assert batch.is_sparse() and batch.is_sparse_csr() and not batch.is_sparse_coo()
    for call in rows.crows, rows.cols, batch.indices, batch.is_coalesced:
        with pytest.raises(TypeError, match="needs a C"):
            call()


@pytest.mark.parametrize(
    ("crows", "shape"),
    [([0, 1, 3], [2, 3]), ([0, 2, 0, 1], [2, 1, 3]), ([0, 1, 2, 0, 0, 0, 0, 0, 1], [3, 2, 3])],
)
def test_csr_keeps_its_parts_and_finds_its_shape(crows, shape):
    x = sparse_csr_tensor(crows, [1, 2, 0], [4, 5, 6], dtype="float64")
    assert (x.shape, x.dtype, x.crows().tolist()) == (shape, paddle.float64, crows)
    assert (x.cols().tolist(), x.values().tolist()) == ([1, 2, 0], [4, 5, 6])


def test_the_operators_load_on_first_use():
    code = "import paddle, sys; print(*(name for name in sys.modules if 'sparse' in name))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert set(loaded.split()) == {"paddle.sparse", "paddle.sparse._dense"}
    assert all(callable(getattr(paddle.sparse, name)) for name in paddle.sparse.__all__)


def test_text():
    assert f"{example()}".splitlines() == [
        "Tensor(shape=[2, 3], dtype=paddle.float32, place=Place(cpu), stop_gradient=True, ",
        "       indices=[[1, 0, 1],",
        "                [2, 1, 2]], ",
        "       values=[1., 2., 3.])",
    ]
    assert repr(example().to_sparse_csr()).splitlines()[1:] == [
        "       crows=[0, 1, 2], ",
        "       cols=[1, 2], ",
        "       values=[2., 4.])",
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


@pytest.mark.parametrize(
    ("weight", "want"),
    [
        (lambda y: None, [4, 8]),
        (lambda y: y, [16, 128]),
        (lambda y: paddle.to_tensor([[1.0, 2, 3], [4, 5, 6]]), [8, 48]),
        (lambda y: sparse_coo_tensor([[1, 0, 1], [2, 0, 2]], [1.0, 9, 2]), [0, 24]),
    ],
)
def test_a_sparse_result_starts_a_backward_pass(weight, want):
    x = example().to_sparse_csr().requires_grad_()
    y = paddle.sparse.square(x)
    (found,) = paddle.grad(y, x, weight(y), retain_graph=True)
    y.backward(weight(y))
    for gradient in found, x.grad:
        assert (gradient.cols().tolist(), gradient.values().tolist()) == ([1, 2], want)
    with pytest.raises(ValueError, match="shape"):
        y.backward(paddle.ones([3, 2]))


def test_a_sparse_gradient_has_a_gradient():
    x = example().coalesce().requires_grad_()
    (first,) = paddle.grad(x**3, x, create_graph=True)
    assert paddle.grad(first, x)[0].to_dense().tolist() == [[0, 12, 0], [0, 0, 24]]


def test_hooks_and_retained_gradients_are_sparse():
    x = example(stop_gradient=False)
    y = x.clone()
    y.register_hook(lambda g: 3 * g.to_sparse_coo(2))
    z = y.coalesce()
    z.retain_grads()
    (z.to_dense() ** 2).sum().backward()
    assert z.grad.values().tolist() == [4, 8] and z.grad_fn is not None
    assert x.grad.values().tolist() == [24, 12, 24]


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
    original = paddle.sparse.cast(example().to_sparse_csr(), "int32").requires_grad_()
    for x in (pickle.loads(pickle.dumps(original)), original.clone(), original.astype("float64")):
        x.detach().values()[0] = 9
        assert (x.cols().dtype, x.stop_gradient) == (paddle.int32, False)
        assert (x.values().tolist(), original.values().tolist()) == ([9, 4], [2, 4])


def test_pickles_with_four_parts_open():
    class Saved:
        def __reduce__(self):
            parts = example().indices(), example().values(), (2, 3), False
            return paddle.sparse._CooTensor, parts

    assert pickle.loads(pickle.dumps(Saved())).to_dense().tolist() == DENSE


def test_sparse_gradients_in_a_program():
    with program() as main:
        values = paddle.static.data("values", [3], "float32")
        values.stop_gradient = False
        x = sparse_csr_tensor([0, 1, 3], [1, 2, 0], values, [2, 3], stop_gradient=False)
        (gradient,) = paddle.static.gradients(x * x, x)
        fetched = [gradient.crows(), gradient.to_dense()]
        with pytest.raises(NotImplementedError, match="shape"):
            sparse_csr_tensor([0, 1, 3], [1, 2, 0], values)
    run, feed = paddle.static.Executor().run, {"values": np.float32([1, 2, 3])}
    assert [a.tolist() for a in run(main, feed, fetched)] == [[0, 1, 3], [[0, 2, 0], [6, 0, 4]]]
    with pytest.raises(NotImplementedError, match="to_dense"):
        run(main, feed, [gradient])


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


@pytest.mark.parametrize(
    ("crows", "cols", "values", "shape", "error"),
    [
        ([0.0, 1], [0], [1], [1, 1], TypeError),
        ([1, 1], [0], [1], [1, 1], ValueError),
        ([0, 2], [0], [1], [1, 1], ValueError),
        ([0, 2, 1], [0], [1], [2, 1], ValueError),
        ([0, 2**63 - 1, -(2**63), 1], [0], [1], [3, 1], ValueError),
        ([0, 1], [0], [1], [2, 1], ValueError),
        ([0, 1], [1], [1], [1, 1], ValueError),
        ([0, 1], [-1], [1], None, ValueError),
        ([0, 1], [0], [1, 2], [1, 1], ValueError),
        ([0, 1], [0], [[1]], [1, 1], ValueError),
        ([0, 1], [0], [1], [1], ValueError),
        ([0, 1], [0], [1], [1, 1, 1, 1], ValueError),
        ([0, 1, 0], [0], [1], None, ValueError),
        ([], [], [], None, ValueError),
    ],
)
def test_bad_csr_arguments(crows, cols, values, shape, error):
    with pytest.raises(error, match=r"^sparse_csr_tensor: "):
        sparse_csr_tensor(crows, cols, values, shape)
