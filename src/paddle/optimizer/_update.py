"""One parameter's update as one kernel, and the state that changes from step to step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from oarlock.core import devices, dtypes
from oarlock.core.dtypes import DType
from oarlock.core.errors import CaptureError
from oarlock.core.fusion import fused_in_place
from oarlock.core.primitive import Primitive
from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from oarlock.primitives import arithmetic, creation, maps, views, writes
from paddle.regularizer import _slope
from paddle.tensor import stack, unbind

Group = dict[str, Any]
Slots = dict[str, Tensor]
"""What is remembered about one parameter. A clock is a 0-d slot, such as a power of beta."""

MASTER = "master_weights"


class Recipe(NamedTuple):
    """How to update a parameter in this step.

    formula: maps the parameter, its gradient, `slots` and `numbers` to its new value and slots.
    numbers: 0-d tensors and flags.
    clocks: the new values of the optimizer's `_clocks`.
    """

    formula: Callable[..., tuple[Tensor, ...]]
    slots: Sequence[str]
    numbers: Sequence[Any]
    clocks: Sequence[Tensor] = ()


class Memory:
    """The part of an optimizer that `to_static` does not watch, since it has no `__dict__`.

    A graph asks for the rate on each run, and holds the slots themselves, so those are written to
    and never replaced. The other fields last for one step.
    """

    __slots__ = ("decayed", "group", "rate", "recipes", "schedule", "slots")

    def __init__(self, schedule: Any) -> None:
        self.schedule = schedule  # a float or an LRScheduler
        self.slots: dict[Tensor, Slots] = {}
        self.rate: Tensor | None = None
        self.group: Group = {}
        self.decayed = False  # whether the gradients include their penalties already
        self.recipes: dict[Any, Recipe] = {}

    def __repr__(self) -> str:
        return "optimizer"

    def present_rate(self) -> float:
        return self.schedule if isinstance(self.schedule, float) else self.schedule()


learning_rate = Primitive(
    "learning_rate",
    lambda of: float(of.present_rate()),
    lambda of: ((), np.dtype(np.float64)),
    impure=True,
)


def refuse_in_trace(what: str) -> None:
    if state.graph is not None and state.graph.aliasing:
        raise CaptureError(f"a graph cannot {what} on each run")


def working_dtype(parameter: Tensor) -> DType:
    dtype = parameter.dtype
    return dtypes.real_of(dtype) if dtype.kind == "c" else dtypes.computed_in(dtype)


def filled(parameter: Tensor, value: float = 0, dtype: DType | None = None) -> Tensor:
    """A new slot, with a number for each real number of `parameter`."""
    shape = parameter._shape + (2,) * (parameter.dtype.kind == "c")
    return devices.beside(parameter, creation.full, shape, value, dtype or working_dtype(parameter))


def clock(parameter: Tensor, value: float | Tensor) -> Tensor:
    return creation.constant(float(value), working_dtype(parameter))


def number(value: float | Tensor, dtype: DType) -> Tensor:
    if isinstance(value, Tensor):
        return views.reshape(maps.cast(value, dtype), ())
    return creation.constant(value, dtype)


def numbers(group: Group, like: Tensor, **defaults: float | Tensor) -> list[Tensor]:
    """Options as 0-d tensors: the group's, or else the given ones."""
    return [number(group.get(name, value), like.dtype) for name, value in defaults.items()]


def as_parts(x: Tensor) -> Tensor:
    """A complex tensor with its two parts along a new last axis; any other as it is."""
    return stack([arithmetic.real(x), arithmetic.imag(x)], -1) if x.dtype.kind == "c" else x


def from_parts(x: Tensor, dtype: DType) -> Tensor:
    return arithmetic.make_complex(*unbind(x, -1)) if dtype.kind == "c" else maps.cast(x, dtype)


@fused_in_place(*range(8))
def updated(*arguments: Any) -> Sequence[Tensor]:
    """The new values of the first `count` arguments: a parameter and its slots.

    If the parameter is a master weight, the last of them is its twin in half precision. Then come
    the gradient, the formula's numbers, and the four named below.
    """
    *operands, order, coeff, formula, (count, has_twin) = arguments
    kept = operands[:count]
    dtype, gradient = kept[0]._data.dtype, operands[count]
    is_plain = dtype is gradient._data.dtype is kept[-1]._data.dtype and dtype in maps.WIDE_FLOATS
    is_plain = is_plain and not has_twin
    if is_plain:
        value, *slots = kept
    else:
        value, *slots = (maps.widened(as_parts(x)) for x in kept[: count - has_twin])
        gradient = maps.cast(as_parts(gradient), value.dtype)
    if order:
        gradient = gradient + coeff * _slope(value, order)
    results = formula(value, gradient, *slots, *operands[count + 1 :])
    if is_plain:
        return results
    return tuple(from_parts(new, old.dtype) for new, old in zip((*results, results[0]), kept))


def store(targets: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    """Give each target its value, whose memory is either spare or read-only."""
    eager = state.graph is None
    for target, value in zip(targets, values):
        if eager and target._storage is None:  # all that `write` would do
            target._data = value._data
        else:
            writes.write(target, value, consume=True, counted=False)
