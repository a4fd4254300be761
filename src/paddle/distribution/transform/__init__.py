"""Differentiable maps of random values."""

from paddle.distribution.transform.arrays import (
    ReshapeTransform,
    SoftmaxTransform,
    StickBreakingTransform,
)
from paddle.distribution.transform.base import Transform
from paddle.distribution.transform.base import Type as Type
from paddle.distribution.transform.composite import (
    ChainTransform,
    IndependentTransform,
    StackTransform,
)
from paddle.distribution.transform.elementwise import (
    AbsTransform,
    AffineTransform,
    ExpTransform,
    PowerTransform,
    SigmoidTransform,
    TanhTransform,
)

__all__ = [
    "AbsTransform",
    "AffineTransform",
    "ChainTransform",
    "ExpTransform",
    "IndependentTransform",
    "PowerTransform",
    "ReshapeTransform",
    "SigmoidTransform",
    "SoftmaxTransform",
    "StackTransform",
    "StickBreakingTransform",
    "TanhTransform",
    "Transform",
]
