"""Recurrent cells: layers that take one step."""

from __future__ import annotations

import copy
import math
from typing import Any

from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, elementary, recurrent
from oarlock.primitives.recurrent import Cell
from paddle._arguments import DTypeLike, as_dtype, as_shape
from paddle.nn.functional._recurrent import rnn_cell
from paddle.nn.functional.activation import relu
from paddle.nn.initializer import Constant, Uniform
from paddle.nn.layer.layers import Layer
from paddle.nn.parameter import Parameter
from paddle.tensor.math.unary import sigmoid, tanh
from paddle.utils import flatten, is_sequence, pack_sequence_as

ACTIVATIONS = {"tanh": tanh, "relu": relu}
_PRIMITIVES: dict[Any, Any] = {
    tanh: elementary.tanh,
    sigmoid: elementary.sigmoid,
    relu: arithmetic.relu,
}


def _cell_of(gates: int, *activations: Any) -> Cell:
    """With primitives in place of operators, which `auto_cast` could change inside a kernel."""
    return Cell(gates, *[_PRIMITIVES.get(function, function) for function in activations])


def _boxed(shapes: Any) -> Any:
    """A nest of shapes with each in a function, which hides it from the walks over nests."""
    if isinstance(shapes, dict):
        return {key: _boxed(shape) for key, shape in shapes.items()}
    if is_sequence(shapes) and any(map(is_sequence, shapes)):
        return getattr(shapes, "_make", type(shapes))(map(_boxed, shapes))
    return lambda: as_shape(shapes)


class RNNCellBase(Layer):
    """The base of cells, whose `forward(inputs, states)` gives the output and the next states."""

    def get_initial_states(
        self,
        batch_ref: Any,
        shape: Any = None,
        dtype: DTypeLike = None,
        init_value: float = 0.0,
        batch_dim_idx: int = 0,
    ) -> Any:
        """States full of `init_value`, for the batch of `batch_ref`.

        `shape` and `dtype` may be nests, and default to `state_shape` and `state_dtype`. The
        batch size takes the place of a shape's leading -1, or else is put in front.
        """
        batch = flatten(batch_ref)[0]._shape[batch_dim_idx]
        nest = _boxed(self.state_shape if shape is None else shape)
        shapes = [box() for box in flatten(nest)]
        try:
            dtypes = flatten(self.state_dtype if dtype is None else dtype)
        except NotImplementedError:
            dtypes = [None]
        if len(dtypes) not in (1, len(shapes)):
            raise ValueError(f"get_initial_states: {len(dtypes)} dtypes for {len(shapes)} shapes")
        states = [
            creation.full((batch, *own[own[:1] == (-1,) :]), init_value, as_dtype(kind))
            for own, kind in zip(shapes, dtypes * len(shapes))
        ]
        return pack_sequence_as(nest, states)

    @property
    def state_shape(self) -> Any:
        """The shape of the states without the batch, or a nest of such shapes."""
        raise NotImplementedError(f"{type(self).__name__} must define state_shape")

    @property
    def state_dtype(self) -> Any:
        """The dtype of the states, or a nest of them."""
        raise NotImplementedError(f"{type(self).__name__} must define state_dtype")


class GatedCell(RNNCellBase):
    """What the three built-in cells share. An attr of False gives a frozen 1, or 0 for a bias."""

    _gates: int
    weight_ih: Parameter
    weight_hh: Parameter

    def __init__(self, input_size: int, hidden_size: int, attrs: Any, proj_size: int = 0) -> None:
        super().__init__()
        if hidden_size <= 0:
            name = type(self).__name__
            raise ValueError(f"{name}: hidden_size must be positive, got {hidden_size}")
        self.input_size, self.hidden_size = input_size, hidden_size
        self._gate_activation, self._activation = sigmoid, tanh
        rows = self._gates * hidden_size
        shapes = [(rows, input_size), (rows, proj_size or hidden_size), (rows,), (rows,)]
        for name, shape, attr in zip(
            ("weight_ih", "weight_hh", "bias_ih", "bias_hh"), shapes, attrs
        ):
            setattr(self, name, self._make(shape, attr))

    def _make(self, shape: tuple[int, ...], attr: Any) -> Parameter:
        is_bias, bound = len(shape) == 1, 1 / math.sqrt(self.hidden_size)
        if attr is not False:
            return self.create_parameter(shape, attr, None, is_bias, Uniform(-bound, bound))
        frozen = self.create_parameter(shape, None, None, is_bias, Constant(float(not is_bias)))
        frozen.stop_gradient = True
        return frozen

    def _cell(self) -> Cell:
        return _cell_of(self._gates, self._activation, self._gate_activation)

    def _weights(self) -> list[Tensor | None]:
        projection = getattr(self, "weight_ho", None)
        return [self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh, projection]

    @property
    def state_shape(self) -> Any:
        return (self.hidden_size,)

    def forward(self, inputs: Tensor, states: Any = None) -> tuple[Tensor, Any]:
        """The output for `inputs` [batch, input_size], and the next states. They start as zeros."""
        after = rnn_cell(inputs, states, self._weights(), self._cell())
        return after[0], after if len(after) > 1 else after[0]

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"


class SimpleRNNCell(GatedCell):
    """h = activation(x weight_ih' + bias_ih + h weight_hh' + bias_hh), with tanh or relu."""

    _gates = recurrent.SIMPLE

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        activation: str = "tanh",
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        if activation not in ACTIVATIONS:
            raise ValueError(f"SimpleRNNCell: activation must be tanh or relu, got {activation!r}")
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(input_size, hidden_size, attrs)
        self.activation, self._activation_fn = activation, ACTIVATIONS[activation]

    def _cell(self) -> Cell:
        return _cell_of(self._gates, self._activation_fn)

    def extra_repr(self) -> str:
        return super().extra_repr() + f", activation={self.activation}" * (
            self.activation != "tanh"
        )


class LSTMCell(GatedCell):
    """Long short-term memory, with the states (h, c).

    The weights hold the input, forget, candidate and output gates, in that order. With
    `proj_size`, h is then multiplied by `weight_ho`, which is made from `weight_hh_attr`.
    """

    _gates = recurrent.LSTM

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        if proj_size and not 0 < proj_size < hidden_size:
            raise ValueError(
                f"LSTMCell: proj_size must lie between 0 and hidden_size {hidden_size}, "
                f"got {proj_size}"
            )
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(input_size, hidden_size, attrs, proj_size)
        self.proj_size = proj_size
        if proj_size:
            attr = None if isinstance(weight_hh_attr, str) else copy.copy(weight_hh_attr)
            if attr and getattr(attr, "name", None):
                attr.name = None  # which weight_hh has taken
            self.weight_ho = self._make((hidden_size, proj_size), attr)

    @property
    def state_shape(self) -> Any:
        return (self.proj_size or self.hidden_size,), (self.hidden_size,)


class GRUCell(GatedCell):
    """A gated recurrent unit. The weights hold the reset, update and candidate gates, in order.

    The reset gate scales the candidate's recurrent product together with its bias.
    """

    _gates = recurrent.GRU

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(input_size, hidden_size, attrs)
