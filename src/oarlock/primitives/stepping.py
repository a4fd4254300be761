"""A function applied step by step along the first axis, for a length that may be unknown.

Several steps run as one compiled call. The gradient is the same primitive with another step, in the
other direction, so there are gradients of every order.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oarlock.core import autograd, memory, tape
from oarlock.core.fusion import fused
from oarlock.core.primitive import Primitive
from oarlock.core.sizes import Shape
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor, wrap
from oarlock.primitives import maps, views
from oarlock.primitives.creation import zeros_like

Tensors = Sequence[Tensor]
Step = Callable[[Tensors, Tensors, Tensors], tuple[Tensors, Tensors]]
"""Pure and hashable. From the states, a slice of each sequence and the fixed operands, it gives the
next states and its outputs."""
Types = tuple[tuple[Shape, np.dtype], ...]

_STEPS_PER_CALL = 8


def types_of(tensors: Tensors, skip: int = 0) -> Types:
    """Without the first `skip` axes."""
    return tuple((x._shape[skip:], x._data.dtype) for x in tensors)


def seeds_for(g: Sequence[Tensor | None], results: Tensors) -> list[Tensor]:
    return [zeros_like(result) if seed is None else seed for seed, result in zip(g, results)]


def pull_back(
    function: Callable[[list[Tensor]], Tensors],
    operands: Tensors,
    wanted: Collection[int],
    seeds: Tensors,
) -> list[Tensor]:
    """The gradients of the `wanted` operands, given those of the function's results."""

    def own(x: Tensor) -> Tensor:
        """With a node of its own, so that the derivatives are partial."""
        return maps.copy(x) if x._node else wrap(x._data, tape.Node(x._data))

    higher = state.grad
    with using(state.graph, grad=True):
        given = [own(x) if index in wanted else x for index, x in enumerate(operands)]
        ends = [(y._node, seed) for y, seed in zip(function(given), seeds, strict=True) if y._node]
    targets = [given[index] for index in wanted]
    nodes = [x._node for x in targets]
    return seeds_for(autograd.gradients(ends, nodes, retain=higher, create_graph=higher), targets)


@dataclass(frozen=True)
class _Remembering:
    """A step whose outputs are the states before it."""

    step: Step

    def __call__(self, states: Tensors, slices: Tensors, fixed: Tensors) -> tuple[Tensors, Tensors]:
        return self.step(states, slices, fixed)[0], states


@dataclass(frozen=True)
class _PulledBack:
    """The gradient of a step.

    Its states are the gradients of the step's states, and those of the fixed operands so far. Its
    slices are the step's states and slices, and the gradients of the `seeded` outputs.
    """

    loop: Loop
    wanted: tuple[int, ...]
    seeded: tuple[int, ...]

    def __call__(self, states: Tensors, slices: Tensors, fixed: Tensors) -> tuple[Tensors, Tensors]:
        def step(operands: Tensors) -> Tensors:
            after, outputs = self.loop.step(*self.loop.parts(operands))
            return [*after, *(outputs[index] for index in self.seeded)]

        carried, varying = self.loop.carried, self.loop.varying
        seeds = [*states[:carried], *slices[varying:]]
        found = pull_back(step, [*slices[:varying], *fixed], self.wanted, seeds)
        first_fixed = sum(index < varying for index in self.wanted)
        sums = [total + part for total, part in zip(states[carried:], found[first_fixed:])]
        return [*found[:carried], *sums], found[carried:first_fixed]


@fused
def _run_steps(loop: Loop, *operands: Tensor) -> tuple[Tensor, ...]:
    states, sequences, fixed = loop.parts(operands)
    order, rows = slice(None, None, -1 if loop.reverse else 1), []
    with using(state.graph, grad=False):
        for time in range(sequences[0]._shape[0])[order]:
            slices = [views.basic_index(x, (time,)) for x in sequences]
            states, outputs = loop.step(states, slices, fixed)
            rows.append([views.basic_index(y, (None,)) for y in outputs])
        return *states, *(views.concat(column, 0) for column in zip(*rows[order]))


