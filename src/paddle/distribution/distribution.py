"""The base class."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import paddle
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.elementary import exp, log, log1p, sigmoid
from paddle._arguments import as_shape
from paddle.distribution._parameters import (
    operand,
    parameters,
    shown,
    unmixed,
)
from paddle.nn.functional import softmax


class Distribution:
    """A batch of distributions. A sample has the shape: requested + batch + event."""

    def __init__(self, batch_shape: Sequence[int] = (), event_shape: Sequence[int] = ()) -> None:
        self._batch_shape, self._event_shape = as_shape(batch_shape), as_shape(event_shape)

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return shown(self._batch_shape)

    @property
    def event_shape(self) -> tuple[int, ...]:
        return shown(self._event_shape)

    def _lacks(self, what: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} has no {what}")

    @property
    def mean(self) -> Tensor:
        raise self._lacks("mean")

    @property
    def variance(self) -> Tensor:
        raise self._lacks("variance")

    def sample(self, shape: Sequence[int] = []) -> Tensor:
        """Random values. By default those of `rsample`, without their gradient."""
        with paddle.no_grad():
            return self.rsample(shape)

    def rsample(self, shape: Sequence[int] = []) -> Tensor:
        """Random values that are differentiable in the parameters."""
        raise self._lacks("sampler of this kind")

    def entropy(self) -> Tensor:
        raise self._lacks("entropy")

    def kl_divergence(self, other: Any) -> Tensor:
        """KL(self || other)."""
        from paddle.distribution.kl import kl_divergence

        return kl_divergence(self, other)

    def prob(self, value: Tensor) -> Tensor:
        """The density, or the probability of a discrete value."""
        return exp(self.log_prob(value))

    def log_prob(self, value: Tensor) -> Tensor:
        raise self._lacks("log_prob")

    def probs(self, value: Tensor) -> Tensor:
        """An older name of `prob`."""
        return self.prob(value)

    def _extend_shape(self, sample_shape: Any) -> Shape:
        """The shape of a sample."""
        if not isinstance(sample_shape, Iterable):
            raise TypeError(
                f"{type(self).__name__}: shape must be a sequence, got {sample_shape!r}"
            )
        return as_shape(sample_shape) + self._batch_shape + self._event_shape

    # What subclasses written for Paddle may call.

    def _validate_args(self, *args: Any) -> bool:
        return unmixed(self, *args)

    def _to_tensor(self, *args: Any) -> tuple[Tensor, ...]:
        return tuple(parameters(*args, keep_float64=True))

    def _broadcast_all(self, *args: Any) -> tuple[Tensor, ...]:
        return tuple(parameters(*args))

    def _check_values_dtype_in_probs(self, param: Tensor, value: Tensor) -> Tensor:
        return operand(value, param, cast=True)

    def _probs_to_logits(self, probs: Tensor, is_binary: bool = False) -> Tensor:
        return log(probs) - log1p(-probs) if is_binary else log(probs)

    def _logits_to_probs(self, logits: Tensor, is_binary: bool = False) -> Tensor:
        return sigmoid(logits) if is_binary else softmax(logits)
