"""Ranks, searches, sums and products: ties, NaN, and the paths that only large tensors take."""

import numpy as np
import pytest

import paddle
from paths import program

NAN, INF = np.nan, np.inf
tensor = paddle.to_tensor


def same(got, want):
    np.testing.assert_array_equal(got.numpy(), want)


def gradient(function, values):
    x = tensor(values, "float64", stop_gradient=False)
    return paddle.grad(function(x).sum(), x)[0].tolist()


def with_ties_and_nan(*shape):
    rng = np.random.default_rng(0)
    x = rng.integers(-40, 40, shape).astype("float32")
    return np.where(rng.random(shape) < rng.random((*shape[:-1], 1)) * 0.3, np.float32(NAN), x)


@pytest.mark.parametrize("k", [1, 350, 690, 700])
def test_kthvalue_of_long_rows_follows_the_stable_sort(k):
    x = with_ties_and_nan(9, 700)
    values, indices = tensor(x.T.copy()).kthvalue(k, 0)
    same(values, np.sort(x)[:, k - 1])
    same(indices, x.argsort(kind="stable")[:, k - 1])


@pytest.mark.parametrize("q", [[0, 1], [0.9, 0.5, 0.1, 0.5], np.linspace(0, 1, 13).tolist()])
def test_quantiles_of_long_rows(q):
    x = np.random.default_rng(1).normal(size=(9, 700)) + with_ties_and_nan(9, 700)
    x[0], x[1] = np.arange(700)[::-1], x[1, x[1] == x[1]][0]
    np.testing.assert_allclose(tensor(x).nanquantile(q, 1), np.nanquantile(x, q, 1), 1e-12)
    np.testing.assert_allclose(tensor(x).quantile(q, 1), np.quantile(x, q, 1), 1e-12)


def test_quantiles_at_infinity_and_at_the_ends_of_the_range():
    same(tensor([-INF, 1, INF]).quantile([0, 0.25, 0.5, 0.75, 1]), [-INF, -INF, 1, INF, INF])
    assert tensor([-1.5e308, 1.5e308], "float64").median().item() == 0
    assert tensor([1.5e308, 1.5e308], "float64").median().item() == 1.5e308


def test_quantile_has_a_gradient_in_q():
    assert gradient(tensor([0.0, 10, 30], "float64").quantile, [0.2, 0.7]) == [20, 40]


def test_medians_with_nan():
    x = tensor([[1, NAN, 2, NAN], [NAN] * 4])
    values, indices = x.median(1, mode="min")
    same(values, [NAN, NAN])
    same(indices, [1, 0])
    same(x.nanmedian(1), [1.5, NAN])
    same(paddle.empty([2, 0]).median(1), [NAN, NAN])


def test_the_median_of_everything_shares_its_gradient_among_ties():
    assert gradient(paddle.median, [2, 2, 9, 2, 2]) == [0.25, 0.25, 0, 0.25, 0.25]
    assert gradient(lambda x: x.median(0), [2, 2, 9, 2, 2]) == [0, 0, 0, 1, 0]


def test_integer_nanmedian_is_exact_and_truncated():
    x = tensor([[2**62 + 1, 2**62 + 4], [-3, -2], [-1, 2], [-3, -1]])
    same(x.nanmedian(1), [2**62 + 2, -2, 0, -2])


def test_pytorch_spellings():
    x = tensor([[4.0, 1, 3, 2]])
    assert (paddle.median(input=x).item(), x.median().item()) == (2, 2.5)
    assert [part.item() for part in x.median(dim=1)] == [2, 3]
    for total in (x.sum(1, True, "float64"), paddle.sum(x, 1, True, dtype="float64")):
        assert (total.tolist(), total.dtype) == ([[10]], paddle.float64)
    same(paddle.isin(elements=x, test_elements=x[0, :1]), [[True, False, False, False]])
    same(paddle.bucketize(input=x, boundaries=tensor([2.5])), [[1, 0, 1, 0]])
    out = paddle.empty([0])
    assert paddle.amin(input=x, dim=1, out=out) is out and out.tolist() == [1]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("length", [1, 2, 37, 64])
def test_searchsorted_of_many_values(side, length):
    table, values = np.sort(with_ties_and_nan(3, length)), with_ties_and_nan(3, 12_000)
    values[:, :2] = -INF, INF
    want = [np.searchsorted(*pair, side) for pair in zip(table, values)]
    same(paddle.searchsorted(tensor(table), tensor(values), side=side), want)
    want = np.searchsorted(table[0], values, side)
    same(paddle.searchsorted(tensor(table[0]), tensor(values), side=side), want)
    same(paddle.isin(tensor(values), tensor(table)), np.isin(values, table))


