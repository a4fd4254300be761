"""Recurrent cells, for one step and for a whole sequence.

Over a sequence only the product with the hidden state is left to each step. The inputs' share of
the gates, and the weights' gradients, are single large products.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from oarlock.core.fusion import fused
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.elementary import sigmoid, tanh
from oarlock.primitives.products import matmul
from oarlock.primitives.reductions import reduce_sum
from oarlock.primitives.stepping import Loop, Tensors, pull_back, seeds_for, steps, types_of
from oarlock.primitives.views import matrix_transpose

SIMPLE, GRU, LSTM = 1, 3, 4


class Weights(NamedTuple):
    """The gates lie side by side along the first axis of all but `projection`."""

    input: Tensor
    hidden: Tensor
    input_bias: Tensor | None
    hidden_bias: Tensor | None
    projection: Tensor | None = None


@dataclass(frozen=True)
class Cell:
    """The elementwise part of a step."""

    gates: int  # SIMPLE, GRU or LSTM
    activation: Callable[[Tensor], Tensor] = tanh
    gate: Callable[[Tensor], Tensor] = sigmoid

    def split(self, mixed: Tensor, x: Tensor) -> list[Tensor]:
        """Each gate's part of `mixed`. In a GRU that lacks the input, whose parts follow."""
        size = mixed._shape[1] // self.gates
        return [
            views.narrow(whole, 1, index * size, (index + 1) * size)
            for whole in ((mixed, x) if self.gates == GRU else (mixed,))
            for index in range(self.gates)
        ]

    def advance(self, parts: Tensors, states: Tensors) -> list[Tensor]:
        """The next states, of which the first is the output."""
        gate, activation = self.gate, self.activation
        if self.gates == SIMPLE:
            return [activation(parts[0])]
        if self.gates == GRU:
            reset, update = gate(parts[0] + parts[3]), gate(parts[1] + parts[4])
            candidate = activation(parts[5] + reset * parts[2])
            return [(states[0] - candidate) * update + candidate]
        memory = gate(parts[1]) * states[1] + gate(parts[0]) * activation(parts[2])
        return [gate(parts[3]) * activation(memory), memory]


def _held(valid: Tensors, after: Tensors, before: Tensors) -> Tensors:
    """The states after a step, which leaves those of a padded sequence as they were."""
    return [where(valid[0], new, old) for new, old in zip(after, before)] if valid else after


@dataclass(frozen=True)
class _Forward:
    """Its slices are the input's share and any mask; its fixed operands come from `_fixed`."""

    cell: Cell
    keeps: bool = False  # whether it also puts out what `_Backward` needs

    def __call__(self, states: Tensors, slices: Tensors, fixed: Tensors) -> tuple[Tensors, Tensors]:
        (x, *valid), (weight, *rest) = slices, fixed
        mixed = matmul(states[0], weight)
        if self.cell.gates != GRU or rest:
            mixed = mixed + (rest[0] if self.cell.gates == GRU else x)
        after = self.cell.advance(self.cell.split(mixed, x), states)
        if self.cell.gates == LSTM and rest:
            after[0] = matmul(after[0], rest[0])
        return _held(valid, after, states), [after[0], mixed, *states] if self.keeps else after[:1]


@dataclass(frozen=True)
class _Backward:
    """Gives the gradient of the recurrent product, and in a GRU that of the input's share too."""

    cell: Cell

    def __call__(self, g: Tensors, slices: Tensors, fixed: Tensors) -> tuple[Tensors, Tensors]:
        count, gates = len(g), self.cell.gates
        (g_output, mixed, *states), (x, *valid) = slices[: count + 2], slices[count + 2 :]

        def advance(own: Tensors) -> Tensors:
            after = self.cell.advance(own[count:], own[:count])
            return [*_held(valid, after, own[:count]), after[0]]

        operands = [*states, *self.cell.split(mixed, x)]
        found = pull_back(advance, operands, range(len(operands)), [*g, g_output])
        joined = [views.concat(found[at : at + gates], 1) for at in range(count, len(found), gates)]
        return [matmul(joined[0], fixed[0]) + found[0], *found[1:count]], joined


