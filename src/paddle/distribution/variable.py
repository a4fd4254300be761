"""The domains and codomains of transforms."""

from __future__ import annotations

from collections.abc import Sequence

import paddle
from oarlock.core import sizes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from paddle.distribution import constraint as constraints


class Variable:
    """A set of values, each of which takes up the last `event_rank` axes."""

    def __init__(
        self,
        is_discrete: bool = False,
        event_rank: int = 0,
        constraint: constraints.Constraint | None = None,
    ) -> None:
        self._is_discrete, self._event_rank, self._constraint = is_discrete, event_rank, constraint

    @property
    def is_discrete(self) -> bool:
        return self._is_discrete

    @property
    def event_rank(self) -> int:
        return self._event_rank

    def constraint(self, value: Tensor) -> Tensor:
        """Whether the values belong to the set."""
        if self._constraint is None:
            raise AssertedError("Variable: no constraint was given")
        return self._constraint(value)


class Real(Variable):
    """Real numbers."""

    def __init__(self, event_rank: int = 0) -> None:
        super().__init__(False, event_rank, constraints.real)


class Positive(Variable):
    """Numbers from 0 up."""

    def __init__(self, event_rank: int = 0) -> None:
        super().__init__(False, event_rank, constraints.positive)


class Independent(Variable):
    """Arrays of values of `base`, with `reinterpreted_batch_rank` more axes."""

    def __init__(self, base: Variable, reinterpreted_batch_rank: int) -> None:
        self._base, self._reinterpreted_batch_rank = base, reinterpreted_batch_rank
        super().__init__(base.is_discrete, base.event_rank + reinterpreted_batch_rank)

    def constraint(self, value: Tensor) -> Tensor:
        valid, rank = self._base.constraint(value), self._reinterpreted_batch_rank
        if valid.ndim < rank:
            raise ValueError(f"Independent: needs {self.event_rank} axes, got shape {value.shape}")
        return valid.all(list(range(-rank, 0))) if rank else valid


class Stack(Variable):
    """A variable for each slice along `axis`, which joins the event if it lies among its axes."""

    def __init__(self, vars: Sequence[Variable], axis: int = 0) -> None:
        self._vars, self._axis = vars, axis
        rank = max(part.event_rank for part in vars)
        super().__init__(any(part.is_discrete for part in vars), rank + (-rank <= axis < 0))

    def constraint(self, value: Tensor) -> Tensor:
        axis = sizes.normalize_axis(self._axis, value.ndim)
        slices = zip(self._vars, value.unbind(axis), strict=True)
        rank = max(part.event_rank for part in self._vars)
        valid = [Independent(part, rank - part.event_rank).constraint(x) for part, x in slices]
        return paddle.stack(valid).all(0) if axis > valid[0].ndim else paddle.stack(valid, axis)


real, positive = Real(), Positive()