def test_searchsorted_with_a_sorter_and_mixed_dtypes():
    table = tensor([2**24 + 1, 0, 2**24 - 1])
    same(
        paddle.searchsorted(table, tensor([0.5, 2.0**24]), False, True, sorter=table.argsort()),
        [1, 2],
    )


def test_histogramdd_with_given_edges():
    points = np.random.default_rng(0).integers(-1, 6, (3000, 2)).astype("float64")
    edges = [np.array([0.0, 1, 4]), np.array([0.0, 2, 3, 5])]
    got, returned = tensor(points).histogramdd(tuple(map(tensor, edges)), density=True)
    np.testing.assert_allclose(got, np.histogramdd(points, edges, density=True)[0])
    same(returned[1], edges[1])


def test_bincount_refuses_more_bins_than_memory_holds():
    with pytest.raises(MemoryError, match=r"^bincount: "):
        tensor([2**55]).bincount()


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int32", "int64"])
def test_large_integer_products_are_exact_and_wrap(dtype):
    rng = np.random.default_rng(0)
    x, y = (rng.integers(-(2**63), 2**63, shape) for shape in [(2, 17, 40), (40, 19)])
    x, y = (v % 8 == 0 if dtype == "bool" else v.astype(dtype) for v in (x, y))
    same(tensor(x) @ tensor(y), x @ y)
    same(tensor(x) @ tensor(y > 0, dtype), x @ (y > 0).astype(dtype))


def test_chains_take_the_cheap_order():
    """From the left, the first product alone would fill 4 TB."""
    column, row = paddle.ones([10**6, 1]), paddle.ones([1, 10**6])
    assert paddle.linalg.multi_dot([column, row, column]).min().item() == 10**6
    assert paddle.einsum("ia,aj,jb->ib", column, row, column).min().item() == 10**6


def test_einsum_ignores_the_case_of_labels():
    assert paddle.einsum("iI", tensor([[1.0, 2], [3, 4]])).item() == 5


def test_einsum_broadcasts_an_unknown_size_of_one():
    with program() as main:
        result = paddle.einsum("i,i", paddle.static.data("x", [-1]), paddle.arange(4.0))
    assert paddle.static.Executor().run(main, {"x": np.float32([2])}, [result]) == [12]


def test_tensordot_takes_tensors_as_axes():
    x, y = paddle.arange(6.0).reshape([2, 3]), paddle.arange(6.0).reshape([3, 2])
    for axes in (tensor(1), tensor([[1], [0]]), [tensor([1]), tensor([0])]):
        same(x.tensordot(y, axes), x.numpy() @ y.numpy())


def test_inner_takes_one_element_as_a_factor():
    same(tensor([2.0]).inner(tensor([[1.0, 3]])), [[2, 6]])


@pytest.mark.parametrize(
    ("options", "chances"),
    [
        ({}, [0, 5 / 6, 0, 1 / 6]),
        ({"mode": "non-truncated"}, [0, 5 / 8, 0, 3 / 8]),
        ({"threshold": paddle.full([4000], 0.4)}, [0, 1, 0, 0]),
        ({"threshold": paddle.ones([4000])}, [0, 1, 0, 0]),
        ({"topp_seed": paddle.arange(4000)}, [0, 5 / 6, 0, 1 / 6]),
    ],
)
def test_top_p_sampling_draws_from_the_nucleus(options, chances):
    paddle.seed(0)
    row = tensor([0.05, 0.5, 0.15, 0.3])
    scores, ids = row.tile([4000, 1]).top_p_sampling(paddle.full([4000], 0.6), **options)
    same(scores, row.numpy()[ids.numpy()])
    shares = np.bincount(ids.numpy()[:, 0], minlength=4) / 4000
    np.testing.assert_allclose(shares, chances, rtol=0.12)


def test_top_p_sampling_seeds_and_top():
    x, ps = paddle.linspace(0, 0.02, 100).tile([50, 1]), paddle.ones([50])
    first, again, other = (x.top_p_sampling(ps, seed=seed)[1].tolist() for seed in (0, 0, 1))
    assert first == again != other
    *_, scores, ids = x.top_p_sampling(ps, k=2, return_top=True)
    same(ids, [[99, 98]] * 50)
    same(scores, x.numpy()[:, :-3:-1])
    with pytest.raises(ValueError, match=r"^top_p_sampling: ps needs 50"):
        x.top_p_sampling(ps[1:])
