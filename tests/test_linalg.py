"""Linear algebra beyond the operator table: every path through a batch, and hard inputs."""

import numpy as np
import pytest
import scipy.linalg
import scipy.special

import paddle
from operators.matrices import hermitian, regular, shuffled
from operators.rows_factorisations import lu, reflections
from paddle import linalg, to_tensor

# One large matrix, a few large ones, a few small ones and many small ones.
paths = pytest.mark.parametrize("batch, side", [((), 40), ((2,), 33), ((2,), 3), ((30, 10), 4)])
dtypes = pytest.mark.parametrize("dtype", ["float32", "complex128"])


def draw(*shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng([seed, *shape]).uniform(-1, 1, (2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


def close(got, want, tolerance=None):
    got = np.asarray(got)
    tolerance = (tolerance or 1000 * np.finfo(got.dtype).eps) * np.abs(want).max()
    assert got.shape == np.shape(want)
    np.testing.assert_allclose(got, want, 0, tolerance)


def adjoint(x):
    return np.asarray(x).conj().mT


@paths
@dtypes
@pytest.mark.parametrize("extra", [(0, 0), (3, 0), (0, 3)])
def test_factors_multiply_to_the_matrix(batch, side, dtype, extra):
    a = draw(*batch, side + extra[0], side + extra[1], dtype=dtype)
    x = to_tensor(a)
    p, lower, upper = linalg.lu_unpack(*x.lu())
    close(p @ lower @ upper, a)
    assert np.array_equal(x.lu()[1], lu(a.copy())[1])
    for mode in ("reduced", "complete"):
        for got, want in zip(x.qr(mode), np.linalg.qr(a, mode)):
            close(got, want)
    close(x.qr("r"), np.linalg.qr(a, "r"))
    u, s, vh = map(np.asarray, linalg.svd(x))
    close(u * s[..., None, :] @ vh, a)
    close(linalg.svdvals(x), s)


@paths
@dtypes
def test_eigenvectors(batch, side, dtype):
    a = draw(*batch, side, side, dtype=dtype)
    values, vectors = map(np.asarray, to_tensor(a).eig())
    close(a @ vectors, vectors * values[..., None, :])
    close(np.linalg.norm(vectors, axis=-2), np.ones(values.shape))
    close(np.sort(abs(to_tensor(a).eigvals().numpy())), np.sort(abs(values)))
    for letter, half in (("L", np.tril), ("U", np.triu)):
        x = to_tensor(np.where(half(np.ones(a.shape)), hermitian(a), np.nan))
        values, vectors = map(np.asarray, linalg.eigh(x, letter))
        close(vectors * values[..., None, :] @ adjoint(vectors), hermitian(a))
        close(x.eigvalsh(letter), values)


@dtypes
@pytest.mark.parametrize("seed", range(5))
def test_signs_and_order_are_those_of_lapack_in_the_same_precision(dtype, seed):
    a = draw(5, 5, dtype=dtype, seed=seed)
    x = to_tensor(a)
    close(linalg.eig(x)[1], scipy.linalg.eig(a)[1])
    close(linalg.eigvals(x), scipy.linalg.eigvals(a.T))
    close(linalg.eigh(x)[1], scipy.linalg.eigh(a, driver="evd")[1])
    close(linalg.svd(x)[0], scipy.linalg.svd(a)[0])


@paths
@dtypes
@pytest.mark.parametrize("leading", [(), (3, 1, 1)])
def test_solvers(batch, side, dtype, leading):
    a = regular(draw(*batch, side, side, dtype=dtype)).astype(dtype)
    b = draw(*leading, side, 2, dtype=dtype)
    x, y, solution = to_tensor(a), to_tensor(b), np.linalg.inv(a) @ b
    close(x.inverse(), np.linalg.inv(a))
    close(x.solve(y), solution)
    close(linalg.lu_solve(y, *x.lu()), solution)
    for upper, half in ((True, np.triu), (False, np.tril)):
        for sides in (y, to_tensor(b.mT.copy()).mT):
            close(linalg.triangular_solve(x, sides, upper), np.linalg.inv(half(a)) @ b)
            close(linalg.triangular_solve(x, sides, upper, True), np.linalg.inv(half(a).mT) @ b)
        factor = to_tensor(hermitian(a)).cholesky(upper)
        close(to_tensor(half(a)).inverse(), np.linalg.inv(half(a)))
        close(factor, np.linalg.cholesky(hermitian(a), upper=upper))
        close(y.cholesky_solve(factor, upper), np.linalg.inv(hermitian(a)) @ b)


@paths
@pytest.mark.parametrize("driver", ["gels", "gelsy", "gelsd", "gelss"])
def test_least_squares_without_full_rank(batch, side, driver):
    a, b = draw(*batch, side + 2, side), draw(*batch, side + 2, 2)
    a[..., -1] = 0
    solution, residuals, rank, _ = to_tensor(a).lstsq(to_tensor(b), driver=driver)
    close(solution, np.linalg.pinv(a) @ b, 1e-10)
    if driver != "gels":
        assert residuals.shape == [0] and (rank.numpy() == side - 1).all()


@paths
def test_singular_matrices(batch, side):
    a = regular(draw(*batch, side, side))
    a[..., 1] = 0
    x = to_tensor(a)
    assert (x.lu(get_infos=True)[2].numpy() == 2).all()
    assert (linalg.matrix_rank(x).numpy() == side - 1).all()
    sign, log = x.slogdet().numpy()
    assert np.all(sign == 0) and np.all(log == -np.inf)
    with pytest.raises(ValueError, match="singular"):
        x.inverse()
    with pytest.raises(ValueError, match="positive definite"):
        x.cholesky()


@dtypes
@pytest.mark.parametrize("shape", [(4, 4), (4, 2), (2, 3), (1, 1)])
def test_qr_of_very_many_tiny_matrices_is_that_of_lapack(shape, dtype):
    x = draw(3, 4000, *shape, dtype=dtype)
    x[0, 0], x[0, 1], x[0, 2, :, 0] = 0, np.triu(x[0, 1]), 0
    for mode, scale in (("reduced", 1e30), ("complete", 1e-30)):
        (q, r), want = linalg.qr(to_tensor(x * scale), mode), np.linalg.qr(x, mode)
        np.testing.assert_allclose(q.numpy(), want[0], atol=2e-3)
        np.testing.assert_allclose(r.numpy() / scale, want[1], atol=2e-3)
    np.testing.assert_array_equal(linalg.qr(to_tensor(x), "r"), linalg.qr(to_tensor(x))[1])


def test_a_batch_that_is_eliminated_in_blocks():
    x = draw(3, 4000, 4, 4)
    np.testing.assert_allclose(linalg.inv(to_tensor(x)).numpy(), np.linalg.inv(x), 1e-6)
    p, lower, upper = linalg.lu_unpack(*linalg.lu(to_tensor(x)))
    np.testing.assert_allclose((p @ lower @ upper).numpy(), x, atol=1e-12)


def test_pinv_of_a_large_single_precision_matrix_with_repeated_columns():
    a = np.tile(draw(60, 20, dtype="float32"), 2)
    close(to_tensor(a).pinv(), np.linalg.pinv(a.astype("float64"), 1e-10))


def test_lu_unpack_leaves_out_what_is_not_asked_for():
    factors, pivots = to_tensor(shuffled(draw(3, 3))).lu()
    assert [t.shape for t in factors.lu_unpack(pivots, False)] == [[3, 3], [0], [0]]
    assert [t.shape for t in factors.lu_unpack(pivots, True, False)] == [[0], [3, 3], [3, 3]]


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("rank", [0, 1, 2, 3, 4])
def test_derivatives_of_det_at_every_rank(rank, dtype):
    a = draw(4, 4, dtype=dtype)
    a[rank:] = a[0] * (rank > 0)
    x, step = to_tensor(a, stop_gradient=False), draw(4, 4, dtype=dtype, seed=1)
    # det(a + t * step) is a polynomial in t, which five values determine.
    roots = np.exp(2j * np.pi * np.arange(5) / 5)
    terms = np.fft.fft([np.linalg.det(a + t * step) for t in roots]).real / 5
    value = linalg.det(x).real()
    for order, factorial in enumerate([1, 2, 6][: 3 if rank == 4 else 2], 1):
        (gradient,) = paddle.grad(value, x, create_graph=True)
        value = (gradient.conj() * to_tensor(step)).real().sum()
        assert float(value) == pytest.approx(terms[order] * factorial, abs=1e-12)


def test_det_is_exact_for_small_integers_and_survives_partial_overflow():
    assert float(linalg.det(to_tensor([[4.0, 1], [2, 3]], "float64"))) == 10
    spread = to_tensor(np.diag([1e200, 1e200, -1e-200, 1e-200]))
    assert float(linalg.det(spread)) == pytest.approx(-1)


def test_gradient_of_a_complete_qr_that_needs_no_reflections():
    x = to_tensor(np.eye(4, 2), stop_gradient=False)
    rest, weights = x.qr("complete")[0][:, 2:], to_tensor(draw(4, 4))
    (got,) = paddle.grad((rest @ rest.T * weights).sum(), x)
    close(got, paddle.grad(-(x @ x.pinv() * weights).sum(), x)[0].numpy())


@dtypes
def test_reflections_in_several_blocks(dtype):
    (a, tau), _ = scipy.linalg.qr(draw(150, 140, dtype=dtype), mode="raw")
    q, b = reflections(a, tau), draw(150, 3, dtype=dtype)
    x, scales, y = map(to_tensor, (a, tau, b))
    close(x.householder_product(scales), q[:, :140])
    close(x.ormqr(scales, y), q @ b)
    close(x.ormqr(scales, y, transpose=True), adjoint(q[:, :140]) @ b)


def test_matrix_exp_scales_each_matrix_by_itself():
    a = draw(3, 3)
    a = (a - a.T) * np.array([0, 1e-3, 1, 300])[:, None, None]
    close(linalg.matrix_exp(to_tensor(a)), scipy.linalg.expm(a), 1e-12)


def test_integer_powers_are_exact():
    fibonacci = to_tensor([[1, 1], [1, 0]]).matrix_power(90)
    assert int(fibonacci[0, 1]) == 2880067194370816120


@dtypes
@pytest.mark.parametrize("shape", [(30, 12), (2, 9, 20)])
def test_low_rank_methods_recover_a_low_rank_matrix(shape, dtype):
    paddle.seed(0)
    *batch, height, width = shape
    a = draw(*batch, height, 3, dtype=dtype) @ draw(*batch, 3, width, dtype=dtype)
    a, mean = a - a.mean(-2, keepdims=True), draw(*batch, 1, width, dtype=dtype)
    x = to_tensor(a + mean)
    for count, results in [
        (6, x.pca_lowrank()),
        (3, linalg.pca_lowrank(to_tensor(a), 3, center=False)),
        (4, x.svd_lowrank(4, 1, to_tensor(mean))),
        (6, linalg.svd_lowrank(to_tensor(a))),
    ]:
        u, s, v = map(np.asarray, results)
        close(u * s[..., None, :] @ adjoint(v), a)
        close(s, np.linalg.svdvals(a)[..., :count])


@pytest.mark.parametrize("function", [linalg.svd_lowrank, linalg.pca_lowrank])
def test_low_rank_gradients_and_errors(function):
    paddle.seed(0)
    a = draw(7, 4)
    x = to_tensor(a - a.mean(0), stop_gradient=False)
    close(paddle.grad((function(x)[1] ** 2).sum(), x)[0], 2 * x.numpy())
    for wrong in ({"q": 5}, {"q": -1}, {"q": 1.5}, {"niter": -1}):
        with pytest.raises(ValueError, match=function.__name__):
            function(x, **wrong)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("mode", ["use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"])
@pytest.mark.parametrize("clusters", [2, 100])
def test_cdist_of_close_and_equal_rows(dtype, mode, clusters):
    centres = draw(clusters, 40)[np.arange(100) % clusters] * 100
    a = (centres + draw(100, 40, seed=1) * 1e-2).astype(dtype)
    b = np.concatenate([a[:50], a[50:] + 1e-3])
    x = to_tensor(a, stop_gradient=False)
    got = x.cdist(to_tensor(b), compute_mode=mode)
    differences = a[:, None].astype("float64") - b
    want = np.linalg.norm(differences, axis=-1, keepdims=True)
    np.testing.assert_allclose(got.numpy(), want[..., 0], 50 * np.finfo(dtype).eps)
    close(paddle.grad(got.sum(), x)[0], (differences / np.where(want, want, 1)).sum(1))


def test_cdist_keeps_nan_and_infinity_to_their_rows():
    a = draw(5, 40)
    b = np.concatenate([a, np.full((1, 40), np.nan), np.full((1, 40), np.inf)])
    want = np.linalg.norm(a[:, None] - b, axis=-1)
    np.testing.assert_allclose(paddle.cdist(to_tensor(a), to_tensor(b)).numpy(), want)


def test_correlations_stay_within_one():
    a = draw(1, 50, dtype="float32") * draw(30, 1, dtype="float32")
    x = to_tensor(a)
    assert float(x.corrcoef().abs().max()) == 1
    close(x.cov(), np.cov(a))
    close(x[0].corrcoef(), 1)


@pytest.mark.parametrize("act", ["identity", "relu", "gelu"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_float8_product(act, dtype):
    x, y = (to_tensor(draw(*shape)).astype("float8_e4m3fn") for shape in ((2, 4, 5), (3, 5)))
    bias = to_tensor([0.5, -1, 0], dtype)
    got = linalg.fp8_fp8_half_gemm_fused(x, y, False, True, bias, 0.5, dtype, act)
    a, b, c = (t.astype("float64").numpy() for t in (x, y, bias))
    z = a @ b.T * 0.5 + c
    assert got.dtype == bias.dtype
    gate = {"identity": 1, "relu": z > 0, "gelu": scipy.special.ndtr(z)}[act]
    close(got.astype("float64"), z * gate, 1e-2)
    for wrong in ({"output_dtype": "float32"}, {"act": "tanh"}, {"bias": paddle.ones([2])}):
        with pytest.raises(ValueError, match="fp8_fp8_half_gemm_fused"):
            linalg.fp8_fp8_half_gemm_fused(x, y, transpose_y=True, **wrong)


def test_other_names():
    a = regular(draw(3, 3))
    x = to_tensor(a)
    close(x.cond(), np.linalg.cond(a))
    close(x.cholesky_inverse(), np.linalg.inv(a @ a.T))
    close(linalg.diagonal(x), a.diagonal())
    close(linalg.matrix_transpose(x), a.T)
    close(linalg.multi_dot([x, x, x]), a @ a @ a)
    close(linalg.vecdot(x, x), (a * a).sum(1))
    close(linalg.norm(A=x, ord=1), abs(a).sum())
    assert not any(hasattr(paddle, name) for name in ("det", "qr", "multi_dot", "cov"))
