"""Recurrent networks: layers that run cells over sequences."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from oarlock.core import dtypes, sizes
from oarlock.core.errors import AssertedError
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views
from paddle.nn._unrolling import chosen, stacked_steps, swap_leading
from paddle.nn.functional import _recurrent
from paddle.nn.functional.dropout import as_rate
from paddle.nn.layer.container import LayerList
from paddle.nn.layer.layers import Layer
from paddle.nn.layer.rnn_cells import (
    ACTIVATIONS,
    GatedCell,
    GRUCell,
    LSTMCell,
    RNNCellBase,
    SimpleRNNCell,
)
from paddle.tensor.manipulation import concat, stack, unbind
from paddle.utils import flatten, map_structure, pack_sequence_as

__all__ = [
    "GRU",
    "LSTM",
    "RNN",
    "BiRNN",
    "GRUCell",
    "LSTMCell",
    "RNNCellBase",
    "SimpleRNN",
    "SimpleRNNCell",
]

_CELLS: dict[str, Any] = {
    "LSTM": LSTMCell,
    "GRU": GRUCell,
    "RNN_TANH": SimpleRNNCell,
    "RNN_RELU": functools.partial(SimpleRNNCell, activation="relu"),
}
_DIRECTIONS = {"forward": 1, "bidirect": 2, "bidirectional": 2}
_PARAMETERS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


def _is_built_in(cell: Any) -> bool:
    """Whether calling it does just what the `rnn` operator does in a step."""
    plain = getattr(getattr(cell, "forward", None), "__func__", None) is GatedCell.forward
    return plain and not (cell._forward_pre_hooks or cell._forward_post_hooks)


def _call_in_turn(
    cell: Any, inputs: Any, states: Any, lengths: Tensor | None, reverse: bool, kwargs: Any
) -> tuple[Any, Any]:
    """`rnn` for any cell, with time first."""
    sequences = flatten(inputs)
    time, batch = sequences[0]._shape[:2]
    if time == 0 or any(sizes.differ(x._shape[0], time) for x in sequences):
        found = [x._shape[0] for x in sequences]
        raise ValueError(f"rnn: the inputs must have one length, and not 0, got {found}")
    if lengths is not None:
        sequences.append(_recurrent.valid_steps(lengths, time, batch))
    known = sizes.is_known(time)
    slices = list(zip(*map(unbind, sequences))) if known else []

    def step(carried: Any) -> tuple[Any, Any, Any]:
        index, before = carried
        at = -1 - index if reverse else index
        parts = list(slices[at]) if known else [indexing.take(x, at) for x in sequences]
        valid = None if lengths is None else parts.pop()
        outputs, after = cell(pack_sequence_as(inputs, parts), before, **kwargs)
        after = after if valid is None else chosen(valid, after, before)
        return outputs, (index + 1, after), index + 1 < end

    def in_order(y: Tensor) -> Tensor:
        y = views.reshape(y, (time, *y._shape[1:]))
        return maps.copy(views.narrow(y, 0, None, None, -1)) if reverse else y

    start, end = (n if known else creation.constant(n, dtypes.int64) for n in (0, time))
    outputs, (_, states) = stacked_steps(step, (start, states))
    return map_structure(in_order, outputs), states


def rnn(
    cell: Any,
    inputs: Any,
    initial_states: Any = None,
    sequence_length: Tensor | None = None,
    time_major: bool = False,
    is_reverse: bool = False,
    **kwargs: Any,
) -> tuple[Any, Any]:
    """The outputs of `cell` for each step of `inputs`, and its last states. All may be nests.

    From `sequence_length` on the states stand still; the outputs there are not zeroed.
    """
    if _is_built_in(cell) and not kwargs:
        states = None if initial_states is None else [x[None] for x in flatten(initial_states)]
        settings = sequence_length, cell._cell(), [bool(is_reverse)], time_major
        outputs, *last = _recurrent.rnn(inputs, states, cell._weights(), *settings)
        return outputs, last[0][0] if len(last) == 1 else tuple(x[0] for x in last)
    if any(not isinstance(x, Tensor) or x.ndim < 2 for x in flatten(inputs)):
        raise ValueError("rnn: inputs must be Tensors with axes for batch and time")
    if initial_states is None:
        initial_states = cell.get_initial_states(batch_ref=inputs, batch_dim_idx=int(time_major))
    inputs = inputs if time_major else swap_leading(inputs)
    outputs, last = _call_in_turn(cell, inputs, initial_states, sequence_length, is_reverse, kwargs)
    return outputs if time_major else map_structure(maps.copy, swap_leading(outputs)), last


def birnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    initial_states: Any = None,
    sequence_length: Tensor | None = None,
    time_major: bool = False,
    **kwargs: Any,
) -> tuple[Any, tuple[Any, Any]]:
    """`rnn` in both directions: the outputs joined along their last axis, and a pair of states."""
    first = (None, None) if initial_states is None else initial_states
    if len(first) != 2:
        raise AssertedError(f"birnn: needs initial states for 2 directions, got {len(first)}")
    ahead, back = (
        rnn(cell, inputs, states, sequence_length, time_major, reverse, **kwargs)
        for cell, states, reverse in zip((cell_fw, cell_bw), first, (False, True))
    )
    return map_structure(lambda *pair: concat(pair, -1), ahead[0], back[0]), (ahead[1], back[1])


def split_states(states: Any, bidirectional: bool = False, state_components: int = 1) -> list[Any]:
    """States [layers * directions, batch, size] as a list by layer, of pairs if `bidirectional`."""
    cells = list(unbind(states) if state_components == 1 else zip(*map(unbind, states)))
    return list(zip(cells[::2], cells[1::2])) if bidirectional else cells


def concat_states(
    states: Sequence[Any], bidirectional: bool = False, state_components: int = 1
) -> Any:
    """The reverse of `split_states`. The nest itself tells whether it is `bidirectional`."""
    parts = tuple(stack(flatten(states)[i::state_components]) for i in range(state_components))
    return parts[0] if state_components == 1 else parts


class RNN(Layer):
    """Runs `cell` over [batch, time, ...], or over [time, batch, ...] if `time_major`."""

    def __init__(
        self, cell: RNNCellBase, is_reverse: bool = False, time_major: bool = False
    ) -> None:
        super().__init__()
        self.cell, self.is_reverse, self.time_major = cell, is_reverse, time_major

    def forward(
        self,
        inputs: Any,
        initial_states: Any = None,
        sequence_length: Tensor | None = None,
        **kwargs: Any,
    ) -> tuple[Any, Any]:
        """The outputs and the last states. Further keywords go to the cell."""
        settings = sequence_length, self.time_major, self.is_reverse
        return rnn(self.cell, inputs, initial_states, *settings, **kwargs)


class BiRNN(Layer):
    """Runs one cell forwards and one backwards, and joins their outputs."""

    def __init__(
        self, cell_fw: RNNCellBase, cell_bw: RNNCellBase, time_major: bool = False
    ) -> None:
        super().__init__()
        ahead, back = (getattr(cell, "input_size", None) for cell in (cell_fw, cell_bw))
        if ahead != back:
            raise ValueError(f"BiRNN: the cells must have one input_size, got {ahead} and {back}")
        self.cell_fw, self.cell_bw, self.time_major = cell_fw, cell_bw, time_major

    def forward(
        self,
        inputs: Any,
        initial_states: Any = None,
        sequence_length: Tensor | None = None,
        **kwargs: Any,
    ) -> tuple[Any, tuple[Any, Any]]:
        """The outputs, and the last states of each direction."""
        settings = initial_states, sequence_length, self.time_major
        return birnn(self.cell_fw, self.cell_bw, inputs, *settings, **kwargs)


class RNNBase(LayerList):
    """Layers of built-in cells, with dropout between them.

    A parameter goes by two names, such as `0.cell.weight_ih` and `weight_ih_l0`.
    """

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        proj_size: int = 0,
    ) -> None:
        super().__init__()
        name = type(self).__name__
        for what, value, known in (("mode", mode, _CELLS), ("direction", direction, _DIRECTIONS)):
            if value not in known:
                raise ValueError(f"{name}: {what} must be one of {list(known)}, got {value!r}")
        if num_layers < 1:
            raise ValueError(f"{name}: num_layers must be positive, got {num_layers}")
        if proj_size and mode != "LSTM":
            raise AssertedError(f"{name}: only an LSTM has a projection, got mode {mode!r}")
        as_rate(dropout, f"{name}: dropout")
        self.mode, self.input_size, self.hidden_size = mode, input_size, hidden_size
        self.num_layers, self.num_directions = num_layers, _DIRECTIONS[direction]
        self.time_major, self.dropout, self.proj_size = time_major, dropout, proj_size
        self.state_components, self.could_use_cudnn = 2 if mode == "LSTM" else 1, not proj_size
        attrs = dict(zip(_PARAMETERS, (weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)))
        options = {f"{key}_attr": attr for key, attr in attrs.items()}
        options |= {"proj_size": proj_size} if proj_size else {}
        renamed = [key for key, attr in attrs.items() if attr is not False or "weight" in key]
        for layer in range(num_layers):
            size = self.num_directions * (proj_size or hidden_size) if layer else input_size
            cells = [_CELLS[mode](size, hidden_size, **options) for _ in range(self.num_directions)]
            runner: Any = RNN if len(cells) == 1 else BiRNN
            self.append(runner(*cells, time_major=time_major))
            for cell, suffix in zip(cells, ("", "_reverse")):
                for key in renamed:
                    setattr(self, f"{key}_l{layer}{suffix}", getattr(cell, key))

    def flatten_parameters(self) -> None:
        """Does nothing: the kernels read each parameter where it lies."""

    def forward(
        self, inputs: Tensor, initial_states: Any = None, sequence_length: Tensor | None = None
    ) -> tuple[Tensor, Any]:
        """The last layer's outputs, and the last states as [layers * directions, batch, size].

        The outputs are zero from `sequence_length` on; as in Paddle, not so with a projection.
        """
        cells: list[Any] = [cell for layer in self for cell in layer._sub_layers.values()]
        outputs, *last = _recurrent.rnn(
            inputs,
            initial_states,
            [weight for cell in cells for weight in cell._weights()],
            sequence_length,
            cells[0]._cell(),
            [False, True][: self.num_directions],
            self.time_major,
            self.dropout if self.training else 0.0,
            self.could_use_cudnn,
        )
        return outputs, last[0] if len(last) == 1 else tuple(last)

    def extra_repr(self) -> str:
        usual = {"num_layers": 1, "time_major": False, "dropout": 0}
        own = [f"{key}={vars(self)[key]}" for key in usual if vars(self)[key] != usual[key]]
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *own])

    def __repr__(self) -> str:
        """The settings stay on the first line."""
        return super().__repr__().replace("(\n  ", "(", 1)


class SimpleRNN(RNNBase):
    """Layers of SimpleRNNCell."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        if activation not in ACTIVATIONS:
            raise ValueError(f"SimpleRNN: activation must be tanh or relu, got {activation!r}")
        layout = input_size, hidden_size, num_layers, direction, time_major, dropout
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(f"RNN_{activation.upper()}", *layout, *attrs)
        self.activation = activation


class LSTM(RNNBase):
    """Layers of LSTMCell. The states are a pair (h, c)."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        layout = input_size, hidden_size, num_layers, direction, time_major, dropout
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__("LSTM", *layout, *attrs, proj_size)


class GRU(RNNBase):
    """Layers of GRUCell."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        layout = input_size, hidden_size, num_layers, direction, time_major, dropout
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__("GRU", *layout, *attrs)
