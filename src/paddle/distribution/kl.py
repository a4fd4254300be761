"""The Kullback-Leibler divergence, chosen by the classes of both distributions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import where
from paddle.distribution import dirichlet
from paddle.distribution.bernoulli import Bernoulli
from paddle.distribution.beta import Beta
from paddle.distribution.binomial import Binomial
from paddle.distribution.categorical import Categorical
from paddle.distribution.cauchy import Cauchy
from paddle.distribution.continuous_bernoulli import ContinuousBernoulli
from paddle.distribution.dirichlet import Dirichlet
from paddle.distribution.distribution import Distribution
from paddle.distribution.exponential import Exponential
from paddle.distribution.exponential_family import ExponentialFamily
from paddle.distribution.gamma import Gamma
from paddle.distribution.geometric import Geometric
from paddle.distribution.laplace import Laplace
from paddle.distribution.lognormal import LogNormal
from paddle.distribution.multivariate_normal import MultivariateNormal
from paddle.distribution.normal import Normal
from paddle.distribution.poisson import Poisson
from paddle.distribution.uniform import Uniform

Divergence = Callable[[Any, Any], Tensor]

# The classes that have the divergence from another of their kind as a method.
_WITH_METHOD = (
    Bernoulli,
    Binomial,
    Categorical,
    Cauchy,
    ContinuousBernoulli,
    Exponential,
    Gamma,
    Geometric,
    Laplace,
    LogNormal,
    MultivariateNormal,
    Normal,
    Poisson,
)
_REGISTER_TABLE: dict[tuple[type, type], Divergence] = {
    (kind, kind): lambda p, q: p.kl_divergence(q) for kind in _WITH_METHOD
}


def register_kl(cls_p: type, cls_q: type) -> Callable[[Divergence], Divergence]:
    """A decorator for the function that gives KL(p || q) for these classes and their subclasses."""
    for kind in (cls_p, cls_q):
        if not (isinstance(kind, type) and issubclass(kind, Distribution)):
            raise TypeError(f"register_kl: needs subclasses of Distribution, got {kind!r}")

    def register(function: Divergence) -> Divergence:
        _REGISTER_TABLE[cls_p, cls_q] = function
        return function

    return register


def _dispatch(cls_p: type, cls_q: type) -> Divergence:
    """The function for the nearest base class of `cls_p`, and then of `cls_q`."""
    for first in cls_p.__mro__:
        for second in cls_q.__mro__:
            if (first, second) in _REGISTER_TABLE:
                return _REGISTER_TABLE[first, second]
    raise _unknown(cls_p, cls_q)


def _unknown(cls_p: type, cls_q: type) -> NotImplementedError:
    return NotImplementedError(
        f"kl_divergence: none is registered for {cls_p.__name__} and {cls_q.__name__}"
    )


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """KL(p || q), the mean of log p(x) - log q(x) under p."""
    return _dispatch(type(p), type(q))(p, q)


@register_kl(Dirichlet, Dirichlet)
def _kl_dirichlet_dirichlet(p: Dirichlet, q: Dirichlet) -> Tensor:
    return dirichlet.divergence(p.concentration, q.concentration)


@register_kl(Beta, Beta)
def _kl_beta_beta(p: Beta, q: Beta) -> Tensor:
    return _kl_dirichlet_dirichlet(p._dirichlet, q._dirichlet)


@register_kl(Uniform, Uniform)
def _kl_uniform_uniform(p: Uniform, q: Uniform) -> Tensor:
    return where((q.low > p.low) | (q.high < p.high), math.inf, q.entropy() - p.entropy())


@register_kl(ExponentialFamily, ExponentialFamily)
def _kl_expfamily_expfamily(p: ExponentialFamily, q: ExponentialFamily) -> Tensor:
    if type(p) is not type(q):
        raise _unknown(type(p), type(q))
    return q._log_normalizer(*q._natural_parameters) - p._tangent(q._natural_parameters)
