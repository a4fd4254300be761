"""What the rows of the operator table cannot say: forms, stored places, and huge shapes."""

import numpy as np
import pytest

import paddle
from paddle import sparse
from paths import program

A = np.float32([[0, 2, 0], [3, 0, 4]])
B = np.float32([[1, -2, 0], [0, 0, 8]])
FAR = 10**6

both_forms = pytest.mark.parametrize("csr", [False, True], ids=["coo", "csr"])


def made(array, csr=False, stop_gradient=True):
    x = paddle.to_tensor(array)
    x = x.to_sparse_csr() if csr else x.to_sparse_coo(x.ndim)
    x.stop_gradient = stop_gradient
    return x


def entries(x):
    """The stored elements by place."""
    x = x.to_sparse_coo(x.ndim)
    return dict(zip(zip(*x.indices().tolist()), x.values().tolist()))


def huge(csr=False, size=FAR):
    x = sparse.sparse_coo_tensor([[0, 5, size - 1], [5, size - 1, 5]], [1.0, 2.0, 3.0], [size] * 2)
    x = x.to_sparse_csr() if csr else x
    x.stop_gradient = False
    return x


@both_forms
def test_results_keep_the_form(csr):
    x, y = made(A, csr), made(B, not csr)
    results = [
        sparse.sin(x),
        sparse.sum(x, 1),
        sparse.transpose(x, [1, 0]),
        sparse.reshape(x, [3, 2]),
        sparse.slice(x, [1], [1], [3]),
        sparse.add(x, y),
        sparse.divide(x, y),
        sparse.matmul(x, sparse.transpose(y, [1, 0])),
        sparse.mask_as(paddle.ones([2, 3]), x),
    ]
    assert {(r.is_sparse_csr(), r.is_sparse_coo()) for r in results} == {(csr, not csr)}


@both_forms
def test_python_operators(csr):
    x, y, dense, row = made(A, csr), made(B, csr), paddle.to_tensor(B), paddle.to_tensor(B[0])
    stay_sparse = [
        (x + y, A + B),
        (x - y, A - B),
        (x * y, A * B),
        (-x, -A),
        (abs(y), abs(B)),
        (x**2, A**2),
        (2 * x, 2 * A),
        (x / 2, A / 2),
        (x * row, A * B[0]),
        (dense * x, A * B),
        (x * B, A * B),
        (x @ sparse.transpose(y, [1, 0]), A @ B.T),
    ]
    for got, want in stay_sparse:
        np.testing.assert_array_equal(got.to_dense().numpy(), want, strict=True)
    become_dense = [
        (x + dense, A + B),
        (dense - x, B - A),
        (x + row, A + B[0]),
        (row + x, A + B[0]),
        (x @ dense.T, A @ B.T),
        (dense.T @ x, B.T @ A),
        (x @ row, A @ B[0]),
    ]
    for got, want in become_dense:
        np.testing.assert_array_equal(got.numpy(), want, strict=True)


def test_a_vector_is_a_bias_of_the_stored_elements():
    bias = paddle.to_tensor([10.0, 20.0, 30.0], stop_gradient=False)
    assert entries(sparse.add(made(A), bias)) == {(0, 1): 22, (1, 0): 13, (1, 2): 34}
    rows = sparse.add(sparse.sparse_coo_tensor([[1]], [[1.0, 2.0, 3.0]], [2, 3]), bias)
    assert rows.to_dense().tolist() == [[0, 0, 0], [11, 22, 33]]
    rows.backward()
    assert bias.grad.tolist() == [1, 1, 1]


def test_the_gradient_of_a_sparse_quotient():
    x, y = made(np.float32([2, 0, 3]), stop_gradient=False), made(np.float32([4, 0, 1]))
    y.stop_gradient = False
    quotient = x / y
    np.testing.assert_array_equal(quotient.values().numpy(), [0.5, np.nan, 3])
    quotient.backward()
    assert (x.grad.values().tolist(), y.grad.values().tolist()) == ([0.25, 1], [-0.125, -3])


def test_elementwise_results_keep_the_order_and_merge_repeats():
    x = sparse.sparse_coo_tensor([[2, 0, 2, 1]], [1.0, 2.0, 3.0, 5.0])
    assert list(entries(sparse.square(x)).items()) == [((2,), 16), ((0,), 4), ((1,), 25)]
    assert (x * x).to_dense().tolist() == [4, 25, 16]
    assert sparse.mask_as(paddle.to_tensor([7.0, 8.0, 9.0]), x).values().tolist() == [9, 7, 8]


