"""The exponential of a matrix."""

from __future__ import annotations

import math

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import absolute, where
from oarlock.primitives.creation import zeros_like
from oarlock.primitives.linalg.batches import on_finite
from oarlock.primitives.linalg.matrices import columns, rows, square_type
from oarlock.primitives.linalg.systems import solve_arrays
from oarlock.primitives.maps import cast
from oarlock.primitives.products import adjoint
from oarlock.primitives.reductions import reduce_sum
from oarlock.primitives.views import concat, stop_gradient

# By bits of precision: the degree of Padé's approximant, and a 1-norm up to which it is exact.
_APPROXIMANTS = {32: (7, 3.9), 64: (13, 5.3)}


def _pade(x: np.ndarray, degree: int) -> np.ndarray:
    weights = [math.comb(degree, k) / math.perm(2 * degree, k) for k in range(degree + 1)]
    identity, square = np.eye(x.shape[-1], dtype=x.dtype), x @ x
    even, odd, power = identity, identity * weights[1], square
    for k in range(2, degree, 2):
        power = power @ square if k > 2 else power
        even, odd = even + power * weights[k], odd + power * weights[k + 1]
    odd = x @ odd
    return solve_arrays(even - odd, even + odd)


def _scale_and_square(x: np.ndarray) -> np.ndarray:
    degree, reach = _APPROXIMANTS[np.finfo(x.dtype).bits]
    stack = x.reshape(math.prod(x.shape[:-2]), *x.shape[-2:])
    norms = (abs(stack) / reach).sum(-2, dtype=np.float64).max(-1, initial=1)
    halvings = np.ceil(np.log2(np.nan_to_num(norms))).astype(int)
    result = _pade(stack * (0.5**halvings).astype(x.dtype)[:, None, None], degree)
    for step in range(halvings.max(initial=0)):
        unfinished = result[halvings > step]
        result[halvings > step] = unfinished @ unfinished
    return result.reshape(x.shape)


def _rule(g: Tensor, x: Tensor) -> Tensor:
    """A corner of the exponential of [[x, g], [0, x]] is the derivative along g."""
    last, side, x = x.ndim - 1, x._shape[-1], adjoint(x)
    size = reduce_sum(absolute(stop_gradient(g)), (last - 1, last), True)
    size = cast(where(size == 0, 1, size), g.dtype)  # a large g would cost squarings, and digits
    block = concat([concat([x, g / size], last), concat([zeros_like(x), x], last)], last - 1)
    return columns(rows(matrix_exp(block), None, side), side, None) * size


matrix_exp = Primitive(
    "matrix_exp", lambda x: on_finite(_scale_and_square, x), square_type, grads=[_rule]
)
