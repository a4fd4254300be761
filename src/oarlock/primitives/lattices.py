"""Sums over the paths through a lattice, as CTC and transducer losses need them.

A path starts in state 0, and each step moves it on by k < K states. An array of moves has shape
[steps, K, batch, states] and is indexed by the state that is reached. The gradient of the sums is a
linear recurrence over the same lattice, and so is that of the recurrence, which gives every order.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives.arithmetic import where
from oarlock.primitives.creation import full
from oarlock.primitives.elementary import exp
from oarlock.primitives.views import concat, narrow, reshape


def _sums_kernel(moves: np.ndarray) -> np.ndarray:
    steps, width, batch, states = moves.shape
    padded = np.full((steps + 1, batch, width - 1 + states), -np.inf, moves.dtype)
    sums = padded[:, :, width - 1 :]
    sums[0, :, :1] = 0
    origins = np.lib.stride_tricks.sliding_window_view(padded, states, 2)[:, :, ::-1].swapaxes(1, 2)
    terms, lowest = np.empty(moves.shape[1:], moves.dtype), np.finfo(moves.dtype).min
    for step in range(steps):
        top = np.add(origins[step], moves[step], terms).max(0)
        terms -= np.maximum(top, lowest)
        np.exp(np.maximum(terms, -80, out=terms), terms)  # exp is slow where it underflows
        np.add(top, np.log(terms.sum(0)), sums[step + 1])
    return np.ascontiguousarray(sums)


def _sums_type(moves: Any) -> tuple[Shape, np.dtype]:
    return (moves.shape[0] + 1, *moves.shape[2:]), moves.dtype


def _before(values: Tensor, moves: Shape, outside: float) -> Tensor:
    """For each move, the value at the state that it leaves."""
    steps, width, batch, states = moves
    earlier = reshape(narrow(values, 0, None, -1), (steps, 1, batch, states))
    padded = concat([full((steps, 1, batch, width), outside, values.dtype), earlier], 3)
    shifts = [narrow(padded, 3, width - k, -k or None) for k in range(width)]
    return reshape(concat(shifts, 1), moves)


def _after(values: Tensor, moves: Shape) -> Tensor:
    """For each move, the value at the state that it reaches."""
    return reshape(narrow(values, 0, 1, None), (moves[0], 1, *moves[2:]))


def _sums_rule(g: Tensor, x: Tensor, out: Tensor) -> Tensor:
    total = _after(out, x._shape)
    shares = exp(_before(out, x._shape, -math.inf) + x - where(total == -math.inf, 0, total))
    return shares * _after(_flow(shares, g, backward=True), x._shape)


path_sums = Primitive("path_sums", _sums_kernel, _sums_type, grads=[_sums_rule], role="select")
"""Given the moves' log-weights: for 0, 1... steps, the log-weight of all paths to each state."""


def _flow_kernel(shares: np.ndarray, terms: np.ndarray, backward: bool) -> np.ndarray:
    steps, width, _, states = shares.shape
    result = np.array(terms, order="C")
    for step in reversed(range(steps)) if backward else range(steps):
        for k in range(min(width, states)):
            left, reached = result[step, :, : states - k], result[step + 1, :, k:]
            source, target = (reached, left) if backward else (left, reached)
            target += shares[step, k, :, k:] * source
    return result


def _flow_rule(g: Tensor, x: Tensor, out: Tensor, backward: bool) -> list[Tensor]:
    carried = _flow(x, g, backward=not backward)
    left, reached = (carried, out) if backward else (out, carried)
    return [_before(left, x._shape, 0) * _after(reached, x._shape), carried]


_flow = Primitive(
    "path_flow",
    _flow_kernel,
    lambda shares, terms, backward: (terms.shape, terms.dtype),
    vjp=_flow_rule,
)
"""Each state's term, plus the shares of the results that flow to it along the moves."""