def test_isnan():
    assert sparse.isnan(made(np.float32([np.nan, 0, 1]))).values().tolist() == [True, False]


def test_is_same_shape():
    dense = paddle.ones([2, 3])
    assert sparse.is_same_shape(made(A), made(B, csr=True)) and dense.is_same_shape(made(A))
    assert not sparse.is_same_shape(dense.T, made(A)) and not dense.is_same_shape(dense[0])


def test_index_dtypes():
    x = sparse.cast(made(np.ones((20, 20), "float32"), csr=True), "int8")
    assert (x.cols().dtype, x.crows().tolist()[-1]) == (paddle.int8, 400)
    flat = sparse.reshape(x.to_sparse_coo(2), [-1])
    assert flat.indices().tolist() == [list(range(400))]
    assert sparse.transpose(x, [1, 0]).cols().dtype == paddle.int8
    with pytest.raises(ValueError, match=r"^cast: index 128 "):
        sparse.cast(flat, "int8")


@pytest.mark.parametrize("density", [0.02, 0.5])
@pytest.mark.parametrize("ordered", [False, True])
def test_products_and_their_gradients_at_any_density(density, ordered):
    rng = np.random.default_rng(0)
    mask = rng.random((40, 60)) < density
    places = np.argwhere(mask)[:: 1 if ordered else -1].T
    pattern = sparse.sparse_coo_tensor(places, np.ones(mask.sum()), mask.shape)
    pattern = pattern.coalesce() if ordered else pattern
    x, y = (paddle.to_tensor(rng.normal(size=s), stop_gradient=False) for s in [(40, 3), (3, 60)])

    def results(middle):
        products = [middle @ y.T, x.T @ middle]
        return [*products, *paddle.grad(sum((p * p).sum() for p in products), [x, y])]

    wanted = results(x @ y * pattern.to_dense())
    for got, want in zip(results(sparse.masked_matmul(x, y, pattern)), wanted):
        np.testing.assert_allclose(got.numpy(), want.numpy(), 1e-10, 1e-10)


def test_long_sums_stay_accurate():
    x = paddle.full([2, 2**20], 0.1).to_sparse_csr()
    np.testing.assert_allclose(sparse.sum(x, -1).values().numpy(), 0.1 * 2**20, 1e-6)


