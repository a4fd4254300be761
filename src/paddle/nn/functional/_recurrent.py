"""The operators behind the recurrent layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from oarlock.core import sizes
from oarlock.core.errors import ArgumentError
from oarlock.core.sizes import Shape
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, maps, recurrent, views
from oarlock.primitives.arithmetic import where
from oarlock.primitives.coordinates import agreed
from oarlock.primitives.products import check_one_dtype
from oarlock.primitives.recurrent import Cell, Weights
from paddle._arguments import as_tensors
from paddle._operator import operator
from paddle.nn.functional.dropout import dropout
from paddle.tensor.manipulation import stack


def valid_steps(lengths: Any, time: Any, batch: Any) -> Tensor:
    """Booleans [time, batch] that are False in the padding."""
    if not isinstance(lengths, Tensor):
        raise ArgumentError(f"sequence_length must be a Tensor, got {type(lengths).__name__}")
    if lengths.dtype.kind not in "iu":
        raise ArgumentError(f"sequence_length must hold integers, got {lengths.dtype.label}")
    lengths = agreed(lengths, lengths._shape, (batch,), "sequence_length")
    times = views.reshape(creation.iota(time), (time, 1))
    return times < views.reshape(maps.cast(lengths, times.dtype), (batch,))


def _check_input(x: Tensor, ndim: int, weights: Weights) -> None:
    size = weights.input._shape[1]
    if x.ndim != ndim or sizes.differ(x._shape[-1], size):
        raise ValueError(f"inputs must have {ndim} axes, the last of size {size}, got {x.shape}")
    check_one_dtype(x, *(weight for weight in weights if weight is not None))


def _states(cell: Cell, weights: Weights, x: Tensor, given: Any, lead: Shape) -> list[Tensor]:
    """Zeros if none are `given`. Only their last sizes are checked."""
    rows, width = weights.hidden._shape
    widths = [width, rows // cell.gates] if cell.gates == recurrent.LSTM else [width]
    if given is None:
        return [creation.full((*lead, width), 0, x.dtype) for width in widths]
    states = as_tensors([given] if isinstance(given, Tensor) else given, "the states")
    shapes, wanted = [part._shape for part in states], [(*lead, width) for width in widths]
    if len(shapes) != len(wanted) or any(
        len(have) != len(want) or sizes.differ(have[-1], want[-1])
        for have, want in zip(shapes, wanted)
    ):
        want, have = (" and ".join(str(list(s)) for s in group) for group in (wanted, shapes))
        raise ValueError(f"the states must have shape {want}, got {have}")
    check_one_dtype(x, *states)
    return states


@operator(method=False)
def rnn_cell(inputs: Tensor, states: Any, weight_list: Any, cell: Cell) -> tuple[Tensor, ...]:
    """The states after one step. `weight_list` has the fields of Weights."""
    weights = Weights(*weight_list)
    _check_input(inputs, 2, weights)
    states = _states(cell, weights, inputs, states, inputs._shape[:1])
    return recurrent.step(cell, weights, inputs, states)


@operator(method=False)
def rnn(
    inputs: Tensor,
    states: Any,
    weight_list: Sequence[Any],
    lengths: Tensor | None,
    cell: Cell,
    reverse: Sequence[bool],
    time_major: bool,
    rate: float = 0.0,
    zero_padding: bool = False,
) -> list[Tensor]:
    """The outputs of stacked recurrent layers, and then their last states.

    `reverse` has an entry for each direction of a layer. `weight_list` has the fields of Weights
    for one cell after another. The cells, as in the first axis of the states, go by layer and then
    by direction. `rate` is that of the dropout between layers.
    """
    count = len(Weights._fields)
    weights = [Weights(*weight_list[at : at + count]) for at in range(0, len(weight_list), count)]
    _check_input(inputs, 3, weights[0])
    order = (0, 1, 2) if time_major else (1, 0, 2)
    x = views.transpose(inputs, order)
    lead = (len(weights), x._shape[1])
    first = []
    for part in _states(cell, weights[0], inputs, states, lead):
        shape = (*lead, part._shape[2])
        first.append(views.reshape(agreed(part, part._shape, shape, "a state"), shape))
    valid = None
    if lengths is not None:
        valid = views.reshape(valid_steps(lengths, *x._shape[:2]), (*x._shape[:2], 1))
    blanked = valid if zero_padding else None
    x, last = x if blanked is None else where(blanked, x, 0), []
    for start in range(0, len(weights), len(reverse)):
        x, outputs = dropout(x, rate) if start else x, []
        for index, backwards in enumerate(reverse, start):
            own = [views.basic_index(part, (index,)) for part in first]
            output, after = recurrent.sequence(cell, weights[index], x, own, valid, backwards)
            outputs.append(output if blanked is None else where(blanked, output, 0))
            last.append(after)
        x = views.concat(outputs, 2) if len(outputs) > 1 else outputs[0]
    results = [maps.copy(views.transpose(x, order)), *map(stack, zip(*last))]
    return [maps.cast(result, inputs.dtype) for result in results]
