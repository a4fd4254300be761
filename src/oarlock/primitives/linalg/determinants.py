"""Determinants. Their first two derivatives are primitives, which hold at singular matrices too."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import imag, make_complex
from oarlock.primitives.linalg.batches import on_finite
from oarlock.primitives.linalg.elimination import order_of
from oarlock.primitives.linalg.gauss import eliminate, substitute
from oarlock.primitives.linalg.matrices import Type, as_factor, or_zeros, real_type, square_type
from oarlock.primitives.linalg.singular import svd_arrays
from oarlock.primitives.linalg.systems import inverse_rule
from oarlock.primitives.maps import conj
from oarlock.primitives.products import adjoint, matmul
from oarlock.primitives.reductions import reduce_sum
from oarlock.primitives.views import matrix_transpose


def _number_type(x: Any) -> Type:
    return square_type(x)[0][:-2], x.dtype


def _factors(x: np.ndarray) -> np.ndarray:
    """Numbers in double precision whose product is the determinant."""
    factors, pivots = eliminate(x)
    diagonal = np.linalg.diagonal(factors).astype(np.result_type(x, np.float64))
    return np.where(pivots == np.arange(x.shape[-1]), diagonal, -diagonal)


def _sign_and_log(factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.sign(factors).prod(-1) + 0, np.log(abs(factors)).sum(-1)


def _det(x: np.ndarray) -> np.ndarray:
    factors = _factors(x)
    product = factors.prod(-1)
    if (in_range := np.isfinite(product) & (product != 0)).all():
        return product
    sign, log = _sign_and_log(factors)  # only a partial product may have left the range
    return np.where(in_range, product, sign * np.exp(log))


def _invert(x: np.ndarray) -> np.ndarray:
    """The inverse, which for a singular matrix is not finite."""
    factors, pivots = eliminate(x)
    result = substitute(factors, np.eye(x.shape[-1], dtype=x.dtype), False, True)
    result = substitute(factors, result, True, False)
    order = order_of(pivots + 1, x.shape[-1], undo=True)
    return np.take_along_axis(result, order[..., None, :], -1)


def _products_without(values: np.ndarray, count: int) -> np.ndarray:
    """The product of each vector of singular values without one of them, or without two."""

    def others(terms: np.ndarray) -> np.ndarray:
        rest = terms.sum(-1, keepdims=True) - terms
        return rest if count == 1 else rest[..., None] - terms[..., None, :]

    zero = values == 0
    logs = np.log(np.where(zero, 1, values), dtype=np.float64)
    return np.where(others(zero.astype(np.int64)) > 0, 0, np.exp(others(logs)))


def _diagonalised(x: np.ndarray) -> tuple[np.ndarray, ...]:
    """The SVD, and the determinant of its two bases."""
    u, s, vh = svd_arrays(x)
    return u, s, vh, np.sign(on_finite(_det, u @ vh))[..., None, None]


def _cofactors(x: np.ndarray) -> np.ndarray:
    determinant = np.asarray(_det(x))
    result = determinant[..., None, None] * _invert(x).mT
    singular = (determinant == 0) | ~np.isfinite(result).all((-2, -1))
    if singular.any():
        u, s, vh, sign = _diagonalised(x[singular])
        result[singular] = sign * ((u * _products_without(s, 1)[..., None, :]) @ vh).conj()
    return result


def _slope_kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    u, s, vh, sign = _diagonalised(x)
    identity = np.eye(x.shape[-1], dtype=bool)
    step, weights = u.conj().mT @ y @ vh.conj().mT, np.where(identity, 0, _products_without(s, 2))
    slope = np.where(identity, weights @ np.linalg.diagonal(step)[..., None], -weights * step.mT)
    return sign * (u.conj() @ slope @ vh.conj())


def _trace_of_product(x: Tensor, y: Tensor) -> Tensor:
    return reduce_sum(x * matrix_transpose(y), (x.ndim - 2, x.ndim - 1), True)


def _third_derivative(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    x, y = conj(x), conj(y)
    inverse = _inverse(x)
    a, b = matmul(inverse, y), matmul(inverse, g)
    trace_a, trace_b = _trace_of_product(inverse, y), _trace_of_product(inverse, g)
    mixed = matmul(a, b) + matmul(b, a) - a * trace_b - b * trace_a
    total = matmul(mixed, inverse) + inverse * (trace_a * trace_b - _trace_of_product(a, b))
    return matrix_transpose(total) * as_factor(det(x))


def _second_derivative(g: Tensor, x: Tensor) -> Tensor:
    return _cofactor_slope(conj(x), g)


_inverse = Primitive(
    "inverse_or_nan", lambda x: on_finite(_invert, x), square_type, grads=[inverse_rule]
)
_cofactor_slope = Primitive(
    "cofactor_slope", _slope_kernel, square_type, grads=[_third_derivative, _second_derivative]
)
_cofactor = Primitive(
    "cofactor", lambda x: on_finite(_cofactors, x), square_type, grads=[_second_derivative]
)
det = Primitive(
    "det",
    lambda x: on_finite(_det, x),
    _number_type,
    grads=[lambda g, x: as_factor(g) * conj(_cofactor(x))],
)


def _slogdet_rule(g: Any, x: Tensor, out: Any) -> list[Tensor]:
    g_sign, factor = or_zeros(g, out)
    if x.dtype.is_complex:
        factor = make_complex(factor, imag(g_sign * conj(out[0])))
    return [as_factor(factor) * adjoint(_inverse(x))]


slogdet = Primitive(
    "slogdet",
    lambda x: on_finite(lambda finite: _sign_and_log(_factors(finite)), x),
    lambda x: [_number_type(x), (x.shape[:-2], real_type(x))],
    vjp=_slogdet_rule,
)
"""The determinant's sign, and the logarithm of its size."""