def _rows(x: Tensor) -> Tensor:
    """All steps as one batch."""
    return views.reshape(x, (x._shape[0] * x._shape[1], x._shape[2]))


class _Recurrence(Loop):
    """A loop of a `_Forward` that keeps its gates, with a quicker first derivative."""

    step: _Forward

    def gradients(self, g: Any, out: Tensors, operands: Tensors) -> Sequence[Tensor | None]:
        count = self.carried
        if any(seed is not None for seed in g[count + 1 :]):  # from a derivative of this one
            return super().gradients(g, out, operands)
        _, sequences, (weight, *bias) = self.parts(operands)
        *g_last, g_outputs = seeds_for(g, out[: count + 1])
        mixed, *before = out[count + 1 :]
        g_first, joined = steps(
            _Backward(self.step.cell),
            g_last,
            [g_outputs, mixed, *before, *sequences],
            [matrix_transpose(weight)],
            types_of([mixed] * (2 if self.step.cell.gates == GRU else 1), skip=1),
            not self.reverse,
        )
        g_mixed, g_weight = _rows(joined[0]), None
        if weight._node:
            g_weight = matrix_transpose(matmul(matrix_transpose(g_mixed), _rows(before[0])))
        g_bias = [reduce_sum(g_mixed, [0], False) for _ in bias]
        return [*g_first, joined[-1], *[None] * len(sequences[1:]), g_weight, *g_bias]


@fused
def _input_share(cell: Cell, x: Tensor, weight: Tensor, *biases: Tensor | None) -> Tensor:
    terms = [maps.widened(b) for b in biases[: 1 if cell.gates == GRU else 2] if b is not None]
    share = matmul(maps.widened(x), matrix_transpose(maps.widened(weight)))
    return sum(terms, share)


def _fixed(cell: Cell, weights: Weights) -> list[Tensor]:
    """The recurrent weight, and then a GRU's bias or an LSTM's projection, if it has one."""
    extra = weights.hidden_bias if cell.gates == GRU else weights.projection
    return [maps.widened(x) for x in (matrix_transpose(weights.hidden), extra) if x is not None]


@fused
def _step(cell: Cell, x: Tensor, *operands: Any) -> tuple[Tensor, ...]:
    weights, states = Weights(*operands[:5]), list(map(maps.widened, operands[5:]))
    share = _input_share(cell, x, weights.input, weights.input_bias, weights.hidden_bias)
    after, _ = _Forward(cell)(states, [share], _fixed(cell, weights))
    return tuple(maps.cast(part, x.dtype) for part in after)


def step(cell: Cell, weights: Weights, x: Tensor, states: Tensors) -> tuple[Tensor, ...]:
    """The states after the input `x`, which is [batch, size]."""
    return _step(cell, x, *weights, *states)


def sequence(
    cell: Cell, weights: Weights, x: Tensor, states: Tensors, valid: Tensor | None, reverse: bool
) -> tuple[Tensor, Tensors]:
    """The outputs for `x` [time, batch, size], and the last states. Half types give float32.

    The states move on only where `valid` [time, batch, 1] holds.
    """
    share = _input_share(cell, _rows(x), weights.input, weights.input_bias, weights.hidden_bias)
    share = views.reshape(share, (*x._shape[:2], share._shape[1]))
    sequences = [share] if valid is None else [share, valid]
    states, fixed = list(map(maps.widened, states)), _fixed(cell, weights)
    learns = state.grad and any(operand._node for operand in (share, *states, *fixed))
    types, kind = types_of(states[:1]), Loop
    if keeps := learns and weights.projection is None:
        types, kind = (*types, *types_of([share], skip=1), *types_of(states)), _Recurrence
    last, outputs = steps(_Forward(cell, keeps), states, sequences, fixed, types, reverse, kind)
    return outputs[0], last
