"""Layer: a function with parameters, buffers and other layers inside."""

from __future__ import annotations

import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from oarlock.core.state import state
from oarlock.core.tensor import Tensor
from paddle._arguments import DTypeLike, ShapeLike
from paddle.device import as_place
from paddle.nn.initializer import Initializer
from paddle.nn.parameter import Parameter, make_parameter
from paddle.utils import unique_name

__all__ = ["Layer"]

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


class _NotALayerError(TypeError, AssertionError):
    """Paddle raises AssertionError."""


@dataclass(eq=False)
class _Hook:
    """A registered hook, and the handle that removes it."""

    hooks: list[_Hook]
    function: Callable[..., Any]
    with_kwargs: bool
    always_call: bool = False

    def remove(self) -> None:
        if self in self.hooks:
            self.hooks.remove(self)


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Layer:
    """The base of models and their parts. Subclasses define `forward`.

    A Parameter, Layer or Tensor that is assigned to an attribute is listed as a parameter, a
    sublayer or an unsaved buffer. It stays an ordinary attribute, so reading it costs nothing more.
    """

    def __init__(self, name_scope: str | None = None, dtype: DTypeLike = "float32") -> None:
        self.training = True
        self._full_name = unique_name.generate(
            name_scope or _WORD_START.sub("_", type(self).__name__).lower()
        )
        self._dtype = dtype
        self._forward_pre_hooks: list[_Hook] = []
        self._forward_post_hooks: list[_Hook] = []
        self._unsaved_buffers: set[str] = set()
        self._parameters: dict[str, Any] = {}
        self._buffers: dict[str, Any] = {}
        self._sub_layers: dict[str, Any] = {}

    def full_name(self) -> str:
        return self._full_name

    # Calls

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def __call__(self, /, *inputs: Any, **kwargs: Any) -> Any:
        if self._forward_pre_hooks or self._forward_post_hooks:
            return self._call_with_hooks(inputs, kwargs)
        return (state.forward_of(self) if state.forward_of else self.forward)(*inputs, **kwargs)

    def _call_with_hooks(self, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        def after(hook: _Hook, output: Any) -> Any:
            changed = hook.function(self, inputs, *[kwargs] * hook.with_kwargs, output)
            return output if changed is None else changed

        output, pending = None, self._forward_post_hooks.copy()
        try:
            for hook in self._forward_pre_hooks.copy():
                changed = hook.function(self, inputs, *[kwargs] * hook.with_kwargs)
                if changed is not None and hook.with_kwargs:
                    inputs, kwargs = changed
                elif changed is not None:
                    inputs = changed if isinstance(changed, tuple) else (changed,)
            forward = state.forward_of(self) if state.forward_of else self.forward
            output = forward(*inputs, **kwargs)
            while pending:
                output = after(pending.pop(0), output)
            return output
        finally:
            for hook in pending:
                if hook.always_call:
                    output = after(hook, output)

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> _Hook:
        """Call `hook(layer, inputs[, kwargs])` before `forward`. It may return new arguments."""
        hooks = self._forward_pre_hooks
        handle = _Hook(hooks, hook, with_kwargs)
        hooks.insert(0 if prepend else len(hooks), handle)
        return handle

    def register_forward_post_hook(
        self,
        hook: Callable[..., Any],
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> _Hook:
        """Call `hook(layer, inputs[, kwargs], output)` after `forward`. It may return a new output.

        With `always_call`, it is called even if `forward` raises.
        """
        hooks = self._forward_post_hooks
        handle = _Hook(hooks, hook, with_kwargs, always_call)
        hooks.insert(0 if prepend else len(hooks), handle)
        return handle

    # Members

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _tables(self) -> list[tuple[dict[str, Any], type]]:
        if "_sub_layers" not in self.__dict__:
            raise ValueError(f"{type(self).__name__}: call super().__init__() first")
        return [(self._parameters, Parameter), (self._sub_layers, Layer), (self._buffers, Tensor)]

    def _enlist(self, table: dict[str, Any], name: str, value: Any) -> None:
        for other, _ in self._tables():
            if other is not table:
                other.pop(name, None)
        table[name] = value
        if name not in vars(Layer):  # a member called "train" must not hide the method
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        is_member = isinstance(value, (Parameter, Layer))
        is_property = isinstance(getattr(type(self), name, None), property)
        if is_property or not (is_member or "_sub_layers" in self.__dict__):
            return object.__setattr__(self, name, value)
        for table, kind in self._tables():
            if isinstance(value, kind) or (name in table and value is None):
                if table is self._buffers and name not in table:
                    self._unsaved_buffers.add(name)
                return self._enlist(table, name, value)
            if name in table:
                raise TypeError(
                    f"{type(self).__name__}.{name} takes a {kind.__name__} or None, "
                    f"got {type(value).__name__}"
                )
        return object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        for table, _ in self._tables():
            if name in table:
                del table[name]
                self.__dict__.pop(name, None)
                return
        object.__delattr__(self, name)

    def _check_new(
        self, method: str, table: dict[str, Any], name: str, value: Any, kind: type
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"{method}: the name must be a string, got {name!r}")
        if not name or "." in name:
            raise KeyError(f"{method}: the name must be neither empty nor dotted, got {name!r}")
        if hasattr(self, name) and name not in table:
            raise KeyError(f"{method}: the attribute {name!r} exists already")
        if not (value is None or isinstance(value, kind)):
            raise TypeError(f"{method}: needs a {kind.__name__}, got {type(value).__name__}")

    def create_parameter(
        self,
        shape: ShapeLike,
        attr: Any = None,
        dtype: DTypeLike = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
        device: Any = None,
    ) -> Parameter:
        """A Parameter named after this layer, still to be assigned; None if `attr` is False."""
        as_place(device)
        return make_parameter(self._full_name, shape, dtype, attr, is_bias, default_initializer)

    def add_parameter(self, name: str, parameter: Parameter) -> Parameter:
        self._check_new("add_parameter", self._parameters, name, parameter, Parameter)
        self._enlist(self._parameters, name, parameter)
        return parameter

    def add_sublayer(self, name: str, sublayer: Layer) -> Layer:
        if not (sublayer is None or isinstance(sublayer, Layer)):
            raise _NotALayerError(f"add_sublayer: needs a Layer, got {type(sublayer).__name__}")
        self._enlist(self._sub_layers, str(name), sublayer)
        return sublayer

    def register_buffer(self, name: str, tensor: Tensor | None, persistable: bool = True) -> None:
        """Hold a tensor that is not trained. If `persistable`, it is part of `state_dict`."""
        self._check_new("register_buffer", self._buffers, name, tensor, Tensor)
        self._enlist(self._buffers, name, tensor)
        (self._unsaved_buffers.discard if persistable else self._unsaved_buffers.add)(name)

    # Walks. Each gives a layer before its sublayers, and by default a shared member only once.

    def named_children(self) -> Iterator[tuple[str, Layer]]:
        seen = {id(None)}
        for name, layer in self._sub_layers.items():
            if id(layer) not in seen:
                seen.add(id(layer))
                yield name, layer

    def children(self) -> Iterator[Layer]:
        return (layer for _, layer in self.named_children())

    def named_sublayers(
        self,
        prefix: str = "",
        include_self: bool = False,
        layers_set: set[Layer] | None = None,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Layer]]:
        seen = set() if layers_set is None else layers_set
        if include_self and self not in seen:
            yield prefix, self
        if remove_duplicate:
            seen.add(self)
        for name, layer in self._sub_layers.items():
            if layer is not None and layer not in seen:
                yield from layer.named_sublayers(
                    _joined(prefix, name), True, seen, remove_duplicate
                )

    def sublayers(self, include_self: bool = False) -> list[Layer]:
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def _named(
        self, table: str, prefix: str, deep: bool, unique: bool
    ) -> Iterator[tuple[str, Any]]:
        seen = set()
        layers = self.named_sublayers(prefix, True, None, unique) if deep else [(prefix, self)]
        for path, layer in layers:
            for name, tensor in getattr(layer, table).items():
                if tensor is not None and not (unique and id(tensor) in seen):
                    seen.add(id(tensor))
                    yield _joined(path, name), tensor

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._named("_parameters", prefix, include_sublayers, remove_duplicate)

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        return [tensor for _, tensor in self.named_parameters("", include_sublayers)]

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named("_buffers", prefix, include_sublayers, remove_duplicate)

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        return [tensor for _, tensor in self.named_buffers("", include_sublayers)]

    def apply(self, fn: Callable[[Layer], Any]) -> Self:
        """Call `fn` on every sublayer, innermost first, and then on this layer."""
        for layer in self.children():
            layer.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and in every sublayer."""
        if not isinstance(mode, bool):
            raise ValueError(f"train: mode must be a bool, got {mode!r}")
        for layer in self.sublayers(include_self=True):
            layer.training = mode
        return self

    def eval(self) -> Self:
        return Layer.train(self, False)

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        for parameter in self.parameters():
            if parameter.trainable:
                parameter.clear_gradient(set_to_zero)

    # State

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        use_hook: bool = True,
        keep_vars: bool = True,
        *,
        prefix: str = "",
    ) -> dict[str, Tensor]:
        """The parameters and persistable buffers themselves, by their dotted paths."""
        prefix += structured_name_prefix
        found = OrderedDict() if destination is None else destination
        saved = {k: v for k, v in self._buffers.items() if k not in self._unsaved_buffers}
        for name, tensor in (self._parameters | saved).items():
            if tensor is not None:
                found[prefix + name] = tensor if keep_vars else tensor.detach()
        for name, layer in self._sub_layers.items():
            if include_sublayers and layer is not None:
                Layer.state_dict(layer, found, True, f"{prefix}{name}.", use_hook, keep_vars)
        return found

    def set_state_dict(
        self, state_dict: Mapping[str, Any], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Copy in arrays or tensors, by path or else by the tensors' own names.

        An entry that is absent or has another shape is skipped with a warning. Returns the keys
        that were not filled, and those that were not used.
        """
        missing, used = [], set()
        for path, tensor in Layer.state_dict(self).items():
            key = path if use_structured_name else tensor.name
            if key not in state_dict:
                problem = "is not in the state"
            elif (shape := list(np.shape(state_dict[key]))) != tensor.shape:
                problem = f"has shape {shape}, not {list(tensor.shape)}"
            else:
                tensor.set_value(state_dict[key])
                used.add(key)
                continue
            missing.append(key)
            warnings.warn(f"set_state_dict: skipped {key}, which {problem}", stacklevel=2)
        return missing, [key for key in state_dict if key not in used]

    set_dict = load_dict = set_state_dict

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
