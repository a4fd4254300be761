import numpy as np
import pytest

import paddle
from paddle.autograd import hessian, jacobian
from paddle.incubate.autograd import Hessian, Jacobian, jvp, vjp
from paths import program

MATRIX = np.arange(6.0).reshape(3, 2)
BATCH = np.array([[1.0, 2], [3, 4], [5, 6], [7, 8]])


def leaf(values):
    return paddle.to_tensor(values, "float64", stop_gradient=False)


def function(x):
    """Its Jacobian is `MATRIX * 2 * x`."""
    return (x * x) @ paddle.to_tensor(MATRIX.T)


@pytest.mark.parametrize(
    "key", [np.s_[:], 1, -1, np.s_[::-1], np.s_[:, 1], (2, 0), np.s_[:, 0:0], ..., [1, 0], None]
)
def test_indexing(key):
    for values, axis in ((BATCH[0], None), (BATCH, 0)):
        x, want = leaf(values), MATRIX * 2 * values[..., None, :]
        for matrix in (jacobian(function(x), x, axis), Jacobian(function, x, axis == 0)):
            assert list(matrix.shape) == list(want.shape)
            np.testing.assert_array_equal(matrix[key].numpy(), want[key], strict=True)


def test_rows_are_computed_when_asked_for_and_once():
    passes, x = [], leaf(BATCH[0])
    (y := function(x)).register_hook(passes.append)
    matrix = jacobian(y, x)
    counts = [len(passes) for key in (1, np.s_[1:, 0], 2, np.s_[:]) if matrix[key] is not None]
    assert counts == [1, 2, 2, 3]
    with pytest.raises(IndexError, match="no row 3"):
        matrix[3]


def test_scalars_sequences_arithmetic_and_further_gradients():
    x, s, unused = leaf([1, 2]), leaf(3), leaf([1])
    (by_x, by_s, zero), (total_by_x, total_by_s, _) = jacobian([x * s, x.sum() * s], [x, s, unused])
    assert (by_x @ by_x - 1).tolist() == [[8, -1], [-1, 8]] and by_s[:].tolist() == [1, 2]
    assert (total_by_x.tolist(), total_by_s.shape, float(total_by_s + 0)) == ([3, 3], [], 3)
    assert zero.numpy().tolist() == [[0], [0]]
    assert float(paddle.grad(by_x[:], s)[0]) == 2


def test_hessians():
    x, w = leaf([1, 2]), leaf([3, 4])
    blocks = hessian((x**3 * w).sum(), [x, w])
    want = np.diag([18, 48, 0, 0]) + np.diag([3, 12], 2) + np.diag([3, 12], -2)
    np.testing.assert_array_equal(np.block([[b.numpy() for b in row] for row in blocks]), want)
    np.testing.assert_array_equal(Hessian(lambda x, w: (x**3 * w).sum(), [x, w])[:], want)
    x, want = leaf(BATCH), 6 * BATCH[:, None] * np.eye(2)
    np.testing.assert_array_equal(hessian((x**3).sum(1), x, batch_axis=0)[:], want)
    np.testing.assert_array_equal(Hessian(lambda x: (x**3).sum(1), x, is_batched=True)[:], want)


def test_products():
    x, matrix = paddle.to_tensor(BATCH[0]), MATRIX * 2 * BATCH[0]
    y, product = jvp(function, x, leaf([1, -1]))
    assert y.tolist() == function(x).tolist() and x.stop_gradient
    assert product.tolist() == (matrix @ [1, -1]).tolist()
    assert vjp(function, x)[1].tolist() == matrix.sum(0).tolist()
    assert [g.tolist() for g in vjp(lambda a, b: a * 2, [x, x])[1]] == [[2, 2], [0, 0]]
    assert [g.tolist() for g in jvp(lambda a: (a * a, a), x)[1]] == [[2, 4], [1, 1]]


def test_in_a_program():
    with program() as main:
        x = paddle.static.data("x", [2], "float64")
        fetched = [Jacobian(function, x)[:], jvp(function, x)[1]]
    matrix, product = paddle.static.Executor().run(main, {"x": BATCH[0]}, fetched)
    np.testing.assert_array_equal(matrix, MATRIX * 2 * BATCH[0])
    np.testing.assert_array_equal(product, matrix.sum(1))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: jacobian(x * x, x), ValueError),
        (lambda x: jacobian(x * x, x, 1), ValueError),
        (lambda x: jacobian(x.sum(0), x, 0), ValueError),
        (lambda x: hessian(x * x, x, 0), ValueError),
        (lambda x: Hessian(paddle.exp, x), RuntimeError),
        (lambda x: Jacobian(paddle.sum, x, True), ValueError),
        (lambda x: vjp(paddle.exp, x, x[0]), RuntimeError),
        (lambda x: jvp(paddle.exp, x, [x, x]), RuntimeError),
        (lambda x: vjp(1, x), TypeError),
        (lambda x: jvp(paddle.exp, 1), TypeError),
    ],
)
def test_refusals(call, error):
    with pytest.raises(error, match=r"(?i)^(jacobian|hessian|vjp|jvp): "):
        call(leaf(BATCH))
