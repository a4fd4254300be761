"""Ways to limit gradients, for an optimizer's `grad_clip`."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from oarlock.core import autograd, dtypes
from oarlock.core.errors import AssertedError
from oarlock.core.fusion import fused, fused_in_place
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, elementary, maps, reductions, writes

__all__ = ["ClipGradByGlobalNorm", "ClipGradByNorm", "ClipGradByValue"]

Pairs = list[tuple[Tensor, Tensor]]


def _needs_clip(parameter: Tensor) -> bool:
    return getattr(parameter, "need_clip", True)


@fused
def _squared_l2_norm(x: Tensor) -> Tensor:
    x = arithmetic.absolute(x) if x.dtype.kind == "c" else maps.widened(x)
    return reductions.reduce_sum(x * x, tuple(range(x.ndim)), False)


def _shrinkage(square: Tensor, limit: float) -> Tensor:
    """The factor that brings a norm down to `limit`, given its square."""
    norm = elementary.sqrt(square)
    return arithmetic.where(norm <= limit, 1, limit / norm)


@fused_in_place(0)
def _scaled(x: Tensor, factor: Tensor) -> Tensor:
    wide = maps.widened(x)
    return maps.cast(wide * maps.cast(factor, wide.dtype), x.dtype)


@fused
def _limited(x: Tensor, low: float, high: float) -> Tensor:
    if x.dtype.kind == "c":
        parts = arithmetic.real(x), arithmetic.imag(x)
        return arithmetic.make_complex(*(_limited(part, low, high) for part in parts))
    return arithmetic.minimum(arithmetic.maximum(x, low), high)


def _norm_limit(owner: Any, clip_norm: float) -> float:
    if not float(clip_norm) >= 0:
        raise ValueError(f"{type(owner).__name__}: clip_norm must be 0 or more, got {clip_norm}")
    return float(clip_norm)


class ClipGradBase:
    """Maps pairs of a parameter and its gradient to such pairs. Subclasses define `_dygraph_clip`.

    A parameter whose `need_clip` is False keeps its gradient.
    """

    def __call__(self, params_grads: Iterable[tuple[Tensor, Tensor | None]]) -> Pairs:
        with using(state.graph, grad=False):
            return self._dygraph_clip([(p, g) for p, g in params_grads if g is not None])

    def _dygraph_clip(self, params_grads: Pairs) -> Pairs:
        raise NotImplementedError(f"{type(self).__name__} does not define _dygraph_clip")


class ClipGradByValue(ClipGradBase):
    """Limits each element to [min, max], where `min` is -max by default."""

    def __init__(self, max: float, min: float | None = None) -> None:
        self.max, self.min = float(max), -float(max) if min is None else float(min)
        if not self.min <= self.max or (min is None and not max):
            raise AssertedError(f"ClipGradByValue: [{self.min}, {self.max}] is no range")

    def __str__(self) -> str:
        return f"Clip Gradient By Value, min = {self.min:f}, max={self.max:f}"

    def _dygraph_clip(self, params_grads: Pairs) -> Pairs:
        low, high = self.min, self.max
        return [(p, _limited(g, low, high) if _needs_clip(p) else g) for p, g in params_grads]


class ClipGradByNorm(ClipGradBase):
    """Scales each gradient whose Euclidean norm exceeds `clip_norm` down to that."""

    def __init__(self, clip_norm: float) -> None:
        self.clip_norm = _norm_limit(self, clip_norm)

    def __str__(self) -> str:
        return f"Gradient Clip By Norm, clip_norm={self.clip_norm:f}"

    def _dygraph_clip(self, params_grads: Pairs) -> Pairs:
        limit = self.clip_norm
        return [(p, _within_norm(g, limit) if _needs_clip(p) else g) for p, g in params_grads]


@fused
def _within_norm(x: Tensor, limit: float) -> Tensor:
    return _scaled(x, _shrinkage(_squared_l2_norm(x), limit))


class ClipGradByGlobalNorm(ClipGradBase):
    """Scales all gradients by one factor, so that their joint norm is at most `clip_norm`.

    As in Paddle, this changes the gradients in place. `group_name` is a label, and
    `auto_skip_clip` a tuning hint.
    """

    def __init__(
        self, clip_norm: float, group_name: str = "default_group", auto_skip_clip: bool = False
    ) -> None:
        self.clip_norm = _norm_limit(self, clip_norm)
        self.group_name, self.auto_skip_clip = group_name, auto_skip_clip

    def __str__(self) -> str:
        return f"Gradient Clip By GlobalNorm, global_norm={self.clip_norm:f}"

    def _dygraph_clip(self, params_grads: Pairs) -> Pairs:
        chosen = [g for p, g in params_grads if _needs_clip(p) and not autograd.is_cleared(g)]
        if chosen:
            squares = (maps.cast(_squared_l2_norm(g), dtypes.float64) for g in chosen)
            factor = _shrinkage(functools.reduce(arithmetic.add, squares), self.clip_norm)
            for gradient in dict.fromkeys(chosen):
                writes.write(gradient, _scaled(gradient, factor), consume=True, counted=False)
        return params_grads


GradientClipBase, GradientClipByValue = ClipGradBase, ClipGradByValue
GradientClipByNorm, GradientClipByGlobalNorm = ClipGradByNorm, ClipGradByGlobalNorm
