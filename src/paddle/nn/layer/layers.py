"""Layer: a function with parameters, buffers and other layers inside."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, NoReturn, Self

from oarlock.core import devices, dtypes
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation
from paddle._arguments import DTypeLike, ShapeLike, as_dtype
from paddle.device.places import as_device
from paddle.nn.initializer.initializer import Filler
from paddle.nn.layer._casts import Casts
from paddle.nn.layer._hooks import HookRemoveHelper as HookRemoveHelper
from paddle.nn.layer._state import State
from paddle.nn.parameter import Parameter, make_parameter
from paddle.utils import unique_name

__all__ = ["Layer", "Module"]

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


@dataclass
class LayerObjectHelper:
    """A layer's `_helper`."""

    name: str

    @staticmethod
    def get_default_dtype() -> str:
        return dtypes.default().label

    def create_parameter(
        self,
        attr: Any,
        shape: ShapeLike,
        dtype: DTypeLike = None,
        is_bias: bool = False,
        default_initializer: Filler | None = None,
    ) -> Parameter:
        return make_parameter(self.name, shape, dtype, attr, is_bias, default_initializer)


class _Hook:
    """A hook and its options, as the pickles of the first release name it."""


class Layer(Casts, State):
    """The base of models and their parts. Subclasses define `forward`.

    A Parameter, Layer or Tensor that is assigned to an attribute is listed as a parameter, a
    sublayer or an unsaved buffer.
    """

    _cast_to_low_precision = True

    def __init__(self, name_scope: str | None = None, dtype: DTypeLike = "float32") -> None:
        scope = name_scope or _WORD_START.sub("_", type(self).__name__).lower()
        self._start(unique_name.generate(scope), dtype)

    def _start(self, name: str, dtype: DTypeLike) -> None:
        vars(self).update(
            training=True,
            _full_name=name,
            _helper=LayerObjectHelper(name),
            _dtype=dtype,
            _forward_pre_hooks={},
            _forward_post_hooks={},
            _state_dict_hooks={},
            _hook_options={},
            _non_persistable_buffer_names_set=set(),
        )
        for table in ("_parameters", "_buffers", "_sub_layers"):
            self._set_table(table, {})

    def __setstate__(self, saved: Any) -> None:
        saved, slots = saved if isinstance(saved, tuple) else (saved, {})
        for name, value in slots.items():
            object.__setattr__(self, name, value)
        self._start(saved["_full_name"], saved["_dtype"])
        vars(self).update(saved)
        for table in ("_parameters", "_buffers", "_sub_layers"):
            vars(self)[table] = {}  # a shallow copy must leave the original's tables be
            self._set_table(table, saved[table])
        if "_unsaved_buffers" in saved:  # the first release's
            self._non_persistable_buffer_names_set = vars(self).pop("_unsaved_buffers")
            for table in ("_forward_pre_hooks", "_forward_post_hooks"):
                hooks = vars(self)[table] = {}
                for old in saved[table]:
                    self._add_hook(hooks, old.function, False, old.with_kwargs, old.always_call)

    def full_name(self) -> str:
        """A name that no other layer has. Its parameters' names start with it."""
        return self._full_name

    def _get_name(self) -> str:
        return type(self).__name__

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def __call__(self, /, *inputs: Any, **kwargs: Any) -> Any:
        if self._forward_pre_hooks or self._forward_post_hooks:
            return self._call_with_hooks(inputs, kwargs)
        return (state.forward_of(self) if state.forward_of else self.forward)(*inputs, **kwargs)

    def backward(self, *inputs: Any) -> NoReturn:
        raise ValueError("backward: a Layer has none; call it on the loss")

    def create_parameter(
        self,
        shape: ShapeLike,
        attr: Any = None,
        dtype: DTypeLike = None,
        is_bias: bool = False,
        default_initializer: Filler | None = None,
        device: Any = None,
    ) -> Parameter:
        """A Parameter named after this layer, still to be assigned; None if `attr` is False."""
        how = shape, dtype, attr, is_bias, default_initializer
        return devices.call_on(as_device(device), make_parameter, self._full_name, *how)

    def create_tensor(
        self, name: str | None = None, persistable: bool | None = None, dtype: DTypeLike = None
    ) -> Tensor:
        """A 0-d zero named after this layer, to be the output of `paddle.assign`."""
        with using(None, grad=False):
            tensor = creation.full((), 0, as_dtype(dtype))
        scope = self._full_name
        tensor.name = f"{scope}.{name}" if name else unique_name.generate(f"{scope}._generated_var")
        tensor.persistable = bool(persistable)
        return tensor

    create_variable = create_tensor

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and in every sublayer."""
        if not isinstance(mode, bool):
            raise ValueError(f"train: mode must be a bool, got {mode!r}")
        for layer in self.sublayers(include_self=True):
            layer.training = mode
        return self

    def eval(self) -> Self:
        return Layer.train(self, False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze or thaw every parameter."""
        for parameter in self.parameters():
            parameter.stop_gradient = not requires_grad
        return self

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        """Make the gradients of the trainable parameters zero, or None."""
        for parameter in self.parameters():
            if parameter.trainable:
                parameter.clear_gradient(set_to_zero)

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Make the gradients of all parameters None, or zero."""
        for parameter in self.parameters():
            parameter.clear_gradient(not set_to_none)

    def extra_repr(self) -> str:
        """The settings that `repr` shows."""
        return ""

    def __repr__(self) -> str:
        own = self.extra_repr().splitlines()
        lines = own + [f"({name}): {layer!r}" for name, layer in self._sub_layers.items()]
        if len(own) <= 1 and not self._sub_layers:
            return f"{type(self).__name__}({''.join(own)})"
        body = "\n".join(lines).replace("\n", "\n  ")
        return f"{type(self).__name__}(\n  {body}\n)"


Module = Layer
