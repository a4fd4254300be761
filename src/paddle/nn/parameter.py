"""Parameters. They hold elements in static mode too: a graph reads them when it runs."""

from __future__ import annotations

import copy
import gc
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oarlock.core import devices
from oarlock.core.errors import AssertedError, CaptureError
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, writes
from paddle._arguments import DTypeLike, ShapeLike, as_dtype, as_shape
from paddle.nn.initializer import Constant, Initializer, XavierUniform
from paddle.nn.initializer.initializer import Filler, global_initializer
from paddle.nn.initializer.lazy_init import is_lazy
from paddle.regularizer import WeightDecayRegularizer
from paddle.tensor._methods.dense import Cleared
from paddle.utils import unique_name

_named: weakref.WeakValueDictionary[str, Parameter] = weakref.WeakValueDictionary()
_SETTINGS = {
    *("name", "trainable", "stop_gradient", "persistable", "optimize_attr", "regularizer"),
    *("do_model_average", "need_clip", "is_distributed", "_init_func"),
}


class Parameter(Tensor):
    """A tensor that a Layer lists and an optimizer trains.

    `Parameter(data, requires_grad=True)` is an alias of `data`. `Parameter(shape, dtype)` has no
    elements until its `set_value`. Keywords such as `name` and `trainable` set those attributes.
    """

    __slots__ = ()
    persistable = True
    regularizer: WeightDecayRegularizer | None = None
    do_model_average = need_clip = True
    is_distributed = False
    _init_func: Filler | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        settings = {key: kwargs.pop(key) for key in kwargs.keys() & _SETTINGS}
        shaped = "shape" in kwargs or (len(args) + ("dtype" in kwargs) > 1 and _is_list(args))
        with using(None, grad=False):
            (self._from_shape if shaped else self._from_data)(*args, **kwargs)
        for key, value in settings.items():
            setattr(self, key, value)

    def _from_data(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        if not (data is None or isinstance(data, Tensor)):
            raise TypeError(f"Parameter: data must be a Tensor, got {type(data).__name__}")
        self._adopt(Tensor() if data is None else writes.detach(data), None, requires_grad)

    def _from_shape(self, shape: ShapeLike, dtype: DTypeLike) -> None:
        self._adopt(creation.full(as_shape(shape), 0, as_dtype(dtype)), None, True)
        self._data = Cleared(self._data)

    def _adopt(self, source: Tensor, name: str | None, trainable: bool) -> None:
        self._data, self._storage = source._data, source._storage
        self._node = self._view = None
        self.name, self.trainable = name or unique_name.generate("_eager_param_base"), trainable
        self.optimize_attr = {"learning_rate": 1.0}

    @property
    def trainable(self) -> bool:
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self.stop_gradient = not trainable

    def set_init_func(self, obj: Filler) -> None:
        """Say what `initialize` is to call, with this parameter and None."""
        self._init_func = obj

    def initialize(self) -> None:
        """Give a parameter that was made under `LazyGuard` its first values."""
        if self._init_func is None:
            raise AssertedError(f"initialize: {self.name} is not waiting for its first values")
        with using(None, grad=False):
            self.set_value(creation.full(self._shape, 0, self.dtype))
            devices.beside(self, self._init_func, self, None)
        self._init_func = None

    def _when_initialized(self, change: Callable[[Tensor], Any]) -> None:
        """Call `change` with this parameter, once it has its first values."""
        if first := self._init_func:
            self._init_func = lambda parameter, block: (first(parameter, block), change(parameter))
        else:
            with using(None, grad=False):
                change(self)

    def numpy(self) -> np.ndarray:
        """A copy of the elements. While there are none yet, it has a further axis of size 0."""
        if type(self._data) is Cleared:
            return np.empty((*self._shape, 0), self._data.dtype)
        return super().numpy()

    def __repr__(self) -> str:
        shown = "Tensor(Not initialized)" if type(self._data) is Cleared else super().__repr__()
        return f"Parameter containing:\n{shown}"

    def __getstate__(self) -> tuple[Any, ...]:
        if type(self._data) is Cleared:
            raise self._data.misuse()
        return super().__getstate__()

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        twin = memo[id(self)] = object.__new__(type(self))
        with using(None, grad=False):
            if type(self._data) is Cleared:
                devices.beside(self, twin._from_shape, self._shape, self.dtype)
                twin.trainable = self.trainable
                for key in vars(self).keys() & _SETTINGS:
                    setattr(twin, key, copy.copy(getattr(self, key)))
            else:
                devices.beside(self, twin.__setstate__, copy.deepcopy(self.__getstate__(), memo))
        twin.name = self.name + unique_name.generate("_deepcopy")
        return twin


EagerParamBase = Parameter


def _is_list(args: tuple[Any, ...]) -> bool:
    return isinstance(args[0], (list, tuple))


@dataclass(eq=False)
class ParamAttr:
    """How to make and train a parameter.

    `learning_rate` is a factor on the optimizer's, and `regularizer` replaces its weight decay.
    """

    name: str | None = None
    initializer: Filler | None = None
    learning_rate: float = 1.0
    regularizer: WeightDecayRegularizer | None = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True

    def __post_init__(self) -> None:
        kinds: dict[str, Any] = {
            "name": str | None,
            "initializer": (Callable, type(None)),
            "learning_rate": float | int,
            "regularizer": WeightDecayRegularizer | None,
        }
        for field, kind in kinds.items():
            if not isinstance(value := getattr(self, field), kind):
                raise TypeError(f"ParamAttr: {field} must be {kind}, got {value!r}")
        if self.name == "":
            raise ValueError("ParamAttr: name must not be empty")

    @staticmethod
    def _to_attr(arg: Any) -> Any:
        """A ParamAttr from a name, initializer or regularizer; a list from a list; or False."""
        if arg is False or isinstance(arg, ParamAttr):
            return arg
        if arg is None or arg is True:
            return ParamAttr()
        if isinstance(arg, (list, tuple)):
            return list(map(ParamAttr._to_attr, arg))
        if isinstance(arg, str):
            return ParamAttr(name=arg or None)
        if isinstance(arg, Initializer):
            return ParamAttr(initializer=arg)
        if isinstance(arg, WeightDecayRegularizer):
            return ParamAttr(regularizer=arg)
        raise TypeError(f"create_parameter: cannot make a ParamAttr of {arg!r}")


def _check_unused(name: str) -> None:
    if name in _named:
        gc.collect()  # its layer may be gone, but in a cycle
    if name in _named:
        raise ValueError(f"create_parameter: a parameter named {name!r} exists already")


def make_parameter(
    owner: str,
    shape: ShapeLike,
    dtype: DTypeLike,
    attr: Any,
    is_bias: bool,
    default_initializer: Filler | None,
) -> Any:
    """A Parameter named after `owner`, or None if `attr` is False."""
    if attr is False:
        return None
    if state.graph is not None and state.graph.aliasing:
        raise CaptureError("create_parameter: a graph cannot make a new parameter on each run")
    attr, dtype = ParamAttr._to_attr(attr), as_dtype(dtype)
    if not isinstance(attr, ParamAttr):
        raise TypeError(f"create_parameter: needs one ParamAttr, got {attr!r}")
    initializer = attr.initializer or global_initializer(bool(is_bias)) or default_initializer
    if initializer is None:
        if dtype.kind != "f":
            raise TypeError(f"create_parameter: dtype {dtype.label} needs an initializer")
        initializer = Constant() if is_bias else XavierUniform()
    if attr.name and state.graph is None:  # in a Program, one name is one shared parameter
        _check_unused(attr.name)
    name = attr.name or unique_name.generate(f"{owner}.{'b' if is_bias else 'w'}")
    lazy = is_lazy() and state.graph is None
    parameter = object.__new__(Parameter)  # no alias, so that an update need not copy into it
    with using(None, grad=False):
        if min(shape := as_shape(shape), default=0) < 0:
            raise AssertedError(f"create_parameter: shape {list(shape)} has a negative size")
        parameter._adopt(creation.full(shape, 0, dtype), name, attr.trainable)
        if lazy:
            parameter._data, parameter._init_func = Cleared(parameter._data), initializer
        else:
            initializer(parameter, None)
    parameter.optimize_attr["learning_rate"] = attr.learning_rate
    parameter.regularizer = attr.regularizer
    parameter.do_model_average, parameter.need_clip = attr.do_model_average, attr.need_clip
    if state.graph is not None:
        from paddle.static.parameters import declare_parameter

        return declare_parameter(parameter, initializer, attr)
    _named[name] = parameter
    return parameter


def create_parameter(
    shape: ShapeLike,
    dtype: DTypeLike,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Filler | None = None,
) -> Parameter:
    """A new Parameter. Without an initializer, a bias is zero and a weight is XavierUniform."""
    owner = name or unique_name.generate("create_parameter")
    attr = name if attr is None else attr
    return make_parameter(owner, shape, dtype, attr, is_bias, default_initializer)
