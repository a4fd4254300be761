"""Special functions."""

from __future__ import annotations

import math

from oarlock.core import errors
from oarlock.core.fusion import fused
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, maps, special
from paddle._operator import export, inplace, operator
from paddle.tensor.math._elementwise import unary

lgamma = unary("lgamma", special.lgamma, "The logarithm of the gamma function's magnitude.")
gammaln = unary("gammaln", special.lgamma, "The same as `lgamma`.")
digamma = unary("digamma", special.digamma, "The derivative of `lgamma`.")
erfinv = unary("erfinv", special.erfinv, "The inverse of `erf`; NaN outside [-1, 1].")
i0 = unary("i0", special.i0, "The modified Bessel function of the first kind, of order 0.")
i1 = unary("i1", special.i1, "The modified Bessel function of the first kind, of order 1.")
i0e = unary("i0e", special.i0e, "i0(x) * exp(-|x|), which does not overflow.")
i1e = unary("i1e", special.i1e, "i1(x) * exp(-|x|), which does not overflow.")
sinc = unary("sinc", special.sinc, "sin(pi x) / (pi x), and 1 at 0.")


@operator
def polygamma(x: Tensor, n: int, name: str | None = None) -> Tensor:
    """Derivative `n` of `digamma`."""
    if not isinstance(n, int):
        raise TypeError(f"n must be an int, got {type(n).__name__}")
    if n < 0:
        raise ValueError(f"n must not be negative, got {n}")
    return special.polygamma(maps.floating(x), n)


@fused
def _multigammaln(x: Tensor, p: int) -> Tensor:
    wide = maps.widened(x)
    total = sum((special.lgamma(wide - k / 2) for k in range(1, p)), special.lgamma(wide))
    return maps.cast(total + p * (p - 1) / 4 * math.log(math.pi), x.dtype)


@operator
def multigammaln(x: Tensor, p: int, name: str | None = None) -> Tensor:
    """The logarithm of the multivariate gamma function in `p` dimensions."""
    if not isinstance(p, int):
        raise TypeError(f"p must be an int, got {type(p).__name__}")
    if p < 1:
        raise errors.AssertedError(f"p must be at least 1, got {p}")
    return _multigammaln(maps.floating(x), p)


@operator
def gammainc(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The regularised lower incomplete gamma function with shape `x`, integrated up to `y`."""
    return special.incomplete_gamma(*map(maps.floating, maps.promote(x, y)), upper=False, order=0)


@operator
def gammaincc(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """1 - gammainc(x, y), accurate in the upper tail."""
    return special.incomplete_gamma(*map(maps.floating, maps.promote(x, y)), upper=True, order=0)


@fused
def _clipped_logit(x: Tensor, eps: float) -> Tensor:
    wide = maps.widened(x)
    clipped = arithmetic.where(wide < eps, eps, arithmetic.where(wide > 1 - eps, 1 - eps, wide))
    return maps.cast(special.logit(clipped), x.dtype)


@operator
def logit(x: Tensor, eps: float | None = None, name: str | None = None) -> Tensor:
    """log(x / (1 - x)), after `x` is limited to [eps, 1 - eps] unless `eps` is None or 0."""
    return _clipped_logit(maps.floating(x), float(eps)) if eps else special.logit(x)


lgamma_, gammaln_, digamma_, erfinv_ = map(inplace, (lgamma, gammaln, digamma, erfinv))
i0_, sinc_ = map(inplace, (i0, sinc))
gammainc_, gammaincc_ = map(inplace, (gammainc, gammaincc))
polygamma_ = inplace(polygamma)
multigammaln_ = inplace(multigammaln)
logit_ = inplace(logit)

export(globals())