class Loop(Primitive):
    """Its operands are `carried` states, sequences up to position `varying`, and fixed ones.

    Its results are the last states, and the outputs of all steps, for one of which `types` stands.
    """

    portable = True

    def __init__(self, step: Step, carried: int, varying: int, arity: int, reverse: bool) -> None:
        def rule(g: Any, out: Any, *operands: Tensor) -> Sequence[Tensor | None]:
            return self.gradients(g, out, operands)

        super().__init__("steps", self._kernel, self._infer, vjp=rule, arity=arity)
        self.step, self.carried, self.varying, self.reverse = step, carried, varying, reverse

    def parts(self, operands: Sequence[Any]) -> tuple[Any, Any, Any]:
        """The states, the sequences and the fixed operands."""
        carried, varying = self.carried, self.varying
        return operands[:carried], operands[carried:varying], operands[varying:]

    def _infer(self, *operands: Any, types: Types) -> list[tuple[Shape, np.dtype]]:
        states, sequences, _ = self.parts(operands)
        stacked = [((sequences[0].shape[0], *shape), dtype) for shape, dtype in types]
        return [(x.shape, x.dtype) for x in states] + stacked

    def _kernel(self, *arrays: np.ndarray, types: Types) -> list[np.ndarray]:
        first, sequences, others = self.parts(arrays)
        length = len(sequences[0])
        results = [memory.empty((length, *shape), dtype, arrays[0]) for shape, dtype in types]
        starts = range(0, max(length - _STEPS_PER_CALL + 1, bool(length)), _STEPS_PER_CALL)
        spans = list(map(slice, starts, [*starts[1:], length]))  # the last takes what is left
        states: Tensors = list(map(wrap, first))
        fixed = [wrap(x if x.flags.c_contiguous else memory.copy(x)) for x in others]
        with using(None, grad=False):
            for span in spans[:: -1 if self.reverse else 1]:
                found = _run_steps(self, *states, *[wrap(x[span]) for x in sequences], *fixed)
                states = found[: self.carried]
                for result, part in zip(results, found[self.carried :]):
                    result[span] = part._data
        return [memory.copy(x._data) for x in states] + results

    def gradients(self, g: Any, out: Tensors, operands: Tensors) -> Sequence[Tensor | None]:
        """Runs the steps again for their states, and then back."""
        states, sequences, fixed = self.parts(operands)
        carried, reverse = self.carried, self.reverse
        wanted = [i for i, x in enumerate(operands) if i < carried or x._node]
        sliced = [i for i in wanted if carried <= i < self.varying]
        summed = [i for i in wanted if i >= self.varying]
        seeds = {i: seed for i, seed in enumerate(g[carried:]) if seed is not None}
        remembering = _Remembering(self.step)
        _, before = steps(remembering, states, sequences, fixed, types_of(states), reverse)
        totals, stacked = steps(
            _PulledBack(self, tuple(wanted), tuple(seeds)),
            [*seeds_for(g, states), *(zeros_like(operands[i]) for i in summed)],
            [*before, *sequences, *seeds.values()],
            fixed,
            types_of([operands[i] for i in sliced], skip=1),
            not reverse,
        )
        found = dict(zip([*range(carried), *summed, *sliced], [*totals, *stacked]))
        return list(map(found.get, range(len(operands))))


@functools.lru_cache(256)
def _loop(kind: Callable[..., Loop], *settings: Any) -> Loop:
    return kind(*settings)


def steps(
    step: Step,
    states: Tensors,
    sequences: Tensors,
    fixed: Tensors,
    types: Types,
    reverse: bool = False,
    kind: Callable[..., Loop] = Loop,
) -> tuple[Tensors, Tensors]:
    """The last states, and the steps' outputs, stacked in the order of the sequences.

    The sequences have one length, and a step keeps the shapes of the states.
    """
    operands = [*states, *sequences, *fixed]
    loop = _loop(kind, step, len(states), len(states) + len(sequences), len(operands), reverse)
    results = loop(*operands, types=types)
    return results[: len(states)], results[len(states) :]
