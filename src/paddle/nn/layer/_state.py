"""A layer's tensors, taken out and put in."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from oarlock.core import errors
from oarlock.core.state import using
from oarlock.core.tensor import Tensor
from paddle.nn.layer._hooks import Hooks
from paddle.tensor.creation import to_tensor

StateDict = dict[str, Tensor]


class _IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"


class State(Hooks):
    """The part of Layer that saves and restores."""

    def _state_dict_impl(
        self,
        destination: StateDict | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        include_non_persistable_buffer: bool = False,
        use_hook: bool = True,
        keep_vars: bool = True,
    ) -> StateDict:
        found = OrderedDict() if destination is None else destination
        prefix, everything = structured_name_prefix, include_non_persistable_buffer
        unsaved = () if everything else self._non_persistable_buffer_names_set
        buffers = {name: tensor for name, tensor in self._buffers.items() if name not in unsaved}
        for name, tensor in (self._parameters | buffers).items():
            if tensor is not None:
                found[prefix + name] = tensor if keep_vars else tensor.detach()
        for name, layer in self._sub_layers.items():
            if include_sublayers and layer is not None:
                path = f"{prefix}{name}."
                layer._state_dict_impl(found, True, path, everything, use_hook, keep_vars)
        for hook in list(self._state_dict_hooks.values()) if use_hook else ():
            if (changed := hook(found)) is not None:
                found = changed
        return found

    def state_dict(
        self,
        destination: StateDict | None = None,
        include_sublayers: bool | str = True,
        structured_name_prefix: str | bool = "",
        use_hook: bool = True,
        keep_vars: bool | None = None,
        *,
        prefix: str | None = None,
    ) -> StateDict:
        """The parameters and persistable buffers themselves, by their dotted paths.

        In PyTorch's form, `state_dict(destination, prefix, keep_vars=False)`, they are detached.
        """
        if isinstance(include_sublayers, str):
            prefix, include_sublayers = include_sublayers, True
        if isinstance(structured_name_prefix, bool):
            keep_vars, structured_name_prefix = structured_name_prefix, ""
        keep_vars = prefix is None if keep_vars is None else keep_vars
        path = (prefix or "") + structured_name_prefix
        return self._state_dict_impl(
            destination, include_sublayers, path, False, use_hook, keep_vars
        )

    def to_static_state_dict(
        self,
        destination: StateDict | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        use_hook: bool = True,
        keep_vars: bool = True,
    ) -> StateDict:
        """`state_dict`, with the buffers that are not persistable too."""
        return self._state_dict_impl(
            destination, include_sublayers, structured_name_prefix, True, use_hook, keep_vars
        )

    def full(self, aoa_config: Any = None, **kwargs: Any) -> Iterator[tuple[str, Tensor]]:
        """The entries of `state_dict` in the order of their keys; none of them is sharded."""
        if aoa_config is not None or kwargs:
            raise NotImplementedError("full: options for a model that is spread over processes")
        return iter(sorted(self.state_dict().items(), key=lambda entry: entry[0]))

    def sharded_state_dict(self, structured_name_prefix: str = "") -> NoReturn:
        raise NotImplementedError("sharded_state_dict: distributed checkpoints; use state_dict")

    def get_extra_state(self) -> Any:
        """For subclasses to define. `state_dict` does not call it."""
        raise RuntimeError(f"get_extra_state: {type(self).__name__} does not define it")

    def set_state_dict(
        self, state_dict: Mapping[str, Any], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Copy in arrays or tensors of the same dtypes, by path or else by the tensors' own names.

        An entry that is absent or has another shape is skipped with a warning. Returns the keys
        that were not filled, and those that were not used.
        """
        return self._load(state_dict, use_structured_name, assign=False)

    set_dict = load_dict = set_state_dict

    def _load(
        self, given: Mapping[str, Any], by_path: bool, assign: bool
    ) -> tuple[list[str], list[str]]:
        missing, used = [], set()
        for path, tensor in self._state_dict_impl(use_hook=False).items():
            key = path if by_path else tensor.name
            if key not in given:
                problem = "is not in the state"
            elif (shape := list(np.shape(given[key]))) != tensor.shape:
                problem = f"has shape {shape}, not {list(tensor.shape)}"
            else:
                _fill(tensor, given[key], key, assign)
                used.add(key)
                continue
            missing.append(key)
            warnings.warn(f"set_state_dict: skipped {key}, which {problem}", stacklevel=3)
        return missing, [key for key in given if key not in used]

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """`set_state_dict`, which with `strict` raises if any key is left over on either side.

        With `assign`, the layer's tensors become aliases of the given ones, in their dtypes.
        """
        missing, unused = (
            self._load(state_dict, True, assign=True) if assign else self.set_state_dict(state_dict)
        )
        if strict and (missing or unused):
            raise RuntimeError(
                f"load_state_dict: Error(s) in loading state_dict for {type(self).__name__}."
                + f" Missing key(s): {missing}." * bool(missing)
                + f" Unexpected key(s): {unused}." * bool(unused)
            )
        return _IncompatibleKeys(missing, unused)


def _fill(tensor: Tensor, value: Any, key: str, assign: bool) -> None:
    if assign:
        with using(None, grad=False):
            tensor.set_tensor(value if isinstance(value, Tensor) else to_tensor(value))
        return
    try:
        tensor.set_value(value)
    except (TypeError, ValueError) as error:
        errors.label(error, f"set_state_dict: {key}")
        raise
