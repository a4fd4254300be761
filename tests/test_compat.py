"""The functions of `paddle.compat`."""

import numpy as np
import pytest

import paddle
from paddle import compat
from paths import program

X = [[3.0, 1.0, 3.0, 2.0], [0.0, 5.0, 4.0, 0.0]]


def listed(results):
    return [result.tolist() for result in results]


def test_sort_gives_values_and_indices():
    result = compat.sort(paddle.to_tensor(X), dim=1, descending=True)
    assert result.values.tolist() == [[3, 3, 2, 1], [5, 4, 0, 0]]
    assert result.indices.tolist() == [[0, 2, 3, 1], [1, 2, 0, 3]]
    out = paddle.empty([0]), paddle.empty([0], "int64")
    compat.sort(paddle.to_tensor([2.0, 1.0]), out=out)
    assert listed(out) == [[1, 2], [1, 0]]
    assert listed(compat.sort(paddle.to_tensor(7))) == [7, 0]


def test_the_three_forms_of_max_and_min():
    x, two = paddle.to_tensor(X, stop_gradient=False), paddle.to_tensor(2.0)
    assert (compat.max(x).item(), compat.min(x).item()) == (5, 0)
    assert compat.max(x, two).tolist() == np.maximum(X, 2).tolist()
    assert compat.min(x, other=two).tolist() == np.minimum(X, 2).tolist()
    assert listed(compat.min(x, -1, True)) == [[[1], [0]], [[1], [0]]]
    assert listed(compat.min(two, 0)) == [2, 0]
    result = compat.max(x, dim=1)
    result.values.sum().backward()
    assert result.indices.tolist() == [0, 1]
    assert x.grad.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0]]
    out = paddle.empty([0])
    assert compat.min(x, out=out) is out and out.item() == 0


@pytest.mark.parametrize(
    ("args", "kwargs"),
    [
        ((), {"dim": None}),
        ((), {"axis": 0}),
        ((), {"keepdim": True}),
        ((1.0,), {}),
        ((0,), {"dim": 0}),
        ((0, True, True), {}),
        ((paddle.ones([1]), True), {}),
    ],
)
def test_max_refuses_other_forms(args, kwargs):
    with pytest.raises(TypeError, match=r"^max: takes"):
        compat.max(paddle.to_tensor(X), *args, **kwargs)


def test_medians_are_the_lower_ones():
    assert compat.median(paddle.to_tensor(X)).item() == 2
    assert listed(compat.median(paddle.to_tensor(X), 1)) == [[2, 0], [3, 3]]
    result = compat.nanmedian(paddle.to_tensor([np.nan, 4, 1]), dim=0, keepdim=True)
    assert (result.values.tolist(), result.indices.tolist()) == ([1], [2])


def test_unique():
    result = compat.unique(paddle.to_tensor([4, 1, 4]), True, True, True)
    assert listed(result) == [[1, 4], [1, 0, 1], [1, 2]]


def test_split_takes_the_length_of_a_part():
    x = paddle.arange(5)
    assert listed(compat.split(x, 2)) == [[0, 1], [2, 3], [4]]
    assert listed(compat.split(x, 9)) == [x.tolist()]
    assert listed(compat.split(x, [1, 0, 4], dim=-1)) == [[0], [], [1, 2, 3, 4]]
    for lengths, error in [([2, -1], ValueError), ([2, 2], ValueError), (0, AssertionError)]:
        with pytest.raises(error, match=r"^split: "):
            compat.split(x, lengths)


def test_slogdet():
    result = compat.slogdet(paddle.to_tensor([[0, 2j], [3, 0]]))
    assert result.sign.item() == pytest.approx(-1j)
    assert result.logabsdet.dtype == paddle.float32
    assert result.logabsdet.item() == pytest.approx(np.log(6))


def test_equal_ignores_dtypes_but_not_shapes():
    x = paddle.arange(3)
    assert compat.equal(x, x.astype("float32")) is True
    assert compat.equal(x, x[None]) is compat.equal(x, x + 1) is False


def test_seed_returns_what_repeats_the_numbers():
    chosen = compat.seed()
    first = paddle.rand([4]).tolist()
    paddle.seed(chosen)
    assert paddle.rand([4]).tolist() == first
    assert compat.seed() != chosen


def test_in_a_program():
    with program() as main:
        x = paddle.static.data("x", [-1, 4])
        fetched = [*compat.max(x, 0), compat.sort(x).values, compat.split(x, 3, 1)[1]]
    results = paddle.static.Executor().run(main, {"x": np.float32(X)}, fetched)
    assert listed(results) == [[3, 5, 4, 2], [0, 1, 1, 0], np.sort(X).tolist(), [[2], [0]]]
