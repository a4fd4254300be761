"""Parameters. They always hold elements, in static mode too: a graph reads them when it runs."""

from __future__ import annotations

import copy
import weakref
from dataclasses import dataclass
from typing import Any

from oarlock.core.errors import CaptureError
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, writes
from paddle._arguments import DTypeLike, ShapeLike, as_dtype, as_shape
from paddle.nn.initializer import Constant, Initializer, XavierUniform
from paddle.regularizer import WeightDecayRegularizer
from paddle.utils import unique_name

_named: weakref.WeakValueDictionary[str, Parameter] = weakref.WeakValueDictionary()


class Parameter(Tensor):
    """A tensor that a Layer lists and an optimizer trains. It is an alias of `data`."""

    __slots__ = ()
    persistable = True
    regularizer: WeightDecayRegularizer | None = None
    do_model_average = need_clip = True

    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        if not (data is None or isinstance(data, Tensor)):
            raise TypeError(f"Parameter: data must be a Tensor, got {type(data).__name__}")
        with using(None, grad=False):
            source = Tensor() if data is None else writes.detach(data)
        self._adopt(source, unique_name.generate("_eager_param_base"), requires_grad)

    def _adopt(self, source: Tensor, name: str, trainable: bool) -> None:
        self._data, self._storage, self._node, self._view = (
            source._data,
            source._storage,
            None,
            None,
        )
        self.name, self.trainable = name, trainable
        self.optimize_attr = {"learning_rate": 1.0}

    @property
    def trainable(self) -> bool:
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self.stop_gradient = not trainable

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        twin = memo[id(self)] = object.__new__(type(self))
        with using(None, grad=False):
            twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        twin.name = self.name + unique_name.generate("_deepcopy")
        return twin


@dataclass(eq=False)
class ParamAttr:
    """How to make and train a parameter.

    `learning_rate` is a factor on the optimizer's, and `regularizer` replaces its weight decay.
    """

    name: str | None = None
    initializer: Initializer | None = None
    learning_rate: float = 1.0
    regularizer: WeightDecayRegularizer | None = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True

    def __post_init__(self) -> None:
        kinds: dict[str, Any] = {
            "name": str | None,
            "initializer": Initializer | None,
            "learning_rate": float | int,
            "regularizer": WeightDecayRegularizer | None,
        }
        for field, kind in kinds.items():
            if not isinstance(value := getattr(self, field), kind):
                raise TypeError(f"ParamAttr: {field} must be {kind}, got {value!r}")


def _as_attr(attr: Any) -> ParamAttr:
    if attr is None or attr is True:
        return ParamAttr()
    if isinstance(attr, str):
        return ParamAttr(name=attr)
    if isinstance(attr, Initializer):
        return ParamAttr(initializer=attr)
    if isinstance(attr, WeightDecayRegularizer):
        return ParamAttr(regularizer=attr)
    if not isinstance(attr, ParamAttr):
        raise TypeError(f"create_parameter: cannot make a ParamAttr of {attr!r}")
    return attr


def make_parameter(
    owner: str,
    shape: ShapeLike,
    dtype: DTypeLike,
    attr: Any,
    is_bias: bool,
    default_initializer: Initializer | None,
) -> Any:
    """A Parameter named after `owner`, or None if `attr` is False."""
    if attr is False:
        return None
    if state.graph is not None and state.graph.aliasing:
        raise CaptureError("create_parameter: a graph cannot make a new parameter on each run")
    attr, dtype = _as_attr(attr), as_dtype(dtype)
    initializer = attr.initializer or default_initializer
    if initializer is None:
        if dtype.kind != "f":
            raise TypeError(f"create_parameter: dtype {dtype.label} needs an initializer")
        initializer = Constant() if is_bias else XavierUniform()
    if attr.name and attr.name in _named:
        raise ValueError(f"create_parameter: a parameter named {attr.name!r} exists already")
    name = attr.name or unique_name.generate(f"{owner}.{'b' if is_bias else 'w'}")
    parameter = object.__new__(Parameter)  # no alias, so that an update need not copy into it
    with using(None, grad=False):
        parameter._adopt(creation.full(as_shape(shape), 0, dtype), name, attr.trainable)
        initializer(parameter)
    _named[name] = parameter
    parameter.optimize_attr["learning_rate"] = attr.learning_rate
    parameter.regularizer = attr.regularizer
    parameter.do_model_average, parameter.need_clip = attr.do_model_average, attr.need_clip
    return parameter


def create_parameter(
    shape: ShapeLike,
    dtype: DTypeLike,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Initializer | None = None,
) -> Parameter:
    """A new Parameter. Without an initializer, a bias is zero and a weight is XavierUniform."""
    owner = name or unique_name.generate("create_parameter")
    attr = name if attr is None else attr
    return make_parameter(owner, shape, dtype, attr, is_bias, default_initializer)