@both_forms
def test_huge_matrices(csr):
    x, last = huge(csr), FAR - 1
    flipped = sparse.transpose(x, [1, 0])
    assert entries(x + flipped) == {(0, 5): 1, (5, 0): 1, (5, last): 5, (last, 5): 5}
    assert entries(x * flipped)[5, last] == 6
    assert entries(sparse.sum(x, 0, keepdim=True)) == {(0, 5): 4, (0, last): 2}
    assert entries(sparse.slice(x, [0], [5], [-1])) == {(0, last): 2}
    assert entries(sparse.reshape(x, [FAR // 2, -1]))[2, FAR + last] == 2
    assert set(entries(sparse.nn.functional.softmax(x)).values()) == {1}
    column = paddle.ones([FAR, 1])
    assert sparse.masked_matmul(column, 2 * column.T, x).values().tolist() == [2, 2, 2]
    square = x @ x
    assert entries(square) == {(0, last): 2, (5, 5): 6, (last, last): 6}
    (square.values().sum() + sparse.mv(x, column[:, 0]).sum()).backward()
    assert x.grad.values().tolist() == [3, 8, 5]


def test_shapes_with_more_elements_than_int64_counts():
    x, last = huge(size=2**62), 2**62 - 1
    assert entries(x @ x + x)[last, last] == 6
    assert entries(sparse.sum(x, 1)) == {(0,): 1, (5,): 2, (last,): 3}
    with pytest.raises(OverflowError, match=r"^reshape: "):
        sparse.reshape(x, [2**61, 2, -1])


def test_the_gradient_of_a_product_needs_no_larger_one():
    """The gradient times the transposed column would have 10**10 elements."""
    count = 10**5
    steps = np.arange(count)
    ones = np.ones(count, "float32")
    x = sparse.sparse_coo_tensor([steps, steps], 2 * ones, stop_gradient=False)
    y = sparse.sparse_coo_tensor([steps, 0 * steps], steps * ones, stop_gradient=False)
    (x @ y).backward()
    np.testing.assert_array_equal(x.grad.values().numpy(), steps)
    np.testing.assert_array_equal(y.grad.values().numpy(), 2 * ones)
    left, right = (sparse.transpose(part.detach(), [1, 0]) for part in (y, x))
    right.stop_gradient = False
    (left @ right).backward()
    np.testing.assert_array_equal(right.grad.values().numpy(), steps)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_pca_lowrank_recovers_a_matrix_of_low_rank(center, dtype):
    rng = np.random.default_rng(0)
    left = rng.normal(size=(30, 3)) * (rng.random((30, 3)) < 0.4)
    array = (left * ([1, 1j, 1] if "complex" in dtype else 1)) @ rng.normal(size=(3, 12))
    u, s, v = (part.numpy() for part in sparse.pca_lowrank(made(array, csr=True), 4, center))
    want = array - center * array.mean(0)
    np.testing.assert_allclose(u * s @ v.conj().T, want, atol=1e-10)
    np.testing.assert_allclose(s, np.linalg.svd(want, compute_uv=False)[:4], atol=1e-10)
    np.testing.assert_allclose(u.conj().T @ u, np.eye(4), atol=1e-10)


def test_pca_lowrank_of_a_huge_matrix():
    u, s, v = sparse.pca_lowrank(huge(size=10**5).detach(), 2, center=False)
    assert u.shape == v.shape == [10**5, 2]
    np.testing.assert_allclose(s.numpy(), [10**0.5, 2], 1e-5)


@pytest.mark.parametrize(
    ("name", "call", "error"),
    [
        ("sin", lambda x: sparse.sin(x.to_dense()), NotImplementedError),
        ("sin", lambda x: sparse.sin([1.0]), TypeError),
        ("add", lambda x: sparse.add(x, 1), ValueError),
        ("add", lambda x: sparse.add(x.to_dense(), x.to_dense()), NotImplementedError),
        ("add", lambda x: x + x.astype("int64"), TypeError),
        ("add", lambda x: sparse.add(x, paddle.ones([2])), ValueError),
        ("multiply", lambda x: x * paddle.ones([4, 2, 3]), ValueError),
        ("multiply", lambda x: sparse.multiply(x, "2"), TypeError),
        ("pow", lambda x: x**x, TypeError),
        ("matmul", lambda x: x @ x, ValueError),
        ("mask_as", lambda x: sparse.mask_as(x, x), TypeError),
        ("coalesce", lambda x: x.to_sparse_csr().coalesce(), NotImplementedError),
        ("pca_lowrank", lambda x: sparse.pca_lowrank(x, 3), ValueError),
        ("pca_lowrank", lambda x: sparse.pca_lowrank(x, niter=-1), ValueError),
        ("pca_lowrank", lambda x: sparse.pca_lowrank(x.to_dense()), ValueError),
    ],
)
def test_errors(name, call, error):
    with pytest.raises(error, match=f"^{name}: "):
        call(made(A))


@pytest.mark.parametrize(
    "call",
    [
        lambda x, y: sparse.add(x, y.to_sparse_coo(2)).to_dense(),
        lambda x, y: sparse.mask_as(y, x).to_dense(),
        lambda x, y: sparse.matmul(sparse.transpose(x, [1, 0]), y),
        lambda x, y: sparse.masked_matmul(y, paddle.ones([3, 3]), x).to_dense(),
        lambda x, y: sparse.reshape(x, [paddle.shape(y)[0], 3]).to_dense(),
    ],
)
def test_unknown_sizes_are_compared_when_the_program_runs(call):
    with program() as main:
        x, y = (paddle.static.data(name, [-1, 3]) for name in "xy")
        result = call(x.to_sparse_coo(2), y)
    run = paddle.static.Executor().run
    want = call(made(A), paddle.to_tensor(B)).numpy()
    np.testing.assert_array_equal(run(main, {"x": A, "y": B}, result)[0], want)
    with pytest.raises(ValueError):
        run(main, {"x": A, "y": np.ones((3, 3), "float32")}, result)


def test_to_static_with_a_sparse_constant():
    adjacency = sparse.sparse_coo_tensor([[0, 0, 1], [1, 1, 2]], [1.0, 1.0, 3.0])

    @paddle.jit.to_static
    def spread(features):
        return sparse.matmul(sparse.square(adjacency), features)

    for scale in 1, 2:
        features = paddle.full([3, 1], scale, "float32").requires_grad_()
        result = spread(features)
        result.backward()
        assert (result.tolist(), features.grad.tolist()) == (
            [[4 * scale], [9 * scale]],
            [[0], [4], [9]],
        )
