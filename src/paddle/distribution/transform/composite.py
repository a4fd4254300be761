"""Transforms that are made of others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import paddle
from oarlock.core import sizes
from oarlock.core.tensor import Tensor
from oarlock.primitives.creation import constant
from paddle.distribution import variable
from paddle.distribution._parameters import (
    check_kind,
)
from paddle.distribution.transform.base import Transform, summed_log_det


def _checked(owner: Transform, transforms: Any) -> Sequence[Transform]:
    for transform in check_kind(owner, "transforms", transforms, Sequence):
        check_kind(owner, "each of transforms", transform, Transform)
    return transforms


def _chain_end(steps: Iterable[tuple[variable.Variable, variable.Variable]]) -> variable.Variable:
    """The space where steps from one space to another end, with the axes that all of them need."""
    end: variable.Variable = variable.real
    rank = 0
    for start, end in steps:
        rank = max(rank - start.event_rank, 0) + end.event_rank
    return variable.Independent(end, rank - end.event_rank)


class ChainTransform(Transform):
    """Each of `transforms` in turn."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        super().__init__()
        self.transforms = _checked(self, transforms)
        self._domain = _chain_end((t._codomain, t._domain) for t in reversed(transforms))
        self._codomain = _chain_end((t._domain, t._codomain) for t in transforms)

    def _is_injective(self) -> bool:  # type: ignore[override]
        return all(transform._is_injective() for transform in self.transforms)

    def _forward(self, x: Tensor) -> Tensor:
        for transform in self.transforms:
            x = transform.forward(x)
        return x

    def _inverse(self, y: Tensor) -> Tensor:
        for transform in reversed(self.transforms):
            y = transform.inverse(y)
        return y

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        rank, total = self._domain.event_rank, constant(0, x.dtype)
        for transform in self.transforms:
            total = total + summed_log_det(transform, x, rank)
            x = transform.forward(x)
            rank += transform._codomain.event_rank - transform._domain.event_rank
        return total

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        for transform in self.transforms:
            shape = transform.forward_shape(shape)
        return shape

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        for transform in reversed(self.transforms):
            shape = transform.inverse_shape(shape)
        return shape


class IndependentTransform(Transform):
    """`base`, with log-determinants summed over `reinterpreted_batch_rank` more axes."""

    def __init__(self, base: Transform, reinterpreted_batch_rank: int) -> None:
        super().__init__()
        self._base = check_kind(self, "base", base, Transform)
        if reinterpreted_batch_rank <= 0:
            raise ValueError(
                "IndependentTransform: reinterpreted_batch_rank must be positive, "
                f"got {reinterpreted_batch_rank}"
            )
        self._reinterpreted_batch_rank = reinterpreted_batch_rank
        self._domain = variable.Independent(base._domain, reinterpreted_batch_rank)
        self._codomain = variable.Independent(base._codomain, reinterpreted_batch_rank)

    def _is_injective(self) -> bool:  # type: ignore[override]
        return self._base._is_injective()

    def _forward(self, x: Tensor) -> Tensor:
        return self._base.forward(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._base.inverse(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return summed_log_det(self._base, x, self._domain.event_rank)

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._base.forward_shape(shape)

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._base.inverse_shape(shape)


class StackTransform(Transform):
    """One transform for each slice along `axis`."""

    def __init__(self, transforms: Sequence[Transform], axis: int = 0) -> None:
        super().__init__()
        if not _checked(self, transforms):
            raise TypeError("StackTransform: transforms must not be empty")
        self._transforms, self._axis = transforms, check_kind(self, "axis", axis, int)
        self._domain = variable.Stack([t._domain for t in transforms], axis)
        self._codomain = variable.Stack([t._codomain for t in transforms], axis)

    def _is_injective(self) -> bool:  # type: ignore[override]
        return all(transform._is_injective() for transform in self._transforms)

    @property
    def transforms(self) -> Sequence[Transform]:
        return self._transforms

    @property
    def axis(self) -> int:
        return self._axis

    def _check_size(self, v: Tensor) -> None:
        count = len(self._transforms)
        if not -v.ndim <= self._axis < v.ndim or sizes.differ(v._shape[self._axis], count):
            raise ValueError(
                f"StackTransform: axis {self._axis} must have size {count}, got shape {v.shape}"
            )

    def _slices(self, v: Tensor) -> Iterable[tuple[Transform, Tensor]]:
        self._check_size(v)
        return zip(self._transforms, paddle.unstack(v, self._axis, len(self._transforms)))

    def _forward(self, x: Tensor) -> Tensor:
        return paddle.stack([t.forward(part) for t, part in self._slices(x)], self._axis)

    def _inverse(self, y: Tensor) -> Tensor:
        return paddle.stack([t.inverse(part) for t, part in self._slices(y)], self._axis)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        rank = max(t._domain.event_rank for t in self._transforms)
        terms = [summed_log_det(t, part, rank) for t, part in self._slices(x)]
        axis = self._axis % x.ndim
        return paddle.stack(terms).sum(0) if axis > terms[0].ndim else paddle.stack(terms, axis)
