"""Variables: the parameters and other tensors that last from one run of a Program to the next."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any

from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, elementary, maps, writes
from oarlock.primitives.reductions import reduce_sum
from paddle._arguments import DTypeLike, as_axis, as_dtype, as_shape
from paddle.nn.parameter import ParamAttr, Parameter
from paddle.pir import Value
from paddle.static import program as programs
from paddle.static.program import Program, default_main_program, default_startup_program
from paddle.static.scope import tensor_for
from paddle.utils import unique_name

Start = Callable[[Tensor, Any], Any]
"""Is called as an Initializer is, and fills the tensor."""


class StaticParameter(Value, Parameter):
    """A Parameter that was made in static mode."""

    __slots__ = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        memo[id(self._initializers)] = self._initializers
        twin = super().__deepcopy__(memo)
        return declare(twin, twin.name, derived_from(self)) if state.graph else twin


def declare(tensor: Any, name: str, start: Start, persistable: bool = True) -> Any:
    """Make an eager tensor a variable of the default Programs. Returns the one with that name."""
    if not isinstance(tensor, Value):
        tensor.__class__ = StaticParameter if isinstance(tensor, Parameter) else Value
    tensor._name, tensor._persistable, tensor._initializers = name, persistable, [start]
    tensor._declared = tensor._shape, tensor._data.dtype
    graph = default_main_program()._graph
    variable = graph.variable_like(tensor)
    graph.capture(variable)
    default_startup_program()._started[name] = variable
    return variable


def derived_from(source: Tensor, function: Callable[[Tensor], Tensor] = maps.copy) -> Start:
    """Starts a variable from what `source` holds by then."""

    def start(tensor: Tensor, block: Any) -> None:
        value = maps.cast(function(tensor_for(source)), tensor.dtype)
        writes.write(tensor, value)

    return start


def create_global_var(
    shape: Sequence[int],
    value: float,
    dtype: DTypeLike,
    persistable: bool = False,
    force_cpu: bool = False,
    name: str | None = None,
) -> Tensor:
    """A variable that the startup Program fills with `value`. It is saved if `persistable`."""
    if not isinstance(shape, (list, tuple)) and not hasattr(shape, "__array__"):
        raise TypeError(f"create_global_var: shape must be a list, got {type(shape).__name__}")
    with using(None, grad=False):
        first = creation.full(as_shape(shape), value, as_dtype(dtype))
        tensor = first._unshared()
    if state.graph is None:
        return tensor
    name = name or unique_name.generate("_generated_var")
    return declare(tensor, name, derived_from(first), persistable)


def make_placeholder(
    value: Value,
    program: Program,
    name: str | None,
    shape: Sequence[int | None],
    dtype: DTypeLike,
    persistable: bool,
) -> None:
    """Make the blank `value` an input of `program`, or a variable of zeros."""
    name = name or unique_name.generate("_generated_var")
    value._node = value._storage = value._view = None
    if not persistable:
        programs.add_input(program, value, name, shape, dtype)
        return
    with programs.program_guard(program), using(None, grad=False):
        zeros = creation.full(as_shape(shape), 0, as_dtype(dtype))
        value._data = zeros._unshared()._data
        declare(value, name, derived_from(zeros))


class WeightNormParamAttr(ParamAttr):
    """Trains a weight as a length `NAME_g` and a direction `NAME_v` (Salimans and Kingma, 2016).

    There is a length for each position along `dim`, or one for the whole weight.
    """

    def __init__(
        self,
        dim: int | None = None,
        name: str | None = None,
        initializer: Any = None,
        learning_rate: float = 1.0,
        regularizer: Any = None,
        trainable: bool = True,
        do_model_average: bool = False,
        need_clip: bool = True,
    ) -> None:
        options = initializer, learning_rate, regularizer, trainable, do_model_average, need_clip
        super().__init__(name, *options)
        self.dim = dim


def _normalised(direction: Parameter, initializer: Start, dim: int | None) -> Tensor:
    kept = None if dim is None else as_axis(dim, direction.ndim)
    name, axes = direction.name, [axis for axis in range(direction.ndim) if axis != kept]

    def norm(x: Tensor) -> Tensor:
        return elementary.sqrt(reduce_sum(x * x, axes, True))

    with using(None, grad=False):
        length = copy.deepcopy(direction)
        writes.rebind(length, norm(direction))
    direction = declare(direction, f"{name}_v", initializer)
    length = declare(length, f"{name}_g", derived_from(direction, norm))
    return direction * (length / norm(direction))


def declare_parameter(parameter: Parameter, initializer: Start, attr: ParamAttr) -> Tensor:
    """What stands for a new parameter in the default main Program."""
    if isinstance(attr, WeightNormParamAttr):
        return _normalised(parameter, initializer, attr.dim)
    return declare(parameter, parameter.name, initializer)
