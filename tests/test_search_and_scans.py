"""Ties, zeros, NaN, repeated indices and in-place forms of the gathers, sorts and scans."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
from paths import program

NAN, INF = float("nan"), float("inf")
tensor = paddle.to_tensor


def leaf(values):
    return tensor(values, "float64", stop_gradient=False)


def gradient(y, x):
    return paddle.grad(y.sum(), x, create_graph=True)[0]


@pytest.mark.parametrize("largest", [True, False])
def test_orders_with_ties_and_nan(largest):
    rng = np.random.default_rng(0)
    array = rng.choice([NAN, -INF, INF, -0.0, 0.0, 1.0], (200, 7)).astype("float32")
    ranks = np.nan_to_num(array, nan=3, posinf=2, neginf=-1)
    order = np.argsort(-ranks if largest else ranks, 1, "stable")
    ordered, x = np.take_along_axis(array, order, 1), tensor(array)
    assert_array_equal(x.argsort(descending=largest), order)
    assert_array_equal(x.sort(descending=largest), ordered)
    for k in range(1, 8):
        found = x.topk(k, largest=largest)
        assert_array_equal(found.indices, order[:, :k])
        assert_array_equal(found.values, ordered[:, :k])


def test_extreme_integers_keep_their_order():
    x = tensor([2**63 - 2, -(2**63), 2**63 - 1])
    assert x.argsort(descending=True).tolist() == [2, 0, 1]
    assert x.topk(2, largest=False).indices.tolist() == [1, 0]


def test_argmax_points_at_what_max_gives():
    x = tensor([[1, NAN, 3, NAN], [2, 5, 5, 2]])
    assert x.argmax(1).tolist() == [1, 1]
    assert x.argmin(1, dtype="int32").tolist() == [1, 0]


def test_tied_elements_get_gradients_in_their_order():
    x = leaf([2, 1, 2, 1])
    assert gradient(x.sort() * leaf([1, 2, 3, 4]), x).tolist() == [3, 1, 4, 2]
    assert gradient(x.topk(3).values, x).tolist() == [1, 1, 1, 0]
    assert gradient(x.unique(), x).tolist() == [1, 1, 0, 0]
    assert gradient(x.unique(True)[0], x).tolist() == [1, 1, 0, 0]


def test_topk_takes_out_and_a_fed_k():
    out = paddle.empty([0]), paddle.empty([0], "int64")
    assert paddle.topk(tensor([1.0, 3, 2]), 2, out=out).indices is out[1]
    assert out[0].tolist() == [3, 2]
    with program() as main:
        found = paddle.topk(paddle.static.data("x", [-1]), paddle.static.data("k", [], "int64"))
        feed = {"x": np.float32([1, 3, 2]), "k": np.array(2)}
        assert paddle.static.Executor().run(main, feed, list(found))[1].tolist() == [1, 2]
        with pytest.raises(ValueError, match="cannot take 4"):
            paddle.static.Executor().run(main, feed | {"k": np.array(4)}, list(found))


def test_unique_keeps_each_nan_and_joins_signed_zeros():
    x = tensor([NAN, 0.0, NAN, -0.0])
    values, inverse, counts = x.unique(False, True, True, dtype="int32")
    assert_array_equal(x.unique(), [0, NAN, NAN])
    assert_array_equal(values, [0, NAN, NAN])
    assert (inverse.tolist(), counts.tolist()) == ([1, 0, 2, 0], [2, 1, 1])
    assert counts.dtype == paddle.int32


def test_histogram_edges():
    assert tensor([0.0, 0.1, 0.2, NAN]).histogram(2, 0, 0.1).tolist() == [1, 1]
    assert tensor([NAN, 1.0, 3.0]).histogram(2).tolist() == [1, 1]
    assert tensor([2.0, 2.0]).histogram(3).tolist() == [0, 2, 0]
    assert tensor([-3e38, 1e38, 3e38]).histogram(2).tolist() == [1, 2]
    assert tensor([1e30]).histogram(3).sum() == 1
    assert tensor([0, 1]).histogram(2, 0.5, 1.5).tolist() == [0, 1]


def test_histogram_weights_and_density():
    array, weights = np.random.default_rng(0).random((2, 50))
    weight = leaf(weights)
    for density in (False, True):
        found = tensor(array).histogram(5, 0.2, 0.9, weight, density)
        assert found.dtype == paddle.float32
        assert_allclose(
            found.numpy(), np.histogram(array, 5, (0.2, 0.9), density, weights)[0], 1e-6
        )
    inside = gradient(tensor(array).histogram(5, 0.2, 0.9, weight), weight)
    assert_array_equal(inside.numpy(), (array >= 0.2) & (array <= 0.9))


@pytest.mark.parametrize("zeros", range(5))
def test_products_have_exact_derivatives_to_third_order_at_zeros(zeros):
    array = np.array([2.0, -3, 5, 7, 4])
    array[[1, 3, 0, 4][:zeros]] = 0

    def derivative(length, taken):
        if len(set(taken)) < len(taken) or max(taken) >= length:
            return 0
        return np.delete(array[:length], taken).prod()

    x = leaf(array)
    for y, lengths in [(x.prod(), [5]), (x.cumprod(0), range(1, 6))]:
        for i, j in itertools.product(range(5), repeat=2):
            for taken in ([], [i], [i, j]):
                y_taken = y
                for at in taken:
                    y_taken = gradient(y_taken, x)[at]
                wanted = [sum(derivative(n, [*taken, k]) for n in lengths) for k in range(5)]
                assert gradient(y_taken, x).tolist() == wanted


def test_float32_running_sums_stay_accurate():
    count = 3_000_000
    found = paddle.full([count], 0.1).cumsum().numpy()
    assert_allclose(found, np.arange(1, count + 1) * 0.1, 2e-7)


def test_scans_cast_first():
    assert tensor([1.5, 1.5]).cumsum(dtype="int32").tolist() == [1, 2]
    assert tensor([100, 100], "int8").cumprod(0, dtype="int64").tolist() == [100, 10_000]
    assert tensor([100, 100], "int8").prod(dtype="float64").dtype == paddle.float64


def test_only_the_last_update_of_a_row_gets_a_gradient():
    x, updates, index = leaf([1, 2, 3]), leaf([4, 5, 6]), tensor([1, 0, -2])
    result = x.scatter(index, updates)
    assert result.tolist() == [5, 6, 3]
    assert gradient(result, x).tolist() == [0, 0, 1]
    assert gradient(result, updates).tolist() == [0, 1, 1]
    assert gradient(x.scatter(index, updates, overwrite=False), updates).tolist() == [1, 1, 1]
    assert gradient(x.gather(index), x).tolist() == [1, 2, 0]


def test_equal_extremes_of_a_scatter_share_the_gradient():
    x, src = leaf([3, 0]), leaf([3, 1, 2, 2])
    result = x.scatter(0, tensor([0, 0, 1, 1]), src, reduce="amax")
    assert gradient(result, x).tolist() == [0.5, 0]
    assert gradient(result, src).tolist() == [0.5, 0, 0.5, 0.5]


def test_scatter_keeps_infinity_and_nan_in_their_place():
    x, index = paddle.ones([3]), tensor([0, 1, 0, 1, 2])
    src = tensor([INF, NAN, 2, 3, 4])
    assert_array_equal(x.scatter(0, index, src, reduce="multiply"), [INF, NAN, 4])
    assert_array_equal(x.scatter(0, index, src, reduce="amax"), [INF, NAN, 4])
    assert_array_equal(x.scatter(0, index, src, reduce="amin"), [1, NAN, 1])


def test_signatures_with_the_axis_second():
    x, index = tensor([[1, 2], [3, 4]]), tensor([[1]])
    assert x.index_select(1, index[0]).tolist() == [[2], [4]]
    assert paddle.index_select(input=x, dim=1, index=index[0]).tolist() == [[2], [4]]
    assert paddle.scatter(input=x, dim=0, index=index, value=9).tolist() == [[1, 2], [9, 4]]


def test_where_with_numbers():
    mask = tensor([True, False])
    assert paddle.where(mask, 1, 0).dtype == paddle.int64
    assert paddle.where(mask, paddle.ones([2], "float16"), 0.5).dtype == paddle.float32
    assert paddle.where(mask, leaf([1, 2]), 0.1).tolist() == [1, 0.1]
    assert [part.tolist() for part in paddle.where(mask)] == [[0]]


IN_PLACE = {
    "cumsum": lambda f, x: f(x, 1),
    "cumprod": lambda f, x: f(x),
    "masked_fill": lambda f, x: f(x, x > 2, 7),
    "scatter": lambda f, x: f(x, tensor([1]), -x),
    "scatter[dim]": lambda f, x: f(x, 1, tensor([[1, 1]]), x, reduce="multiply"),
    "where": lambda f, x: f(x > 2, x, -x),
}


@pytest.mark.parametrize("name", IN_PLACE)
def test_in_place_twins(name):
    call, name = IN_PLACE[name], name.partition("[")[0]
    source = leaf([[1, 2], [3, 4]])
    wanted, x = call(getattr(paddle, name), source), source.clone()
    assert call(getattr(paddle, f"{name}_"), x) is x
    assert x.tolist() == wanted.tolist()
    assert gradient(x, source).tolist() == gradient(wanted, source).tolist()
    base = source.detach().clone()
    call(getattr(paddle, f"{name}_"), base[:])
    assert base.flatten().tolist() == wanted.flatten().tolist()


def test_cumsum_in_place_keeps_an_integer_dtype():
    assert tensor([1, 2], "int32").cumsum_().dtype == paddle.int32
