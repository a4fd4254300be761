"""What the rows of the manipulating operators cannot express."""

import numpy as np
import pytest

import paddle
from paths import program

X, INDEX = paddle.arange(6.0).reshape([2, 3]), paddle.to_tensor([1, 1])
ONES, PLACES = paddle.ones([2, 2]), paddle.to_tensor([[2], [0]])


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: paddle.transpose(input=X, dim0=0, dim1=-1), X.T),
        (lambda: X.transpose(0, dim1=1), X.T),
        (lambda: X.swapaxes(axis0=np.int64(1), axis1=np.int64(0)), X.T),
        (lambda: X.permute(1, 0), X.T),
        (lambda: X.view(3, -1), X.reshape([3.0, 2])),
        (lambda: X.view(size=[6]), X.flatten()),
        (lambda: X.view(dtype="int32").view(np.float32), X),
        (lambda: X.repeat(2, 1), paddle.cat(tensors=[X, X], dim=0)),
        (lambda: X.repeat(repeats=2), paddle.hstack([X, X.numpy()])),
        (lambda: X.unfold(dimension=1, size=3, step=1), X[:, None]),
        (lambda: X[0, 1].unfold(0, 1, 1), X[0, 1:2]),
        (lambda: paddle.unflatten(input=X, dim=1, sizes=paddle.to_tensor([-1, 1])), X[..., None]),
        (lambda: paddle.tensor_split(input=X, indices=[1], dim=1)[1], X[:, 1:]),
        (lambda: X.tensor_split(sections=2)[1], X.narrow(0, paddle.to_tensor(-1), 1)),
        (lambda: X.roll([1], []), X.roll(1)),
        (lambda: X.slice([1], 1, 2), X[:, 1:2]),
        (lambda: paddle.atleast_2d([X[0], X[1]])[1], paddle.atleast_2d([3.0, 4, 5])),
        (lambda: X.index_add(1, INDEX, ONES, alpha=2), X + paddle.to_tensor([0.0, 4, 0])),
        (
            lambda: X.clone().index_add_(dim=1, index=INDEX, source=ONES),
            X.index_add(INDEX, 1, ONES),
        ),
        (lambda: X.clone().scatter_(1, PLACES, value=9), X.put_along_axis(PLACES, [9], 1)),
        (lambda: paddle.index_put(input=X, indices=[INDEX], values=X[0]), X[[0, 0]]),
    ],
)
def test_other_spellings(call, expected):
    np.testing.assert_array_equal(call().numpy(), expected.numpy(), strict=True)


def test_tolist_and_tensors_with_enough_axes():
    assert paddle.tolist(X) == [[0, 1, 2], [3, 4, 5]]
    assert paddle.atleast_2d(X) is X


def test_an_index_out_of_range_is_a_runtime_error_too():
    with pytest.raises(RuntimeError, match=r"^scatter_add: index 2"):
        X.scatter_add(0, PLACES, 1)


def test_gradients_of_reductions_at_zeros_and_ties():
    def gradients(reduce, include_self):
        x, src = (paddle.to_tensor(v, stop_gradient=False) for v in ([2.0, 0, 3], [2.0, 2, 5]))
        y = x.scatter_reduce(0, paddle.to_tensor([0, 0, 1]), src, reduce, include_self=include_self)
        return [g.tolist() for g in paddle.grad(6 * y, [x, src])]

    assert gradients("prod", True) == [[24, 30, 6], [24, 24, 0]]
    assert gradients("amax", True) == [[2, 0, 6], [2, 2, 6]]
    assert gradients("amax", False) == [[0, 0, 6], [3, 3, 6]]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, axis: [paddle.concat([x, x * 2], axis)],
        lambda x, axis: paddle.split(x, [0, -1], axis),
        lambda x, axis: paddle.chunk(x, 2, axis),
        lambda x, axis: [paddle.gather(x, paddle.to_tensor([1, 1, 0]), axis)],
        lambda x, axis: [paddle.unsqueeze(x, [0, axis])],
        lambda x, axis: [paddle.squeeze(paddle.unsqueeze(x, axis), axis)],
    ],
)
def test_an_axis_that_is_fed_to_a_program(function):
    def run(x, axis, differentiate):
        x.stop_gradient = False
        results = function(x, axis)
        return [*results, *differentiate(sum((y * y).sum() for y in results), [x])]

    with program() as main:
        inputs = paddle.static.data("x", [-1, 4, 2]), paddle.static.data("axis", [1], "int32")
        fetched = run(*inputs, paddle.static.gradients)
    feed = {"x": np.arange(16, dtype="float32").reshape(2, 4, 2)}
    for axis in (0, 1, -1):
        results = paddle.static.Executor().run(main, feed | {"axis": np.int32([axis])}, fetched)
        wanted = run(paddle.to_tensor(feed["x"]), axis, paddle.grad)
        for got, want in zip(results, wanted, strict=True):
            np.testing.assert_array_equal(got, want.numpy(), strict=True)
    with pytest.raises(ValueError, match="axis 5"):
        paddle.static.Executor().run(main, feed | {"axis": np.int32([5])}, fetched)
